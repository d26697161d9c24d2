#pragma once

// What is drawn of a body in place of its own mesh. Those vertices are no points of the model, so they cost a
// step nothing: the host moves them with the body, and lists them after a world's points.

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/frame.h"

namespace yasps {

inline bool has_looks(const Instance& instance) { return instance.body->looks && instance.uniform_strain; }

// Its vertices have the slots from `first` on.
Surface surface_of_looks(const BodyModel& bodies, const Instance& instance, int first);
// `positions` are those of a world's points.
void append_looks(const BodyModel& bodies, int world, std::vector<Vec3>& positions);
// A handle on a body's looks becomes one on its nearest point, with the same pull. Any other stays as it is.
Handle on_own_points(const BodyModel& bodies, int world, Handle handle);

}  // namespace yasps

#pragma once

// From bodies to what the collision code takes. A contact body is an instance, by the same index.

#include "engine/collision/broad_phase.h"
#include "engine/simulation/bodies/body_model.h"

namespace yasps {

// See ContactBody. It is zero under a stated distance, which every feature of a body that deforms keeps.
double soft_breadth(const ModelContext& context, const Instance& instance);

CollisionLists list_primitives(ModelContext& context, const BodyModel& bodies, const PairTable& table);

// The instances of a joint between a free body and scenery, the lower first, unless it states `collide`.
std::optional<std::pair<int, int>> scenery_pair(const JointSpec& joint, const BodyModel& bodies, int world);

// What automatic stiffness is sized for: the scene's gravity, or the Earth's if that is more.
YASPS_HD inline double reference_acceleration(Vec3 gravity) { return greater(norm(gravity), 9.81); }
// The stiffness in pascals at which each instance's barrier starts: from its own mass and area alone.
std::vector<double> initial_stiffness(ModelContext& context, const BodyModel& bodies,
                                      std::span<const double> vertex_area);

}  // namespace yasps

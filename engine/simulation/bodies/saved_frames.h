#pragma once

// The four hidden points that stand for an affine motion are the centre of mass, and one point a radius of
// gyration along each axis. Version 1 of the checkpoint counted repeated cells and overlaps twice, so its
// points may be at another radius.

#include "engine/simulation/bodies/body_model.h"

namespace yasps {

// An entry that marks a saved state as one of version 1.
constexpr const char* kOfVersion1 = "version 1";

// Moves the saved points, and their velocities, to the present radius. The arrays must have the right sizes.
void rescale_saved_frames(const BodyModel& bodies, SavedWorld& saved);

}  // namespace yasps

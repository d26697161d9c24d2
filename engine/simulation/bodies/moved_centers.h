#pragma once

#include "engine/simulation/bodies/body_model.h"

namespace yasps {

// A saved state that has this entry may have weighed its bodies otherwise, as version 1 did those with
// repeated cells. Their centres of mass were then elsewhere, and so were the DOFs and points that stand at
// them.
constexpr const char* kCentersMayDiffer = "bodies/centers may differ";

// Restores such a state so that every vertex is where it was, and moves as it did. Throws ModelError if a
// parameterization does not allow that.
void restore_about_present_centers(SavedWorld saved, const BodyModel& bodies, State& state);

}  // namespace yasps

#pragma once

#include "engine/simulation/easing/whole_shifts.h"

namespace yasps {

// Moves vertices of the bodies that deform until the `faulty` pairs are apart, and no others have met.
// Returns false if one would have to go too far, or cannot move.
bool push_apart(StartGeometry& geometry, const BodyPairs& faulty);

}  // namespace yasps

#pragma once

// Most candidates stay far apart. The CPU finds those several at a time, and without the branches of the
// exact tests, which it cannot predict.

#include <span>

#include "engine/collision/collision_shapes.h"

namespace yasps {

// Writes a lower bound of each pair's gap throughout the motion, less `within` if it is of one body and
// `between` if not, as a multiple of the distance at which its contact starts. The bound is close for pairs
// that hardly turn about each other; for a plane it is minus infinity, and where the sides touch it may be
// NaN.
void bound_gaps(const CollisionShapes& shapes, const Motion& motion, std::span<const Key> pairs,
                double* bounds, double within = 0, double between = 0);

}  // namespace yasps

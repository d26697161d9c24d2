#pragma once

// Lower bounds of the gaps of many candidates, on the CPU. Most candidates stay far apart. This finds those
// several at a time, and without the branches of the exact tests, which the processor cannot predict.

#include <span>

#include "engine/collision/collision_shapes.h"

namespace yasps {

// For each pair, writes a lower bound of (gap - margin) / contact distance throughout the motion. The margin
// is `within` for a pair of one body, and otherwise `between`. The bound is close if the two sides hardly
// turn about each other. For a plane it is minus infinity, and where the sides touch it may be NaN.
void bound_gaps(const CollisionShapes& shapes, const Motion& motion, std::span<const Key> pairs,
                double* bounds, double within = 0, double between = 0);

}  // namespace yasps

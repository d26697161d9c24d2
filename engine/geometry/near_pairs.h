#pragma once

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

constexpr int kMaxNearPairs = 20'000'000;

// The pairs (i, j), i < j, of points at most `distance` apart, ascending. With a `split`, only those that
// have i below it and j not. Throws ModelError beyond kMaxNearPairs.
std::vector<Edge> near_pairs(std::span<const Vec3> points, double distance, int split = 0);

}  // namespace yasps

#pragma once

#include <span>
#include <vector>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

constexpr std::size_t kMostPolygonCorners = 10'000;

// Triangles that cover a polygon and turn as it does, as places in `corners`. It may be concave, or a little
// out of its plane. A convex quad is split from its first corner, and a corner that repeats counts once.
std::vector<Triangle> triangulate_polygon(std::span<const Vec3> vertices, std::span<const int> corners);

}  // namespace yasps

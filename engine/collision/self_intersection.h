#pragma once

#include <span>
#include <vector>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Up to `most` pairs of a surface's triangles that cross or touch, other than at the corners that they share.
std::vector<Edge> find_self_intersections(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                                          int most);

}  // namespace yasps

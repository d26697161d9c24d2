#pragma once

// Finds where a triangle mesh intersects itself, on the host. Such a surface cannot be filled with tets as it
// is.

#include <span>
#include <vector>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Returns up to `most` pairs of triangles that cross or touch, other than at the corners that they share.
std::vector<Edge> find_self_intersections(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                                          int most);

}  // namespace yasps

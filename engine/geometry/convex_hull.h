#pragma once

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// A closed surface that faces outward, on some of the points. It is empty if they lie in a plane.
SimplexMesh convex_hull(std::span<const Vec3> points);

}  // namespace yasps

#pragma once

// Meshes centred on the origin. Vertices run along x fastest.

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Six tets a cell.
SimplexMesh make_box(Vec3 size, std::array<int, 3> cells);
// The surface of an icosahedron, with each triangle split in four `subdivisions` times.
SimplexMesh make_sphere(double radius, int subdivisions);
// Surfaces about the y axis, with `segments` vertices around it. A capsule's `length` is that between the
// centres of its caps.
SimplexMesh make_cylinder(double radius, double length, int segments);
SimplexMesh make_capsule(double radius, double length, int segments);
// Triangles in the xz plane, facing +y.
SimplexMesh make_grid(std::array<double, 2> size, std::array<int, 2> cells);
// Edges along x.
SimplexMesh make_line(double length, int cells);

}  // namespace yasps

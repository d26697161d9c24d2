#pragma once

// Meshes centred on the origin. Vertices run along x fastest.

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Six tets a cell.
SimplexMesh make_box(Vec3 size, std::array<int, 3> cells);
// The surface of an icosahedron, with each triangle split in four `subdivisions` times.
SimplexMesh make_sphere(double radius, int subdivisions);
// Triangles in the xz plane, facing +y.
SimplexMesh make_grid(std::array<double, 2> size, std::array<int, 2> cells);
// Edges along x.
SimplexMesh make_line(double length, int cells);

}  // namespace yasps

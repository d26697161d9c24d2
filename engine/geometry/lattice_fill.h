#pragma once

#include <functional>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// The cubes of that side in the lattice that `fill_lattice` would lay over a box.
double lattice_cells(const Bounds& box, double side);

// Positive tets that fill the region within the box, with their boundary's vertices on the region's. It is
// isosurface stuffing on a body-centred cubic lattice (Labelle and Shewchuk 2007), which asks only whether
// points are inside. So it cannot fail, but it rounds corners, and loses what is thinner than about `side`.
SimplexMesh fill_lattice(const Bounds& box, double side, const std::function<bool(Vec3)>& is_inside);

// The volume over the cube of the edges' root mean square: 1 if the tet is regular, and 0 if it is flat.
double tet_quality(std::span<const Vec3> vertices, const Tet& tet);

}  // namespace yasps

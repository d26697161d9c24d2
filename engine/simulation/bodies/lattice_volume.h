// A volume of tets that stands in for a surface which cannot be filled as it is.
#pragma once

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// A vertex that is in no tet, and moves with one.
struct CarriedVertex {
  int vertex;
  int stand_in;  // the corner that is nearest to it
  int tet;
  std::array<double, 4> weights;
};

struct LatticeVolume {
  SimplexMesh mesh;    // with its boundary's triangles
  double side = 0;     // of the lattice's cubes
  double outside = 0;  // the furthest that the surface lies outside it
  double beyond = 0;   // the furthest that its boundary lies from the surface, as it does across a hole
};

// Fills what the outward triangles enclose, which is about `volume`. A `side` of 0 gives a few thousand
// vertices. Corners and creases are drawn out to the surface, and parts that are too thin for the lattice are
// thickened. Throws ModelError if the lattice would be too large, or holds nothing.
LatticeVolume make_lattice_volume(std::span<const Vec3> vertices, const std::vector<Triangle>& triangles,
                                  double volume, double side);

// Binds these vertices of the mesh to its tets. Its triangles must be their boundary.
std::vector<CarriedVertex> bind_to_tets(const SimplexMesh& mesh, std::span<const int> vertices);

// Adds to each group the vertices of the mesh's boundary that lie on the group's part of the `surface`.
void extend_groups(SimplexMesh& mesh, const std::vector<Triangle>& surface);

}  // namespace yasps

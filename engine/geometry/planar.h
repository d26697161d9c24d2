#pragma once

// Triangle meshes in the plane z = 0.

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

inline double signed_area(Vec3 a, Vec3 b, Vec3 c) { return cross(b - a, c - a).z / 2; }

// Makes every triangle counterclockwise, and returns the edges of one triangle only, which then have the
// shape on their left. Throws ModelError where the mesh folds over itself.
std::vector<Edge> orient_planar(std::span<const Vec3> vertices, std::vector<Triangle>& triangles);

// 1 inside the outline and 0 outside.
double winding_number(std::span<const Vec3> vertices, std::span<const Edge> outline, Vec3 point);

// Rings of 6, 12, 18, ... vertices around one at the centre.
SimplexMesh make_disc(double radius, int rings);

// Sets every z to 0. Throws ModelError if they differ by more than an exporter's rounding.
void flatten_onto_plane(SimplexMesh& mesh);

}  // namespace yasps

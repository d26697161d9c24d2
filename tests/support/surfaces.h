// Small surfaces, and scenes' text for them.
#pragma once

#include "engine/base/text.h"
#include "engine/geometry/generators.h"
#include "engine/geometry/topology.h"

namespace yasps {

inline SimplexMesh box_surface(Vec3 size, Vec3 center = {}) {
  SimplexMesh box = make_box(size, {1, 1, 1});
  for (Vec3& vertex : box.vertices) vertex += center;
  return {box.vertices, {}, boundary_triangles(box.tets)};
}

inline SimplexMesh together(SimplexMesh a, const SimplexMesh& b) {
  const int first = count_of(a.vertices);
  a.vertices.insert(a.vertices.end(), b.vertices.begin(), b.vertices.end());
  for (const auto& [i, j, k] : b.triangles) a.triangles.push_back({first + i, first + j, first + k});
  return a;
}

// The keys of a `mesh` that is written in place.
inline std::string mesh_keys(const SimplexMesh& mesh) {
  std::vector<std::string> vertices;
  std::vector<std::string> triangles;
  for (const auto& [x, y, z] : mesh.vertices)
    vertices.push_back(text("[", exact_decimal(x), ", ", exact_decimal(y), ", ", exact_decimal(z), "]"));
  for (const auto& [a, b, c] : mesh.triangles) triangles.push_back(text("[", a, ", ", b, ", ", c, "]"));
  return "vertices: [" + joined(vertices) + "], triangles: [" + joined(triangles) + "]";
}

}  // namespace yasps

#pragma once

#include <algorithm>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

template <class T>
void sort_unique(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// Outward, if the tet has positive volume.
constexpr std::array<Triangle, 4> kTetFaces{{{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {0, 3, 2}}};

// The faces that belong to one tet only, facing outward. The tets must have positive volume; throws
// ModelError if two then overlap at a face.
std::vector<Triangle> boundary_triangles(const std::vector<Tet>& tets);

// Each edge once, lower index first, in ascending order.
std::vector<Edge> edges_of(const std::vector<Triangle>& triangles);
std::vector<Edge> edges_of(const std::vector<Tet>& tets);

inline int opposite_vertex(const Triangle& t, Edge edge) { return t[0] + t[1] + t[2] - edge[0] - edge[1]; }

inline bool runs_along(const Triangle& t, Edge edge) {
  return Edge{t[0], t[1]} == edge || Edge{t[1], t[2]} == edge || Edge{t[2], t[0]} == edge;
}

// The edges of a surface, each with the triangles that share it.
struct EdgeStar {
  Edge edge;
  std::vector<int> triangles;
};
std::vector<EdgeStar> edge_stars(const std::vector<Triangle>& triangles);

// For each two triangles that share an edge: that edge as the first triangle runs along it, then the
// opposite vertices of the first and the second.
std::vector<std::array<int, 4>> hinges_of(const std::vector<Triangle>& triangles);

// For each triangle: its corners, and then the far corner of a triangle across each side (k, k + 1). Where
// there is none, its own far corner stands in.
std::vector<std::array<int, 6>> patches_of(const std::vector<Triangle>& triangles);

// For each two edges that meet: the far end of one, the vertex that they share, and the far end of the other.
std::vector<Triangle> bends_of(const std::vector<Edge>& edges);

// The indices of `points`, ordered so that near points mostly come near each other.
std::vector<int> spatial_order(std::span<const Vec3> points);

// The vertices that some cell uses, ascending.
std::vector<int> used_vertices(std::span<const int> cells);

// Vertices in no cell do not count, unless there are only points.
Bounds used_bounds(const SimplexMesh& mesh);

}  // namespace yasps

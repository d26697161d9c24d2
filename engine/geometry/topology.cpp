#include "engine/geometry/topology.h"

#include <algorithm>
#include <numeric>

#include "engine/base/error.h"
#include "engine/geometry/morton.h"

namespace yasps {
namespace {

template <std::size_t N>
std::vector<Edge> all_edges(const std::vector<std::array<int, N>>& cells) {
  std::vector<Edge> edges;
  for (const auto& cell : cells) {
    for (std::size_t i = 0; i < N; ++i) {
      for (std::size_t j = 0; j < i; ++j)
        edges.push_back({std::min(cell[i], cell[j]), std::max(cell[i], cell[j])});
    }
  }
  sort_unique(edges);
  return edges;
}

}  // namespace

std::vector<Triangle> boundary_triangles(const std::vector<Tet>& tets) {
  const auto face = [&](int i) {
    const Tet& tet = tets[i / 4];
    return Triangle{tet[kTetFaces[i % 4][0]], tet[kTetFaces[i % 4][1]], tet[kTetFaces[i % 4][2]]};
  };
  std::vector<std::pair<Triangle, int>> faces(4 * tets.size());
  for (int i = 0; i < count_of(faces); ++i) {
    faces[i] = {face(i), i};
    std::ranges::sort(faces[i].first);
  }
  std::sort(faces.begin(), faces.end());
  std::vector<Triangle> boundary;
  for (std::size_t i = 0; i < faces.size(); ++i) {
    const auto& [sorted, index] = faces[i];
    if (i > 0 && faces[i - 1].first == sorted) {
      const Edge edge{sorted[0], sorted[1]};
      if (runs_along(face(index), edge) == runs_along(face(faces[i - 1].second), edge)) {
        throw ModelError(
            "tets ", faces[i - 1].second / 4, " and ", index / 4,
            " lie on the same side of their shared face, so one is inverted or repeated; repair the mesh");
      }
    } else if (i + 1 == faces.size() || faces[i + 1].first != sorted) {
      boundary.push_back(face(index));
    }
  }
  return boundary;
}

std::vector<Edge> edges_of(const std::vector<Triangle>& triangles) { return all_edges(triangles); }
std::vector<Edge> edges_of(const std::vector<Tet>& tets) { return all_edges(tets); }

std::vector<EdgeStar> edge_stars(const std::vector<Triangle>& triangles) {
  std::vector<std::pair<Edge, int>> sides;
  for (int t = 0; t < count_of(triangles); ++t) {
    for (int k = 0; k < 3; ++k) {
      const auto [low, high] = std::minmax(triangles[t][k], triangles[t][(k + 1) % 3]);
      sides.push_back({{low, high}, t});
    }
  }
  std::sort(sides.begin(), sides.end());
  std::vector<EdgeStar> stars;
  for (const auto& [edge, triangle] : sides) {
    if (stars.empty() || stars.back().edge != edge) stars.push_back({edge, {}});
    stars.back().triangles.push_back(triangle);
  }
  return stars;
}

std::vector<std::array<int, 4>> hinges_of(const std::vector<Triangle>& triangles) {
  std::vector<std::array<int, 4>> hinges;
  for (const auto& [edge, star] : edge_stars(triangles)) {
    for (std::size_t i = 0; i + 1 < star.size(); ++i) {
      const Triangle& first = triangles[star[i]];
      const Edge along = runs_along(first, edge) ? edge : Edge{edge[1], edge[0]};
      hinges.push_back(
          {along[0], along[1], opposite_vertex(first, edge), opposite_vertex(triangles[star[i + 1]], edge)});
    }
  }
  return hinges;
}

std::vector<std::array<int, 6>> patches_of(const std::vector<Triangle>& triangles) {
  std::vector<std::array<int, 6>> patches(triangles.size());
  for (const auto& [edge, star] : edge_stars(triangles)) {
    for (std::size_t i = 0; i < star.size(); ++i) {
      const Triangle& own = triangles[star[i]];
      const auto side = (std::ranges::find(own, opposite_vertex(own, edge)) - own.begin() + 1) % 3;
      patches[star[i]][side] = own[side];
      patches[star[i]][3 + side] = opposite_vertex(triangles[star[(i + 1) % star.size()]], edge);
    }
  }
  return patches;
}

std::vector<Triangle> bends_of(const std::vector<Edge>& edges) {
  // At a junction of many edges each is paired with only this many of the later ones.
  constexpr std::size_t kMostPartners = 5;
  std::vector<Edge> spokes = edges;
  for (const auto& [a, b] : edges) spokes.push_back({b, a});
  sort_unique(spokes);
  std::vector<Triangle> bends;
  for (std::size_t i = 0; i < spokes.size(); ++i) {
    for (std::size_t j = i + 1; j < spokes.size() && j <= i + kMostPartners && spokes[j][0] == spokes[i][0];
         ++j)
      bends.push_back({spokes[i][1], spokes[i][0], spokes[j][1]});
  }
  return bends;
}

std::vector<int> spatial_order(std::span<const Vec3> points) {
  const Bounds bounds = bounds_of(points);
  std::vector<std::pair<std::uint64_t, int>> coded(points.size());
  for (int i = 0; i < count_of(points); ++i) coded[i] = {morton_code(points[i], bounds, 12), i};
  std::sort(coded.begin(), coded.end());
  std::vector<int> order(points.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = coded[i].second;
  return order;
}

std::vector<int> used_vertices(std::span<const int> cells) {
  std::vector<int> used(cells.begin(), cells.end());
  sort_unique(used);
  return used;
}

Bounds used_bounds(const SimplexMesh& mesh) {
  Bounds bounds;
  for (const std::span<const int> cells : {flat(mesh.tets), flat(mesh.triangles), flat(mesh.edges)}) {
    for (const int v : cells) bounds = bounds + Bounds{mesh.vertices[v], mesh.vertices[v]};
  }
  return bounds.low.x <= bounds.high.x ? bounds : bounds_of(mesh.vertices);
}

}  // namespace yasps

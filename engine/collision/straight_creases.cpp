// Follows a mesh's exposed edges through the vertices at which they go straight on.

#include "engine/collision/straight_creases.h"

#include <algorithm>

namespace yasps {
namespace {

// The sine of the sharpest bend that a crease is followed through.
constexpr double kBend = 2e-3;
// How far its vertices may then lie from the line between its ends, as a share of its length. That allows
// for a mesh that was saved in single precision, and is a thousandth of a usual contact distance.
constexpr double kDeviation = 1e-6;

class CreaseFinder {
 public:
  CreaseFinder(const CollisionMesh& mesh, std::span<const Vec3> rest, const std::vector<bool>& exposed)
      : edges_(mesh.edges()), x_(rest), edges_at_(rest.size()) {
    for (int e = 0; e < count_of(edges_); ++e) {
      if (!exposed[e]) continue;
      for (const int end : edges_[e]) edges_at_[end].push_back(e);
    }
  }

  std::vector<StraightCrease> find() const {
    std::vector<StraightCrease> creases;
    for (int start = 0; start < count_of(x_); ++start) {
      if (is_inner(start)) continue;
      for (const int edge : edges_at_[start]) {
        if (!is_inner(other_end(edge, start))) continue;
        // Each is found from both of its ends.
        StraightCrease crease = follow(start, edge);
        if (start < crease.ends[1] && is_straight(crease)) creases.push_back(std::move(crease));
      }
    }
    return creases;
  }

 private:
  int other_end(int edge, int vertex) const { return edges_[edge][0] + edges_[edge][1] - vertex; }

  bool is_inner(int vertex) const {
    if (edges_at_[vertex].size() != 2) return false;
    const Vec3 a = x_[other_end(edges_at_[vertex][0], vertex)] - x_[vertex];
    const Vec3 b = x_[other_end(edges_at_[vertex][1], vertex)] - x_[vertex];
    return dot(a, b) < 0 && norm(cross(a, b)) < kBend * norm(a) * norm(b);
  }

  StraightCrease follow(int start, int edge) const {
    StraightCrease crease{{start, other_end(edge, start)}, {edge}, {}};
    for (int& end = crease.ends[1]; is_inner(end); end = other_end(crease.edges.back(), end)) {
      crease.inner_vertices.push_back(end);
      crease.edges.push_back(edges_at_[end][0] + edges_at_[end][1] - crease.edges.back());
    }
    return crease;
  }

  bool is_straight(const StraightCrease& crease) const {
    const Vec3 start = x_[crease.ends[0]];
    const Vec3 along = x_[crease.ends[1]] - start;
    return std::ranges::all_of(crease.inner_vertices, [&](int vertex) {
      return norm(cross(x_[vertex] - start, along)) <= kDeviation * squared_norm(along);
    });
  }

  std::span<const Edge> edges_;
  std::span<const Vec3> x_;
  std::vector<std::vector<int>> edges_at_;  // the exposed ones, for each vertex
};

}  // namespace

std::vector<StraightCrease> find_straight_creases(const CollisionMesh& mesh, std::span<const Vec3> rest,
                                                  const std::vector<bool>& exposed) {
  return CreaseFinder(mesh, rest, exposed).find();
}

}  // namespace yasps

#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/base/vec3.h"

namespace yasps {

using Edge = std::array<int, 2>;
using Triangle = std::array<int, 3>;
using Tet = std::array<int, 4>;

// A triangle's texture coordinates. It names its vertices, so it stays right when the triangle is turned
// over.
struct TextureFace {
  Triangle vertices;
  Triangle uvs;

  int uv_of(int vertex) const { return uvs[vertex == vertices[0] ? 0 : (vertex == vertices[1] ? 1 : 2)]; }
};

// How far the node on an edge of a second-order mesh is from the middle of that edge.
struct Bulge {
  Edge ends;
  Vec3 offset;
};

// Vertices with tets, triangles or edges; with none of them, points.
struct SimplexMesh {
  std::vector<Vec3> vertices;
  std::vector<Tet> tets;
  std::vector<Triangle> triangles;
  std::vector<Edge> edges;
  std::map<std::string, std::vector<int>> groups;  // named sets of vertices
  std::vector<double> regions;                     // of each tet, or with none of each triangle; may be empty
  std::vector<Vec3> uvs = {};                      // with a z of 0
  std::vector<TextureFace> texture = {};           // for each triangle, or empty; a `uvs` of -1 means none
  std::map<std::string, double> region_names = {};
  std::vector<Bulge> bulges = {};  // each edge at most once
};

struct Bounds {
  Vec3 low{kInfinity, kInfinity, kInfinity};
  Vec3 high{-kInfinity, -kInfinity, -kInfinity};

  YASPS_HD Bounds operator+(const Bounds& other) const {
    return {lower(low, other.low), upper(high, other.high)};
  }
  YASPS_HD Vec3 center() const { return 0.5 * (low + high); }
  YASPS_HD Vec3 size() const { return high - low; }
  bool contains(const Bounds& other) const {
    return max_abs(lower(low, other.low) - low) == 0 && max_abs(upper(high, other.high) - high) == 0;
  }
};

inline Bounds bounds_of(std::span<const Vec3> points) {
  Bounds bounds;
  for (const Vec3& point : points) bounds = bounds + Bounds{point, point};
  return bounds;
}

inline double signed_volume(Vec3 a, Vec3 b, Vec3 c, Vec3 d) { return dot(b - a, cross(c - a, d - a)) / 6; }
inline double signed_volume(std::span<const Vec3> x, const Tet& tet) {
  return signed_volume(x[tet[0]], x[tet[1]], x[tet[2]], x[tet[3]]);
}
// The weights of a tet's corners that give a point; some are negative outside it.
inline std::array<double, 4> barycentric(const std::array<Vec3, 4>& x, Vec3 point) {
  const Vec3 w = transposed_times(inverse({x[1] - x[0], x[2] - x[0], x[3] - x[0]}), point - x[0]);
  return {1 - w.x - w.y - w.z, w.x, w.y, w.z};
}

inline double area(std::span<const Vec3> x, const Triangle& t) {
  return norm(cross(x[t[1]] - x[t[0]], x[t[2]] - x[t[0]])) / 2;
}

// Arrays of small arrays, seen as their numbers.
template <std::size_t N>
std::span<const int> flat(const std::vector<std::array<int, N>>& cells) {
  return {reinterpret_cast<const int*>(cells.data()), N * cells.size()};
}
inline std::span<const double> flat(const std::vector<Vec3>& points) {
  return {reinterpret_cast<const double*>(points.data()), 3 * points.size()};
}

}  // namespace yasps

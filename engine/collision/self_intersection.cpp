// Tests pairs of triangles whose boxes overlap. A quick test by planes rejects most of them, and the rest are
// tested by their corners and sides.

#include "engine/collision/self_intersection.h"

#include <algorithm>

#include "engine/collision/ccd.h"
#include "engine/geometry/box_pairs.h"

namespace yasps {
namespace {

// Features count as touching within this fraction of the largest coordinate.
constexpr double kTouchingShare = 1e-13;

struct TrianglePairTest {
  std::span<const Vec3> x;
  double touching;

  static bool has(const Triangle& t, int vertex) { return std::ranges::count(t, vertex) > 0; }

  // Whether the corners of `a` that `b` does not share all lie clear of b's plane, on the same side of it.
  bool is_beside(const Triangle& a, const Triangle& b) const {
    double low = kInfinity;
    double high = -kInfinity;
    for (const int v : a) {
      if (has(b, v)) continue;
      const double height = plane_distance(std::array{x[v], x[b[0]], x[b[1]], x[b[2]]}.data());
      low = std::min(low, height);
      high = std::max(high, height);
    }
    return low <= high && (low > touching || high < -touching);
  }

  bool is_on(Vec3 point, const Triangle& t) const {
    return norm(closest_point_triangle(std::array{point, x[t[0]], x[t[1]], x[t[2]]}.data()).separation) <=
           touching;
  }

  // Whether a corner or a side of `a` touches or passes through `b`, other than at shared corners.
  bool reaches(const Triangle& a, const Triangle& b) const {
    for (int k = 0; k < 3; ++k) {
      const int p = a[k];
      const int q = a[(k + 1) % 3];
      if (!has(b, p) && is_on(x[p], b)) return true;
      for (int j = 0; j < 3; ++j) {
        const int r = b[j];
        const int s = b[(j + 1) % 3];
        if (p != r && p != s && q != r && q != s &&
            norm(closest_edge_edge(std::array{x[p], x[q], x[r], x[s]}.data()).separation) <= touching)
          return true;
      }
      if (!has(b, p) && !has(b, q) && passes_through(x[p], x[q], x[b[0]], x[b[1]], x[b[2]])) return true;
    }
    return false;
  }
};

}  // namespace

std::vector<Edge> find_self_intersections(std::span<const Vec3> vertices, std::span<const Triangle> triangles,
                                          int most) {
  const Bounds all = bounds_of(vertices);
  const TrianglePairTest test{vertices, kTouchingShare * std::max(max_abs(all.low), max_abs(all.high))};
  std::vector<Bounds> boxes;
  for (const auto& [a, b, c] : triangles)
    boxes.push_back(bounds_of(std::array{vertices[a], vertices[b], vertices[c]}));
  std::vector<Edge> pairs;
  visit_overlaps(boxes, boxes, [&](int i, int j) {
    const Triangle& a = triangles[i];
    const Triangle& b = triangles[j];
    if (i < j && !test.is_beside(a, b) && !test.is_beside(b, a) && (test.reaches(a, b) || test.reaches(b, a)))
      pairs.push_back({i, j});
    return count_of(pairs) < most;
  });
  return pairs;
}

}  // namespace yasps

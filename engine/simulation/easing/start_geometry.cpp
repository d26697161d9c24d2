#include "engine/simulation/easing/start_geometry.h"

#include "engine/collision/ccd.h"

namespace yasps {

Bounds StartGeometry::bounds(const StartCell& cell) const {
  Bounds box;
  for (const int v : cell.vertices()) box = box + Bounds{x[v], x[v]};
  return box;
}

Vec3 StartGeometry::normal(const StartCell& cell) const {
  if (cell.size < (is_planar ? 2 : 3)) return {};
  const Vec3 origin = x[cell.corners[0]];
  // An outline has its shape on its left.
  const Vec3 across =
      cross(x[cell.corners[1]] - origin, is_planar ? Vec3{0, 0, 1} : x[cell.corners[2]] - origin);
  return norm(across) > 0 ? normalized(across) : Vec3{};
}

Vec3 StartGeometry::plane_normal(const StartBody& plane) const {
  const std::vector<int>& p = plane.points;
  return normalized(cross(x[p[1]] - x[p[0]], x[p[2]] - x[p[0]]));
}

bool StartGeometry::pierces(Edge edge, const StartCell& cell) const {
  if (cell.size < (is_planar ? 2 : 3)) return false;
  const Vec3 a = x[cell.corners[0]];
  const Vec3 b = x[cell.corners[1]];
  if (!is_planar) return passes_through(x[edge[0]], x[edge[1]], a, b, x[cell.corners[2]]);
  const Vec3 upright{0, 0, norm(b - a)};
  return passes_through(x[edge[0]], x[edge[1]], a + upright, a - upright, b);
}

std::vector<FeatureGap> StartGeometry::feature_gaps(const StartCell& a, const StartCell& b) const {
  std::vector<FeatureGap> gaps;
  const auto add_points = [&](const StartCell& points, const StartCell& cell) {
    const auto corner = [&](int k) { return k < cell.size ? cell.corners[k] : cell.corners[0]; };
    for (const int v : points.vertices())
      gaps.push_back(measure_features(x, {v, corner(0), corner(1), corner(2)}, {1, cell.size}));
  };
  add_points(a, b);
  add_points(b, a);
  if (is_planar) return gaps;
  for_each_side(a, [&](Edge p) {
    for_each_side(b, [&](Edge q) { gaps.push_back(measure_features(x, {p[0], p[1], q[0], q[1]}, {2, 2})); });
  });
  return gaps;
}

FeatureGap measure_features(std::span<const Vec3> x, std::array<int, 4> vertices, PairShape shape) {
  const Vec3 corners[4] = {x[vertices[0]], x[vertices[1]], x[vertices[2]], x[vertices[3]]};
  return {vertices, shape, closest(shape, corners)};
}

}  // namespace yasps

#pragma once

// The closest points of two primitives, each of which is a point, an edge or a triangle. A pair is given as
// up to four corners: those of the first side, and then those of the second.
//
// Contact works at gaps that are far smaller than the primitives, where subtracting two nearly equal closest
// points would leave only round-off. So the separation is computed from cross products, which give its
// direction accurately at any distance.

#include "engine/base/vec3.h"

namespace yasps {

// How many corners each side has. A pair is a point with a point, an edge or a triangle, or else two edges.
struct PairShape {
  int first;
  int second;

  YASPS_HD int corners() const { return first + second; }
};

struct Closest {
  // The vector from the second side's closest point to the first's. It equals Σ weights[i] corners[i].
  Vec3 separation;
  // The barycentric coordinates of the closest points, negated for the second side. Those of corners that are
  // not on the closest features are exactly zero, which is how a contact's stencil is told.
  double weights[4];

  YASPS_HD double squared_distance() const { return squared_norm(separation); }
};

// Two edges count as parallel, and a triangle as flat, if the squared sine of the angle is below this.
constexpr double kParallel = 2.5e-16;
// Below this sine, round-off hides the angle itself.
constexpr double kLeastSine = 1e-14;

namespace detail {

// Replaces `best` if corner p is nearer than that to the edge between corners a and b. `sign` is +1 if p is
// on the first side, and otherwise -1.
YASPS_HD inline void try_point_edge(const Vec3* x, int p, int a, int b, double sign, Closest& best) {
  const Vec3 edge = x[b] - x[a];
  const Vec3 offset = x[p] - x[a];
  const double along = dot(offset, edge);
  const double length = squared_norm(edge);
  const double t = along <= 0 ? 0 : (along >= length ? 1 : along / length);
  // The double cross product is at right angles to the edge however small the distance is.
  const Vec3 separation =
      t == 0 ? offset : (t == 1 ? x[p] - x[b] : (1 / length) * cross(edge, cross(offset, edge)));
  if (!(squared_norm(separation) < best.squared_distance())) return;
  best.separation = sign * separation;
  for (int k = 0; k < 4; ++k) best.weights[k] = sign * (k == p ? 1 : (k == a ? t - 1 : (k == b ? -t : 0)));
}

}  // namespace detail

YASPS_HD inline Closest closest_point_triangle(const Vec3* x) {
  const Vec3 u = x[2] - x[1];
  const Vec3 v = x[3] - x[1];
  const Vec3 w = x[0] - x[1];
  const Vec3 normal = cross(u, v);
  const double size = squared_norm(normal);
  const bool flat = size <= kParallel * squared_norm(u) * squared_norm(v);
  // The foot of the perpendicular is at x[1] + (s u + t v) / size. If it is outside the triangle, the closest
  // point is on one of the sides that it is beyond.
  const double s = dot(cross(w, v), normal);
  const double t = dot(cross(u, w), normal);
  if (!flat && s > 0 && t > 0 && s + t < size) {
    const double scale = 1 / size;
    return {dot(w, normal) * scale * normal, {1, (s + t - size) * scale, -s * scale, -t * scale}};
  }
  Closest best{{kInfinity, 0, 0}, {}};
  if (flat || t <= 0) detail::try_point_edge(x, 0, 1, 2, 1, best);
  if (flat || s <= 0) detail::try_point_edge(x, 0, 1, 3, 1, best);
  if (flat || s + t >= size) detail::try_point_edge(x, 0, 2, 3, 1, best);
  return best;
}

YASPS_HD inline Closest closest_edge_edge(const Vec3* x) {
  const Vec3 u = x[1] - x[0];
  const Vec3 v = x[3] - x[2];
  const Vec3 w = x[2] - x[0];
  // This is |u|² u x v. With v's part along u taken out first, it is at right angles to u however small the
  // angle between them is, so the edges' length does not leak into their distance.
  const double length = squared_norm(u);
  const Vec3 normal = cross(u, length * v - dot(u, v) * u);
  const double size = squared_norm(normal);
  const double most = length * length * length * squared_norm(v);
  const bool parallel = size <= kParallel * most;
  // The closest points of the two whole lines are at x[0] + s u / size and x[2] + t v / size.
  const double s = length * dot(cross(w, v), normal);
  const double t = length * dot(cross(w, u), normal);
  const bool is_inside = size > kLeastSine * kLeastSine * most && s > 0 && s < size && t > 0 && t < size;
  const double scale = is_inside ? 1 / size : 0;
  const Vec3 between = -dot(w, normal) * scale * normal;
  if (is_inside && !parallel)
    return {between, {(size - s) * scale, s * scale, (t - size) * scale, -t * scale}};
  // The squared distance is convex in (s, t). So its least value over the two edges lies on a side of the
  // unit square that the lines' closest points are beyond.
  Closest best{{kInfinity, 0, 0}, {}};
  if (parallel || s <= 0) detail::try_point_edge(x, 0, 2, 3, 1, best);
  if (parallel || s >= size) detail::try_point_edge(x, 1, 2, 3, 1, best);
  if (parallel || t <= 0) detail::try_point_edge(x, 2, 0, 1, -1, best);
  if (parallel || t >= size) detail::try_point_edge(x, 3, 0, 1, -1, best);
  // Parallel edges keep the weights of an end, since the barrier's formula for their insides would be noise.
  if (is_inside && squared_norm(between) < best.squared_distance()) best.separation = between;
  return best;
}

YASPS_HD inline Closest closest(PairShape shape, const Vec3* x) {
  if (shape.first == 2) return closest_edge_edge(x);
  if (shape.second == 3) return closest_point_triangle(x);
  if (shape.second == 1) return {x[0] - x[1], {1, -1, 0, 0}};
  Closest best{{kInfinity, 0, 0}, {}};
  detail::try_point_edge(x, 0, 1, 2, 1, best);
  return best;
}

// The signed distance of x[0] from the plane through x[1], x[2] and x[3]. It is positive on the side from
// which those three run counterclockwise.
YASPS_HD inline double plane_distance(const Vec3* x) {
  return dot(x[0] - x[1], normalized(cross(x[2] - x[1], x[3] - x[1])));
}

YASPS_HD inline Closest closest_point_plane(const Vec3* x) {
  const Vec3 w = x[0] - x[1];
  const Vec3 normal = cross(x[2] - x[1], x[3] - x[1]);
  const Vec3 scaled = normal / squared_norm(normal);
  const double s = dot(cross(w, x[3] - x[1]), scaled);
  const double t = dot(cross(x[2] - x[1], w), scaled);
  return {dot(w, normal) * scaled, {1, s + t - 1, -s, -t}};
}

}  // namespace yasps

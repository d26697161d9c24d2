#pragma once

// A lower bound of a pair's distance that takes no branches. `Lanes` is a number, or a SIMD vector with one
// for each of several pairs.

#include "engine/collision/collision_shapes.h"

namespace yasps {

template <class Lanes>
struct Arrows {
  Lanes x{};
  Lanes y{};
  Lanes z{};

  YASPS_HD Arrows operator+(const Arrows& b) const { return {x + b.x, y + b.y, z + b.z}; }
  YASPS_HD Arrows operator-(const Arrows& b) const { return {x - b.x, y - b.y, z - b.z}; }
  YASPS_HD Arrows operator*(const Lanes& s) const { return {x * s, y * s, z * s}; }
  YASPS_HD friend Lanes dot(const Arrows& a, const Arrows& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
};

// The three other corners of two edges, or of a point and a triangle, from the first.
template <class Lanes>
struct Corners {
  using Mask = decltype(Lanes{} < Lanes{});
  using Arrow = Arrows<Lanes>;

  Arrow a;
  Arrow b;
  Arrow c;

  // Nearly from the first side's closest point to the second's. A triangle stands in as its nearest side or
  // point.
  YASPS_HD Arrow direction(const Mask& edges) const {
    const Arrow ab = b - a;
    const Arrow ac = c - a;
    const Lanes skew = dot(ab, ac);
    const Lanes size = dot(ab, ab) * dot(ac, ac) - skew * skew;
    const Lanes to_b = skew * dot(ac, a) - dot(ac, ac) * dot(ab, a);
    const Lanes to_c = skew * dot(ab, a) - dot(ab, ab) * dot(ac, a);
    const Mask along_bc = edges || (to_b > 0 && to_c > 0);
    const Mask inside = !edges && along_bc && to_b + to_c < size;
    const Arrow w = choose(inside, a + (ab * to_b + ac * to_c) * (1 / size), choose(along_bc, b, a));
    const Arrow v = choose(inside, {}, choose(along_bc, c - b, choose(to_c > 0, ac, ab)));
    const Arrow u = choose(edges, a, {});

    // The least |w + t v - s u|, by one coordinate after the other.
    const Lanes uu = dot(u, u);
    const Lanes uv = dot(u, v);
    const Lanes vv = dot(v, v);
    const Lanes s = share(dot(u, w) * vv - dot(v, w) * uv, uu * vv - uv * uv);
    const Lanes t = share(s * uv - dot(v, w), vv);
    return w + v * t - u * share(dot(u, w) + t * uv, uu);
  }

  // How far the second side is beyond the first along any direction, which they are at least apart.
  YASPS_HD Lanes clearance(const Mask& edges, const Arrow& along) const {
    const Lanes first = dot(along, a);
    const Lanes second = least(dot(along, b), dot(along, c));
    return edges ? second - most(first, Lanes{}) : least(first, second);
  }

  YASPS_HD static Lanes least(const Lanes& p, const Lanes& q) { return p < q ? p : q; }
  YASPS_HD static Lanes most(const Lanes& p, const Lanes& q) { return p > q ? p : q; }

 private:
  YASPS_HD static Arrow choose(const Mask& first, const Arrow& p, const Arrow& q) {
    return {first ? p.x : q.x, first ? p.y : q.y, first ? p.z : q.z};
  }
  // part / whole within [0, 1]; 0 if that is NaN.
  YASPS_HD static Lanes share(const Lanes& part, const Lanes& whole) {
    return least(most(part / whole, Lanes{}), Lanes{} + 1);
  }
};

// What the bound needs of a candidate.
struct PairOutline {
  int vertices[4];  // unused ones repeat the one before
  bool is_edges;
  double margin;  // that is taken off its distance; infinite for a plane
  double distance;

  YASPS_HD static PairOutline of(const CollisionShapes& shapes, Key key, const Motion& motion, double within,
                                 double between) {
    const PairKind kind = shapes.kind_of(key);
    const bool edge = kind == PairKind::edge_edge;
    const Cell& a = shapes.first_cell(key);
    const Cell& b = shapes.second_cell(key);
    const int middle = b.corners[1] < 0 ? b.corners[0] : b.corners[1];
    PairOutline result{{a.corners[0], edge ? a.corners[1] : b.corners[0], edge ? b.corners[0] : middle,
                        b.corners[2] < 0 ? middle : b.corners[2]},
                       edge,
                       shapes.table.bodies[a.body].offset + shapes.table.bodies[b.body].offset +
                           (a.body == b.body ? within : between),
                       shapes.table.distance(a.body, b.body)};
    if (motion.sway != nullptr) {
      const auto sway = [&](int k) { return motion.sway[result.vertices[k]].size; };
      const double middle_sway = sway(1);
      result.margin += (greater(sway(0), edge ? middle_sway : 0) +
                        greater(greater(sway(2), sway(3)), edge ? 0 : middle_sway)) /
                       4;
    }
    if (kind == PairKind::vertex_plane) result.margin = kInfinity;
    return result;
  }
};

// Whether the pair's gap, less its margin, certainly stays above this share of its contact distance
// throughout the motion. Only the differences of positions are in double precision, which most GPUs are slow
// at. The answer allows for the round-off of the rest.
YASPS_HD inline bool stays_far(const PairOutline& pair, const Motion& motion, float share) {
  // Of the longest difference: the roundings of a projection, of the direction's length, and of the margins.
  constexpr float kRoundOff = 2e-6F;
  const auto corners_at = [&](const Vec3* x) {
    const Vec3 first = x[pair.vertices[0]];
    const auto arrow = [&](int k) -> Arrows<float> {
      const Vec3 v = x[pair.vertices[k]] - first;
      return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
    };
    return Corners<float>{arrow(1), arrow(2), arrow(3)};
  };
  const auto size_of = [](const Corners<float>& x) {
    return std::sqrt(dot(x.a, x.a) + dot(x.b, x.b) + dot(x.c, x.c));
  };
  const Corners<float> start = corners_at(motion.start);
  const Corners<float> end = motion.end == motion.start ? start : corners_at(motion.end);
  const float size = size_of(start);
  const float scale = 1 / size;
  const Arrows<float> direction =
      Corners<float>{start.a * scale, start.b * scale, start.c * scale}.direction(pair.is_edges);
  const float length = std::sqrt(dot(direction, direction));
  const float needed = length * (static_cast<float>(pair.margin) + share * static_cast<float>(pair.distance) +
                                 kRoundOff * (size + size_of(end)));
  return length > kRoundOff && start.clearance(pair.is_edges, direction) > needed &&
         end.clearance(pair.is_edges, direction) > needed;
}

}  // namespace yasps

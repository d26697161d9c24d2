#pragma once

// A cheap lower bound of the distance of a pair, which spares most candidates the exact tests.
//
// Along any unit direction, the gap between the two sides' projections is at most their distance. So the
// direction needs to be only roughly that of the closest points, and no error in it can make the bound wrong.
// That lets it be found with no branches, and in single precision. `Lanes` is a number, or a SIMD vector with
// a number for each of several pairs.

#include "engine/collision/collision_shapes.h"

namespace yasps {

// A vector in space for each lane.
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

// A pair of two edges, or of a point and a triangle, with its first corner at the origin. For edges, the
// first goes from the origin to a, and the second from b to c. Otherwise abc is the triangle.
template <class Lanes>
struct Corners {
  using Mask = decltype(Lanes{} < Lanes{});
  using Arrow = Arrows<Lanes>;

  Arrow a;
  Arrow b;
  Arrow c;

  // Roughly the vector from the first side's closest point to the second's. Both cases are reduced to two
  // segments, s u and w + t v. A triangle is replaced by its nearest side, or by the foot of the
  // perpendicular if that lies inside it.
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

    // Minimise |w + t v - s u| for s and t in [0, 1], by clamping one of them after the other.
    const Lanes uu = dot(u, u);
    const Lanes uv = dot(u, v);
    const Lanes vv = dot(v, v);
    const Lanes s = share(dot(u, w) * vv - dot(v, w) * uv, uu * vv - uv * uv);
    const Lanes t = share(s * uv - dot(v, w), vv);
    return w + v * t - u * share(dot(u, w) + t * uv, uu);
  }

  // How far the whole second side lies beyond the whole first side along a direction, times the length of
  // `along`. Their distance is at least that.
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
  // part / whole, clamped to [0, 1]. It is 0 if the quotient is NaN.
  YASPS_HD static Lanes share(const Lanes& part, const Lanes& whole) {
    return least(most(part / whole, Lanes{}), Lanes{} + 1);
  }
};

// What the bound needs to know of a candidate.
struct PairOutline {
  int vertices[4];  // unused ones repeat the one before
  bool is_edges;
  double margin;    // taken off its distance: offsets, the search's margin and sway; infinite for a plane
  double distance;  // the contact distance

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

// Whether the pair's distance, less its margin, certainly stays above `share` times its contact distance
// throughout the motion. This is the GPU's test. Most GPUs are slow at double precision, so only the
// differences of positions use it, and the answer allows for the round-off of the rest.
YASPS_HD inline bool stays_far(const PairOutline& pair, const Motion& motion, float share) {
  // A fraction of the pair's size, which covers the rounding of a projection, of the direction's length and
  // of the margins.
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

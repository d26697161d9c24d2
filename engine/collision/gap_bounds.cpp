#include "engine/collision/gap_bounds.h"

#include "engine/device/cpu/simd.h"

namespace yasps {
namespace {

constexpr int kLanes = 4;
using Lanes = double __attribute__((vector_size(8 * kLanes)));
using LaneMask = decltype(Lanes{} < Lanes{});

// A vector of each of several pairs.
struct Arrows {
  Lanes x{};
  Lanes y{};
  Lanes z{};

  Arrows operator+(const Arrows& b) const { return {x + b.x, y + b.y, z + b.z}; }
  Arrows operator-(const Arrows& b) const { return {x - b.x, y - b.y, z - b.z}; }
  Arrows operator*(const Lanes& s) const { return {x * s, y * s, z * s}; }
};

Lanes dot(const Arrows& a, const Arrows& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
Lanes least(const Lanes& a, const Lanes& b) { return a < b ? a : b; }
Lanes most(const Lanes& a, const Lanes& b) { return a > b ? a : b; }
Arrows choose(const LaneMask& first, const Arrows& a, const Arrows& b) {
  return {first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z};
}

Arrows gather(const Vec3* x, const int* v) {
  const Vec3 p[kLanes] = {x[v[0]], x[v[1]], x[v[2]], x[v[3]]};
  return {Lanes{p[0].x, p[1].x, p[2].x, p[3].x}, Lanes{p[0].y, p[1].y, p[2].y, p[3].y},
          Lanes{p[0].z, p[1].z, p[2].z, p[3].z}};
}

// part / whole within [0, 1]; 0 if that is NaN.
Lanes share(const Lanes& part, const Lanes& whole) { return least(most(part / whole, Lanes{}), Lanes{} + 1); }

// The three other corners of two edges, or of a point and a triangle, from the first.
struct Corners {
  Arrows a;
  Arrows b;
  Arrows c;
};

// Nearly from the first side's closest point to the second's. A triangle stands in as its nearest side or
// point.
Arrows direction_of(const Corners& x, const LaneMask& edges) {
  const Arrows ab = x.b - x.a;
  const Arrows ac = x.c - x.a;
  const Lanes skew = dot(ab, ac);
  const Lanes size = dot(ab, ab) * dot(ac, ac) - skew * skew;
  const Lanes to_b = skew * dot(ac, x.a) - dot(ac, ac) * dot(ab, x.a);
  const Lanes to_c = skew * dot(ab, x.a) - dot(ab, ab) * dot(ac, x.a);
  const LaneMask along_bc = edges | ((to_b > 0) & (to_c > 0));
  const LaneMask inside = ~edges & along_bc & (to_b + to_c < size);
  const Arrows w = choose(inside, x.a + (ab * to_b + ac * to_c) * (1 / size), choose(along_bc, x.b, x.a));
  const Arrows v = choose(inside, {}, choose(along_bc, x.c - x.b, choose(to_c > 0, ac, ab)));
  const Arrows u = choose(edges, x.a, {});

  // The least |w + t v - s u|, by one coordinate after the other.
  const Lanes uu = dot(u, u);
  const Lanes uv = dot(u, v);
  const Lanes vv = dot(v, v);
  const Lanes s = share(dot(u, w) * vv - dot(v, w) * uv, uu * vv - uv * uv);
  const Lanes t = share(s * uv - dot(v, w), vv);
  return w + v * t - u * share(dot(u, w) + t * uv, uu);
}

// How far the second side is beyond the first along any direction, which they are at least apart.
Lanes clearance(const Corners& x, const LaneMask& edges, const Arrows& direction) {
  const Lanes a = dot(direction, x.a);
  const Lanes second = least(dot(direction, x.b), dot(direction, x.c));
  return edges ? second - most(a, Lanes{}) : least(a, second);
}

// Pairs are looked up, and then bounded, many at a time, so that the processor can overlap them.
struct Batch {
  static constexpr int kSize = 16 * kLanes;

  int vertices[4][kSize];  // unused ones repeat the one before
  LaneMask edges[kSize / kLanes];
  Lanes margins[kSize / kLanes];
  Lanes distances[kSize / kLanes];

  void set(int k, const CollisionShapes& shapes, Key key, const Motion& motion, double within,
           double between) {
    const PairKind kind = shapes.kind_of(key);
    const bool edge = kind == PairKind::edge_edge;
    const Cell& a = shapes.first_cell(key);
    const Cell& b = shapes.second_cell(key);
    const int middle = b.corners[1] < 0 ? b.corners[0] : b.corners[1];
    vertices[0][k] = a.corners[0];
    vertices[1][k] = edge ? a.corners[1] : b.corners[0];
    vertices[2][k] = edge ? b.corners[0] : middle;
    vertices[3][k] = b.corners[2] < 0 ? middle : b.corners[2];
    edges[k / kLanes][k % kLanes] = edge ? -1 : 0;
    double margin = shapes.table.bodies[a.body].offset + shapes.table.bodies[b.body].offset +
                    (a.body == b.body ? within : between);
    if (motion.sway != nullptr) margin += moving(shapes.pair(key), motion).sway / 4;
    margins[k / kLanes][k % kLanes] = kind == PairKind::vertex_plane ? kInfinity : margin;
    distances[k / kLanes][k % kLanes] = shapes.table.distance(a.body, b.body);
  }

  Corners corners(int k, const Vec3* x) const {
    const Arrows first = gather(x, vertices[0] + k);
    return {gather(x, vertices[1] + k) - first, gather(x, vertices[2] + k) - first,
            gather(x, vertices[3] + k) - first};
  }

  Lanes bounds(int k, const Motion& motion) const {
    const Corners start = corners(k, motion.start);
    const Arrows direction = direction_of(start, edges[k / kLanes]);
    Lanes clear = clearance(start, edges[k / kLanes], direction);
    if (motion.end != motion.start)
      clear = least(clear, clearance(corners(k, motion.end), edges[k / kLanes], direction));
    Lanes length = dot(direction, direction);
    for (int lane = 0; lane < kLanes; ++lane) length[lane] = std::sqrt(length[lane]);
    return (clear - margins[k / kLanes] * length) / (length * distances[k / kLanes]);
  }
};

}  // namespace

YASPS_FOR_EACH_PROCESSOR void bound_gaps(const CollisionShapes& shapes, const Motion& motion,
                                         std::span<const Key> pairs, double* bounds, double within,
                                         double between) {
  Batch batch;
  Lanes found[Batch::kSize / kLanes];
  for (int first = 0; first < count_of(pairs); first += Batch::kSize) {
    const int count = lesser(count_of(pairs) - first, Batch::kSize);
    const int padded = (count + kLanes - 1) / kLanes * kLanes;
    for (int k = 0; k < padded; ++k)
      batch.set(k, shapes, pairs[first + lesser(k, count - 1)], motion, within, between);
    for (int k = 0; k < padded; k += kLanes) found[k / kLanes] = batch.bounds(k, motion);
    std::memcpy(bounds + first, found, count * sizeof(double));
  }
}

}  // namespace yasps

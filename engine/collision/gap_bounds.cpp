// Evaluates the bound of clearance.h on the CPU, for four pairs at a time in SIMD vectors.

#include "engine/collision/gap_bounds.h"

#include "engine/collision/clearance.h"
#include "engine/device/cpu/simd.h"

namespace yasps {
namespace {

constexpr int kLanes = 4;
using Lanes = double __attribute__((vector_size(8 * kLanes)));
using LaneMask = Corners<Lanes>::Mask;

Arrows<Lanes> gather(const Vec3* x, const int* v) {
  const Vec3 p[kLanes] = {x[v[0]], x[v[1]], x[v[2]], x[v[3]]};
  return {Lanes{p[0].x, p[1].x, p[2].x, p[3].x}, Lanes{p[0].y, p[1].y, p[2].y, p[3].y},
          Lanes{p[0].z, p[1].z, p[2].z, p[3].z}};
}

// Many pairs are first looked up and then bounded, in two separate loops, so that the processor can overlap
// their reads from memory.
struct Batch {
  static constexpr int kSize = 16 * kLanes;

  int vertices[4][kSize];
  LaneMask edges[kSize / kLanes];
  Lanes margins[kSize / kLanes];
  Lanes distances[kSize / kLanes];

  void set(int k, const PairOutline& pair) {
    for (int corner = 0; corner < 4; ++corner) vertices[corner][k] = pair.vertices[corner];
    edges[k / kLanes][k % kLanes] = pair.is_edges ? -1 : 0;
    margins[k / kLanes][k % kLanes] = pair.margin;
    distances[k / kLanes][k % kLanes] = pair.distance;
  }

  Corners<Lanes> corners(int k, const Vec3* x) const {
    const Arrows<Lanes> first = gather(x, vertices[0] + k);
    return {gather(x, vertices[1] + k) - first, gather(x, vertices[2] + k) - first,
            gather(x, vertices[3] + k) - first};
  }

  // For the four pairs from k on. The direction is found at the start of the motion. Heights along it are
  // linear in time, so the lesser of the two ends' clearances holds throughout.
  Lanes bounds(int k, const Motion& motion) const {
    const LaneMask& is_edges = edges[k / kLanes];
    const Corners<Lanes> start = corners(k, motion.start);
    const Arrows<Lanes> direction = start.direction(is_edges);
    Lanes clear = start.clearance(is_edges, direction);
    if (motion.end != motion.start)
      clear = Corners<Lanes>::least(clear, corners(k, motion.end).clearance(is_edges, direction));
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
      batch.set(k, PairOutline::of(shapes, pairs[first + lesser(k, count - 1)], motion, within, between));
    for (int k = 0; k < padded; k += kLanes) found[k / kLanes] = batch.bounds(k, motion);
    std::memcpy(bounds + first, found, count * sizeof(double));
  }
}

}  // namespace yasps

#pragma once

// Axis-aligned bounding boxes for the broad phase. They are in single precision, which halves the memory that
// a walk through a tree reads, and are always rounded outward, so that no overlap is missed.

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// The default value is not an empty box. `+` gives the box that holds both of two.
struct Box {
  float low[3];
  float high[3];

  // The box around the segment from a to b, widened by `radius` on every side.
  YASPS_HD static Box around(Vec3 a, Vec3 b, double radius) {
    // The padding adds several units in the last place of a float, which is more than rounding can take back.
    const double padding = radius + 4e-7 * (greater(max_abs(a), max_abs(b)) + radius) + 1e-36;
    Box box{};
    for (int k = 0; k < 3; ++k) {
      box.low[k] = static_cast<float>(lesser(a[k], b[k]) - padding);
      box.high[k] = static_cast<float>(greater(a[k], b[k]) + padding);
    }
    return box;
  }

  YASPS_HD Box operator+(const Box& other) const {
    Box box{};
    for (int k = 0; k < 3; ++k) {
      box.low[k] = lesser(low[k], other.low[k]);
      box.high[k] = greater(high[k], other.high[k]);
    }
    return box;
  }

  // Uses bitwise operators, because the outcome of each comparison would be a branch that cannot be
  // predicted.
  YASPS_HD bool overlaps(const Box& other) const {
    int apart = 0;
    for (int k = 0; k < 3; ++k)
      apart |= static_cast<int>(low[k] > other.high[k]) | static_cast<int>(high[k] < other.low[k]);
    return apart == 0;
  }
};

#if defined(__SSE__) && !defined(__CUDA_ARCH__)
constexpr bool kHasSse = true;
#else
constexpr bool kHasSse = false;
#endif

// N boxes that walk a tree together. The CPU tests them against a node as SIMD vectors, and so mispredicts
// one branch for all of them where it would have mispredicted one for each.
template <int N>
struct BoxPacket {
  static_assert(N == 1 || N % 4 == 0);

  float low[3][N];
  float high[3][N];
  // A bit for each lane that has a box. An empty box in the others would still overlap an infinite one.
  unsigned used;

  // Takes `count` boxes from box_of(lane).
  template <class BoxOf>
  YASPS_HD BoxPacket(int count, const BoxOf& box_of) : used((1U << count) - 1) {
    for (int lane = 0; lane < N; ++lane) {
      const Box box = lane < count ? box_of(lane) : Box{};
      for (int k = 0; k < 3; ++k) {
        low[k][lane] = box.low[k];
        high[k][lane] = box.high[k];
      }
    }
  }

  // Returns a bit for each lane whose box overlaps `other`.
  YASPS_HD unsigned overlaps(const Box& other) const {
    unsigned hits = 0;
    if constexpr (N == 1 || !kHasSse) {
      for (int lane = 0; lane < N; ++lane) {
        const Box box{{low[0][lane], low[1][lane], low[2][lane]},
                      {high[0][lane], high[1][lane], high[2][lane]}};
        hits |= static_cast<unsigned>(box.overlaps(other)) << lane;
      }
    } else {
#if defined(__SSE__) && !defined(__CUDA_ARCH__)
      YASPS_UNROLL
      for (int lane = 0; lane < N; lane += 4) {
        const auto along = [&](int k) {
          return _mm_and_ps(_mm_cmple_ps(_mm_loadu_ps(low[k] + lane), _mm_set1_ps(other.high[k])),
                            _mm_cmpge_ps(_mm_loadu_ps(high[k] + lane), _mm_set1_ps(other.low[k])));
        };
        hits |= static_cast<unsigned>(_mm_movemask_ps(_mm_and_ps(_mm_and_ps(along(0), along(1)), along(2))))
                << lane;
      }
#endif
    }
    return hits & used;
  }
};

// The box that a primitive sweeps during a motion, in two frames. `world` is for pairs between bodies.
// `relative` is in a frame that moves with the mean displacement of the primitive's body, and is for pairs
// within that body. Whether a body touches itself does not depend on the frame, and in the moving one the
// boxes of a falling body stay small.
struct SweptBox {
  Box world;
  Box relative;

  YASPS_HD SweptBox operator+(const SweptBox& other) const {
    return {world + other.world, relative + other.relative};
  }
};

}  // namespace yasps

#pragma once

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// An axis-aligned box in single precision, rounded outward.
struct Box {
  float low[3];
  float high[3];

  YASPS_HD static Box around(Vec3 a, Vec3 b, double radius) {
    // Several units in the last place of a float, more than the conversion can take back.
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

  // With no branches, which could not be predicted.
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

// Boxes that walk a tree together. A processor then tests them as one SIMD vector, and mispredicts one branch
// for all.
template <int N>
struct BoxPacket {
  static_assert(N == 1 || N % 4 == 0);

  float low[3][N];
  float high[3][N];

  // Those past `count` overlap nothing.
  template <class BoxOf>
  YASPS_HD BoxPacket(int count, const BoxOf& box_of) {
    for (int lane = 0; lane < N; ++lane) {
      const Box box = lane < count ? box_of(lane)
                                   : Box{{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
      for (int k = 0; k < 3; ++k) {
        low[k][lane] = box.low[k];
        high[k][lane] = box.high[k];
      }
    }
  }

  // A bit for each.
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
    return hits;
  }
};

// A swept box twice over: in the world, and in a frame that moves with its body's mean displacement. Whether
// a body touches itself does not depend on the frame, and in the second a falling body's boxes stay small.
struct SweptBox {
  Box world;
  Box relative;

  YASPS_HD SweptBox operator+(const SweptBox& other) const {
    return {world + other.world, relative + other.relative};
  }
};

}  // namespace yasps

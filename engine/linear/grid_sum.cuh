#pragma once

// A sum over a cooperative grid that is also its barrier. Each block posts its own sum and watches for all
// the others', which takes one trip to memory less than waiting first and reading them then.

#include <cooperative_groups.h>

#include "engine/linear/grid_rows.cuh"

namespace yasps {

class GridSum {
 public:
  // Sums take turns with three places, so that one can be cleared while another is being read.
  static constexpr int kPlaces = 3;
  static constexpr int kWords = sizeof(Sums) / sizeof(double);
  static constexpr int kWordsOfABlock = kPlaces * kWords;

  // Every thread of the grid calls it first.
  __device__ static void clear(unsigned long long* words) {
    if (threadIdx.x < kWordsOfABlock) words[threadIdx.x * gridDim.x + blockIdx.x] = kEmpty;
    cooperative_groups::this_grid().sync();
  }

  // `turn` counts the sums. The result is valid in thread 0, which must let its block go on.
  template <class T>
  __device__ static T of(T value, volatile unsigned long long* words, unsigned turn) {
    constexpr int kOwn = sizeof(T) / sizeof(double);
    value = sum_block(value);
    if (threadIdx.x >= 32) return value;
    volatile unsigned long long* posted = words + turn % kPlaces * kWords * gridDim.x;
    unsigned long long bits[kOwn];
    if (threadIdx.x == 0) {
      memcpy(bits, &value, sizeof(T));
      __threadfence();
#pragma unroll
      for (int k = 0; k < kOwn; ++k)
        posted[k * gridDim.x + blockIdx.x] = bits[k] == kEmpty ? kEmpty - 1 : bits[k];
    }
    __syncwarp();
    value = {};
#pragma unroll 1
    for (int first = threadIdx.x; first < gridDim.x; first += 32 * kAtOnce)
      value = value + await<T>(posted, first);
    __threadfence();
    value = cuda::combine_warp(value, Plus{});
    // All have posted this sum, so all have read the last.
#pragma unroll
    for (int k = 0; k < kWords && threadIdx.x == 0; ++k)
      words[((turn + kPlaces - 1) % kPlaces * kWords + k) * gridDim.x + blockIdx.x] = kEmpty;
    return value;
  }

 private:
  static constexpr unsigned long long kEmpty = ~0ULL;  // one of the NaNs
  static constexpr int kAtOnce = 5;

  // The sum of every 32nd block's, from the first on.
  template <class T>
  __device__ static T await(const volatile unsigned long long* posted, int first) {
    constexpr int kOwn = sizeof(T) / sizeof(double);
    unsigned long long bits[kAtOnce][kOwn];
    for (bool waits = true; waits;) {
      waits = false;
#pragma unroll
      for (int e = 0; e < kAtOnce * kOwn; ++e) {
        const int block = first + 32 * (e / kOwn);
        bits[e / kOwn][e % kOwn] = block < gridDim.x ? posted[e % kOwn * gridDim.x + block] : 0;
        waits |= bits[e / kOwn][e % kOwn] == kEmpty;
      }
    }
    T sum{};
#pragma unroll
    for (const auto& own : bits) {
      T part;
      memcpy(&part, own, sizeof(T));
      sum = sum + part;
    }
    return sum;
  }
};

}  // namespace yasps

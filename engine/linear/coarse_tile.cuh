#pragma once

// The step that both coarse levels share on a GPU. A thread block forms one block of P'AP from a *tile* of
// rows. Three threads take each row, one for each axis, and find its entries of A P. Then two threads take
// each entry of the block, and sum the rows' modes times those entries.

#include "engine/linear/chunk.h"

namespace yasps {

constexpr int kTileRows = 96;
constexpr int kTileThreads = 3 * kTileRows;
static_assert(kTileThreads == 2 * kAggregateSize * kAggregateSize);

// One axis of a row of A P, over the columns of one aggregate. Entry 3 l + d is for mode l along axis d.
struct RowProduct {
  float entries[kAggregateSize] = {};

  // Adds one column, from its modes and from this axis's row of its block of A. `diagonal` is the place of
  // A's diagonal entry in that row, or negative if the block has none.
  __device__ void add(Float4 block_row, int diagonal, Float4 modes) {
#pragma unroll
    for (int d = 0; d < 3; ++d) {
      const float entry = block_row[d] * (d == diagonal ? 1 + kCoarseDamping : 1);
#pragma unroll
      for (int l = 0; l < kModes; ++l) entries[3 * l + d] += entry * modes[l];
    }
  }
};

// It lies in shared memory.
struct CoarseTile {
  Float4 modes[kTileRows];
  float products[kTileThreads][kAggregateSize + 1];  // padded, against bank conflicts

  // The entry of the block that this thread has a share in.
  __device__ static int entry_row() { return threadIdx.x / 2 / kAggregateSize; }
  __device__ static int entry_column() { return threadIdx.x / 2 % kAggregateSize; }
  // Adds the two threads' shares of that entry.
  __device__ static float whole(float share) { return share + __shfl_xor_sync(~0U, share, 1); }

  // Adds this thread's share of the sum over the first `rows` rows to `share`, given its own row's modes and
  // product. Every thread of the block must call it.
  __device__ void add_share(Float4 row_modes, const RowProduct& product, int rows, float& share) {
    __syncthreads();
    if (threadIdx.x % 3 == 0) modes[threadIdx.x / 3] = row_modes;
#pragma unroll
    for (int k = 0; k < kAggregateSize; ++k) products[threadIdx.x][k] = product.entries[k];
    __syncthreads();
    const int i = entry_row();
#pragma unroll 4
    for (int r = threadIdx.x % 2; r < rows; r += 2)
      share += modes[r][i / 3] * products[3 * r + i % 3][entry_column()];
  }
};

}  // namespace yasps

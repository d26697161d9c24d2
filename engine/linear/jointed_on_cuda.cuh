#pragma once

// The preconditioner's exact blocks for mechanisms, on a GPU. A thread block inverts each run of jointed
// rows, so that applying it is one product, in which no row waits for another.

#include "engine/linear/prepare_on_cuda.h"

namespace yasps {

constexpr int kJointedThreads = 256;

// The sweep operator (Goodnight 1979), on 3x3 blocks. Leaves come first, so most of a pivot's row is zero.
// Rows that are held stay zero, and so do the blocks between two islands.
__global__ void __launch_bounds__(kJointedThreads)
    jointed_kernel(const __grid_constant__ CgSystem system, const __grid_constant__ CudaChunks chunks,
                   const JointedRun* runs) {
  __shared__ double scaled_row[kGroupedChunkRows][9];
  __shared__ bool is_zero[kGroupedChunkRows];
  auto* scaled = reinterpret_cast<Mat3*>(scaled_row);
  const JointedRun run = runs[blockIdx.x];
  const ChunkLayout& layout = system.layouts[run.chunk];
  const Slot* slots = layout.slots + run.slots.begin;
  const int n = run.slots.end - run.slots.begin;
  const int own = threadIdx.x;
  if (__syncthreads_or(own < n && system.is_awake(slots[own].row)) == 0) return;
  Mat3* a = chunks.jointed_inverses + chunks.jointed_rows[layout.first_grouped + run.slots.begin].first_block;
  for (int e = own; e < n * n; e += kJointedThreads) {
    const int i = slots[greater(e / n, e % n)].row;
    const int j = slots[lesser(e / n, e % n)].row;
    const Mat3 lower = system.held[i] == 0 && system.held[j] == 0 ? system.matrix.at(i, j) : Mat3{};
    a[e] = e / n >= e % n ? lower : transpose(lower);
  }
  __shared__ double diagonal_blocks[kGroupedChunkRows][9];
  auto* diagonal = reinterpret_cast<Mat3*>(diagonal_blocks);
  __syncthreads();
  if (own < n) diagonal[own] = a[own * n + own];
  for (int k = 0; k < n; ++k) {
    if (system.held[slots[k].row] != 0) continue;
    __syncthreads();
    const Mat3 root = inverse_root(a[k * n + k], diagonal[k]);
    if (own < n) {
      const Mat3 block = a[k * n + own];
      scaled[own] = own == k ? -1.0 * root : root * block;
      is_zero[own] = own != k && max_abs(block.x) == 0 && max_abs(block.y) == 0 && max_abs(block.z) == 0;
    }
    __syncthreads();
    for (int e = own; e < n * n; e += kJointedThreads) {
      const int i = e / n;
      const int j = e % n;
      if (is_zero[i] || is_zero[j]) continue;
      a[e] = (i == k || j == k ? Mat3{} : a[e]) - transpose(scaled[i]) * scaled[j];
    }
  }
}

}  // namespace yasps

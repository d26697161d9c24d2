#pragma once

// The preconditioner's exact blocks for mechanisms, on a GPU; see jointed_blocks.h. A thread block inverts
// each run of jointed rows. Applying the inverse is then one dense product, in which no row waits for
// another.

#include "engine/linear/prepare_on_cuda.h"

namespace yasps {

constexpr int kJointedThreads = 256;

// Applies the sweep operator (Goodnight 1979) to 3x3 blocks, which leaves minus the inverse. The leaves of
// the mechanism come first, so most of a pivot's row is zero and is skipped. Rows that are held stay zero.
__global__ void __launch_bounds__(kJointedThreads)
    jointed_kernel(const __grid_constant__ CgSystem system, const __grid_constant__ CudaChunks chunks,
                   const JointedRun* runs) {
  __shared__ double memory[2][kGroupedChunkRows][9];
  __shared__ bool is_zero[kGroupedChunkRows];
  auto* diagonal = reinterpret_cast<Mat3*>(memory[0]);
  auto* scaled = reinterpret_cast<Mat3*>(memory[1]);  // the pivot's row, times the inverse of its root
  const ChunkLayout& layout = system.layouts[runs[blockIdx.x].chunk];
  const JointedRow run = chunks.jointed_rows[layout.first_grouped + runs[blockIdx.x].slots.begin];
  const Slot* slots = layout.slots + run.slots.begin;
  if (!system.is_awake(slots[0].row)) return;
  const int n = run.size();
  const int own = threadIdx.x;
  double* a = chunks.jointed_inverses;
  for (int e = own; e < n * n; e += kJointedThreads) {
    const int i = slots[greater(e / n, e % n)].row;
    const int j = slots[lesser(e / n, e % n)].row;
    const Mat3 lower = system.held[i] == 0 && system.held[j] == 0 ? system.matrix.at(i, j) : Mat3{};
    run.store(a, e, e / n >= e % n ? lower : transpose(lower));
    if (i == j) diagonal[e / n] = lower;
  }
  for (int k = 0; k < n; ++k) {
    if (system.held[slots[k].row] != 0) continue;
    __syncthreads();
    if (own < n) {
      const Mat3 block = run.load(a, k * n + own);
      const Mat3 root = inverse_root(run.load(a, k * n + k), diagonal[k]);
      scaled[own] = own == k ? -1.0 * root : root * block;
      is_zero[own] = own != k && max_abs(block.x) == 0 && max_abs(block.y) == 0 && max_abs(block.z) == 0;
    }
    __syncthreads();
    for (int e = own; e < n * n; e += kJointedThreads) {
      const int i = e / n;
      const int j = e % n;
      if (is_zero[i] || is_zero[j]) continue;
      run.store(a, e, (i == k || j == k ? Mat3{} : run.load(a, e)) - transpose(scaled[i]) * scaled[j]);
    }
  }
}

}  // namespace yasps

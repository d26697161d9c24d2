// The whole solve is one cooperative kernel: its scalars never visit the host.

#include <cooperative_groups.h>

#include "engine/device/parallel.h"
#include "engine/linear/cg_iteration.h"

namespace yasps {
namespace {

constexpr int kThreads = 1024;
constexpr int kWarps = kThreads / 32;
static_assert(kWarps == 32, "one warp sums the warps' sums");
constexpr int kLanesPerRow = 4;
// Wider rows, as of an affine body that many vertices touch, get a thread block each.
constexpr int kLongRow = 96;

__device__ double sum_lanes(double value, int lanes) {
  for (int offset = lanes / 2; offset > 0; offset /= 2) value += __shfl_xor_sync(~0U, value, offset);
  return value;
}

__device__ Sums sum_warp(Sums value) { return {sum_lanes(value.plain, 32), sum_lanes(value.weighted, 32)}; }

// Every thread gets the result.
__device__ double sum_block(double value) {
  __shared__ double by_warp[kWarps];
  value = sum_lanes(value, 32);
  __syncthreads();
  if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return sum_lanes(by_warp[threadIdx.x % kWarps], kWarps);
}

// Each block keeps one range of rows throughout, which its cache then holds the vectors of.
struct GridTeam {
  const SystemMatrix& matrix;
  const Key* long_rows;
  int long_count;
  Sums* partial;  // two for each block, used in turn
  int first_row = static_cast<long long>(matrix.size) * blockIdx.x / gridDim.x;
  int end_row = static_cast<long long>(matrix.size) * (blockIdx.x + 1) / gridDim.x;
  int turn = 0;

  __device__ Sums sum_grid(Sums value) {
    __shared__ double by_warp[2][kWarps];
    __shared__ double result[2];
    const int lane = threadIdx.x % 32;
    Sums* shared = partial + (turn ^= 1) * gridDim.x;
    value = sum_warp(value);
    if (lane == 0) {
      by_warp[0][threadIdx.x / 32] = value.plain;
      by_warp[1][threadIdx.x / 32] = value.weighted;
    }
    __syncthreads();
    if (threadIdx.x < 32) value = sum_warp({by_warp[0][lane], by_warp[1][lane]});
    if (gridDim.x > 1) {
      if (threadIdx.x == 0) shared[blockIdx.x] = value;
      cooperative_groups::this_grid().sync();
      if (threadIdx.x < 32) {
        value = {};
#pragma unroll 5
        for (int block = lane; block < gridDim.x; block += 32) value = value + shared[block];
        value = sum_warp(value);
      }
    }
    if (threadIdx.x == 0) {
      result[0] = value.plain;
      result[1] = value.weighted;
    }
    __syncthreads();
    return {result[0], result[1]};
  }

  template <class Phase>
  __device__ Sums sum(const Phase& phase) {
    Sums total;
    for (int row = first_row + threadIdx.x; row < end_row; row += kThreads) total = total + phase(row);
    return sum_grid(total);
  }

  __device__ Vec3 times(int row, const Vec3* x, const CompactBlock* compact, int first, int stride) const {
    if (compact == nullptr) return matrix.times(row, x, first, stride);
    Vec3 sum;
    const int end = matrix.lasting.offsets[row + 1];
#pragma unroll 2
    for (int k = matrix.lasting.offsets[row] + first; k < end; k += stride) {
      const CompactBlock block = compact[k];
      sum += block.times(x[block.column]);
    }
    return sum + matrix.changing.times(row, x, first, stride);
  }

  template <class Phase>
  __device__ Sums multiply(const Phase& phase, const CompactBlock* compact) {
    const int lane = threadIdx.x % kLanesPerRow;
    Sums total;
    for (int first = first_row; first < end_row; first += kThreads / kLanesPerRow) {
      const int row = first + threadIdx.x / kLanesPerRow;
      const bool mine = row < end_row && (long_count == 0 || matrix.width(row) <= kLongRow);
      Vec3 product = mine ? times(row, phase.input, compact, lane, kLanesPerRow) : Vec3{};
      product = {sum_lanes(product.x, kLanesPerRow), sum_lanes(product.y, kLanesPerRow),
                 sum_lanes(product.z, kLanesPerRow)};
      if (mine && lane == 0) total = total + phase(row, product);
    }
    for (int entry = gridDim.x - 1 - blockIdx.x; entry < long_count; entry += gridDim.x) {
      const int row = static_cast<int>(long_rows[entry]);
      Vec3 product = times(row, phase.input, compact, threadIdx.x, kThreads);
      product = {sum_block(product.x), sum_block(product.y), sum_block(product.z)};
      if (threadIdx.x == 0) total = total + phase(row, product);
    }
    return sum_grid(total);
  }
};

__global__ void __launch_bounds__(kThreads)
    solve_kernel(const __grid_constant__ CgState state, const Key* long_rows, int long_count, Sums* partial,
                 LinearReport* result) {
  GridTeam team{state.matrix, long_rows, long_count, partial};
  const LinearReport report = run_conjugate_gradient(team, state);
  if (blockIdx.x == 0 && threadIdx.x == 0) *result = report;
}

}  // namespace

LinearReport solve_on_cuda(Device& device, const CgState& state, Buffer<Key>& long_rows) {
  auto& gpu = static_cast<CudaDevice&>(device);
  const SystemMatrix matrix = state.matrix;
  collect(device, matrix.size, long_rows, [=] YASPS_HD(int row, const KeySink& sink) {
    if (matrix.width(row) > kLongRow) sink.push(row);
  });
  device.sort(long_rows.data(), nullptr, long_rows.count(), bits_for(matrix.size));

  int long_count = long_rows.count();
  const int blocks =
      lesser(cuda::blocks_for(matrix.size, kThreads / kLanesPerRow) + long_count, gpu.multiprocessors());
  const Key* rows = long_rows.data();
  void* partial = gpu.scratch(2 * blocks * sizeof(Sums));
  auto* result = static_cast<LinearReport*>(gpu.mailbox());
  void* arguments[] = {const_cast<CgState*>(&state), &rows, &long_count, &partial, &result};
  cuda::check(
      cudaLaunchCooperativeKernel(reinterpret_cast<void*>(solve_kernel), blocks, kThreads, arguments));
  device.synchronize();
  return *result;
}

}  // namespace yasps

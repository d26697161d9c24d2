// The whole solve is one cooperative kernel: its scalars never visit the host.

#include <cooperative_groups.h>

#include "engine/device/parallel.h"
#include "engine/linear/cg_iteration.h"

namespace yasps {
namespace {

constexpr int kThreads = 1024;
constexpr int kWarps = kThreads / 32;
constexpr int kLanesPerRow = 4;
// Wider rows, as of an affine body that many vertices touch, get a thread block each.
constexpr int kLongRow = 192;

__device__ double sum_lanes(double value, int lanes) {
  for (int offset = lanes / 2; offset > 0; offset /= 2) value += __shfl_xor_sync(~0U, value, offset);
  return value;
}

// Every thread gets the result.
__device__ double sum_block(double value) {
  __shared__ double by_warp[kWarps];
  value = sum_lanes(value, 32);
  __syncthreads();
  if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return sum_lanes(by_warp[threadIdx.x % kWarps], kWarps);
}

struct GridTeam {
  const SystemMatrix& matrix;
  const Key* long_rows;
  int long_count;
  double* partial;  // two for each block, used in turn
  int turn = 0;

  __device__ double sum_grid(double value) {
    value = sum_block(value);
    if (gridDim.x == 1) return value;
    double* mine = partial + (turn ^= 1) * gridDim.x;
    if (threadIdx.x == 0) mine[blockIdx.x] = value;
    cooperative_groups::this_grid().sync();
    return sum_block(threadIdx.x < gridDim.x ? mine[threadIdx.x] : 0);
  }

  template <class Phase>
  __device__ double sum(const Phase& phase) {
    double total = 0;
    for (int row = blockIdx.x * kThreads + threadIdx.x; row < matrix.size; row += gridDim.x * kThreads)
      total += phase(row);
    return sum_grid(total);
  }

  __device__ double multiply(const DirectionPhase& phase) {
    constexpr int kRows = kThreads / kLanesPerRow;
    const int lane = threadIdx.x % kLanesPerRow;
    double total = 0;
    for (int first = blockIdx.x * kRows; first < matrix.size; first += gridDim.x * kRows) {
      const int row = first + threadIdx.x / kLanesPerRow;
      const bool mine = row < matrix.size && matrix.width(row) <= kLongRow;
      Vec3 product = mine ? matrix.times(row, phase.z, lane, kLanesPerRow) : Vec3{};
      for (int k = 0; k < 3; ++k) product[k] = sum_lanes(product[k], kLanesPerRow);
      if (mine && lane == 0) total += phase(row, product);
    }
    for (int entry = gridDim.x - 1 - blockIdx.x; entry < long_count; entry += gridDim.x) {
      const int row = static_cast<int>(long_rows[entry]);
      Vec3 product = matrix.times(row, phase.z, threadIdx.x, kThreads);
      for (int k = 0; k < 3; ++k) product[k] = sum_block(product[k]);
      if (threadIdx.x == 0) total += phase(row, product);
    }
    return sum_grid(total);
  }
};

__global__ void __launch_bounds__(kThreads)
    solve_kernel(const __grid_constant__ CgState state, const Key* long_rows, int long_count, double* partial,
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
  void* partial = gpu.scratch(2 * blocks * sizeof(double));
  auto* result = static_cast<LinearReport*>(gpu.mailbox());
  void* arguments[] = {const_cast<CgState*>(&state), &rows, &long_count, &partial, &result};
  cuda::check(
      cudaLaunchCooperativeKernel(reinterpret_cast<void*>(solve_kernel), blocks, kThreads, arguments));
  device.synchronize();
  return *result;
}

}  // namespace yasps

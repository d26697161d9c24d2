#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>

#include "engine/device/cuda/cuda_device.h"

namespace yasps {
namespace {

// One block scans this many sooner than the host could launch the two kernels of CUB's scan.
constexpr int kScanThreads = 1024;
constexpr int kPerThread = 8;

__global__ void __launch_bounds__(kScanThreads) small_scan_kernel(int* values, int count) {
  using Scan = cub::BlockScan<int, kScanThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  const int first = threadIdx.x * kPerThread;
  int own[kPerThread];
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) own[k] = first + k + 1 < count ? values[first + k] : 0;
  Scan(storage).ExclusiveSum(own, own);
#pragma unroll
  for (int k = 0; k < kPerThread; ++k) {
    if (first + k < count) values[first + k] = own[k];
  }
}

}  // namespace

void CudaDevice::exclusive_scan(int* values, int count) {
  if (count == 0) return;
  const auto visit = card_->visit();
  if (count <= kScanThreads * kPerThread) {
    small_scan_kernel<<<1, kScanThreads, 0, stream_>>>(values, count);
    return cuda::check(cudaGetLastError());
  }
  fill(values + count - 1, 0, sizeof(int));
  std::size_t bytes = 0;
  cuda::check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, values, values, count, stream_));
  cuda::check(cub::DeviceScan::ExclusiveSum(scratch(bytes), bytes, values, values, count, stream_));
}

}  // namespace yasps

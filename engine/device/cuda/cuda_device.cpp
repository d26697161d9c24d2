#include "engine/device/cuda/cuda_device.h"

#include <stdexcept>

#include "engine/base/portable.h"
#include "engine/base/text.h"

namespace yasps {

void cuda::check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(text("CUDA failed: ", cudaGetErrorString(status)));
}

std::string cuda_unavailable_reason() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver is loaded";
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return cudaGetErrorString(status);
  return count == 0 ? "no GPU was found" : "";
}

CudaDevice::CudaDevice(int threads) : Device(threads) {
  cuda::check(cudaGetDeviceProperties(&properties_, 0));
  cuda::check(cudaHostAlloc(&mailbox_, kMailboxBytes, cudaHostAllocMapped));
  cuda::check(cudaEventCreateWithFlags(&forked_, cudaEventDisableTiming));
  for (auto& [stream, done] : side_streams_) {
    cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cuda::check(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  }
}

CudaDevice::~CudaDevice() {
  for (auto& [stream, done] : side_streams_) {
    cudaStreamDestroy(stream);
    cudaEventDestroy(done);
  }
  cudaEventDestroy(forked_);
  cudaFreeHost(mailbox_);
}

// The last kernel stays on the default stream, which then waits for the others.
void CudaDevice::overlap(int count, const std::function<void(int)>& launch) {
  const int sides = std::min(count - 1, count_of(side_streams_));
  if (sides > 0) cuda::check(cudaEventRecord(forked_, nullptr));
  for (int k = 0; k < sides; ++k) {
    launch_stream_ = side_streams_[k].stream;
    cuda::check(cudaStreamWaitEvent(launch_stream_, forked_));
    launch(k);
    cuda::check(cudaEventRecord(side_streams_[k].done, launch_stream_));
  }
  launch_stream_ = nullptr;
  for (int k = std::max(sides, 0); k < count; ++k) launch(k);
  for (int k = 0; k < sides; ++k) cuda::check(cudaStreamWaitEvent(nullptr, side_streams_[k].done));
}

int* CudaDevice::fresh_counters() {
  if (counters_used_ == counters_.count()) {
    counters_.zero(4096);
    counters_used_ = 0;
  }
  return counters_.data() + std::exchange(counters_used_, counters_used_ + 4);
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) cuda::check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

void CudaDevice::fill(void* memory, int byte, std::size_t bytes) {
  if (bytes > 0) cuda::check(cudaMemsetAsync(memory, byte, bytes));
}

void CudaDevice::synchronize() { cuda::check(cudaStreamSynchronize(nullptr)); }

void* CudaDevice::allocate_memory(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    throw std::runtime_error(text("the GPU is out of memory (", bytes >> 20,
                                  " MiB more were needed); use a coarser mesh or --backend cpu"));
  }
  cuda::check(status);
  return memory;
}

void CudaDevice::release_memory(void* memory) noexcept { cudaFree(memory); }

std::unique_ptr<Device> open_cuda_device(int threads) { return std::make_unique<CudaDevice>(threads); }

}  // namespace yasps

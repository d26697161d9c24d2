#include "engine/device/cuda/cuda_device.h"

#include <stdexcept>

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
}

CudaDevice::~CudaDevice() { cudaFreeHost(mailbox_); }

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

#include "engine/device/cuda/cuda_device.h"

#include <stdexcept>

#include "engine/base/portable.h"
#include "engine/base/text.h"

namespace yasps {

namespace {

cudaDeviceProp first_card() {
  cudaDeviceProp card{};
  cuda::check(cudaGetDeviceProperties(&card, 0));
  return card;
}

int capability_of(const cudaDeviceProp& card) { return 10 * card.major + card.minor; }

}  // namespace

void cuda::check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(text("CUDA failed: ", cudaGetErrorString(status)));
}

std::string cuda_unavailable_reason() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver is loaded";
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return cudaGetErrorString(status);
  if (count == 0) return "no GPU was found";
  try {
    const cudaDeviceProp card = first_card();
    if (!cuda::has_kernels())
      return text("this build has no kernels for the ", card.name,
                  "; build with -DCMAKE_CUDA_ARCHITECTURES=", capability_of(card));
    if (card.cooperativeLaunch == 0) return text("the ", card.name, " cannot launch cooperative kernels");
    const Nvrtc compiler(capability_of(card));
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

CudaDevice::CudaDevice(int threads)
    : Device(threads), properties_(first_card()), nvrtc_(capability_of(properties_)) {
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

#include "engine/device/cuda/cuda_device.h"

#include <stdexcept>

#include "engine/base/portable.h"
#include "engine/base/text.h"

namespace yasps {

namespace {

// Gives a variable another value until the end of the scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  ~Scoped() { variable_ = old_; }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;

 private:
  T& variable_;
  T old_;
};

}  // namespace

cuda::Stream::Stream(const Card& card, unsigned flags, bool urgent) : card_(card) {
  const auto visit = card_.visit();
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  check(cudaStreamCreateWithPriority(&stream_, flags, urgent ? greatest : least));
  check(cudaEventCreateWithFlags(&mark_, cudaEventDisableTiming));
}

cuda::Stream::~Stream() {
  const auto visit = card_.visit();
  cudaEventDestroy(mark_);
  cudaStreamDestroy(stream_);
}

void cuda::Stream::mark() { check(cudaEventRecord(mark_, CurrentStream(card_, stream_))); }

void cuda::Stream::await(const Stream& other) {
  check(cudaStreamWaitEvent(CurrentStream(card_, stream_), other.mark_));
}

CudaDevice::CudaDevice(int threads, std::shared_ptr<const cuda::Card> card, const cudaDeviceProp& properties,
                       Nvrtc nvrtc)
    : Device(threads), card_(std::move(card)), properties_(properties), nvrtc_(std::move(nvrtc)) {}

LoadedKernel CudaDevice::load(const std::string& binary, const std::filesystem::path& /*scratch*/) {
  return generated_->load(binary);
}

void CudaDevice::overlap(int count, const std::function<void(int)>& launch) {
  if (count <= 1) return Device::overlap(count, launch);
  generated_->launch_together([&] { Device::overlap(count, launch); });
}

void CudaDevice::aside(const std::function<void()>& work) {
  main_.stream.mark();
  side_.stream.await(main_.stream);
  const Scoped lane(lane_, &side_);
  const Scoped stream(stream_, side_.stream.handle());
  work();
}

void CudaDevice::rejoin() {
  side_.stream.mark();
  main_.stream.await(side_.stream);
}

int* CudaDevice::fresh_counters() {
  if (lane_->counters_used == lane_->counters.count()) {
    lane_->counters.zero(4096);
    lane_->counters_used = 0;
  }
  return lane_->counters.data() + std::exchange(lane_->counters_used, lane_->counters_used + 4);
}

void CudaDevice::fill(void* memory, int byte, std::size_t bytes) {
  if (bytes > 0) cuda::check(cudaMemsetAsync(memory, byte, bytes, stream()));
}

void CudaDevice::synchronize() { cuda::check(cudaStreamSynchronize(stream())); }

std::size_t CudaDevice::free_bytes() {
  const auto visit = card_->visit();
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total));
  return free;
}

void* CudaDevice::allocate_memory(std::size_t bytes) {
  const auto visit = card_->visit();
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // or the next launch would report it again
    throw std::runtime_error(text("the GPU is out of memory (", bytes >> 20,
                                  " MiB more were needed); use a coarser mesh or --backend cpu"));
  }
  cuda::check(status);
  return memory;
}

// Kernels may still be using it, and CUDA does not promise to wait for them.
void CudaDevice::release_memory(void* memory) noexcept {
  const auto visit = card_->visit();
  cudaDeviceSynchronize();
  cudaFree(memory);
}

}  // namespace yasps

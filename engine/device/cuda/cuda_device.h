#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <memory>

#include "engine/device/buffer.h"
#include "engine/device/cuda/nvrtc.h"

namespace yasps {

namespace cuda {
// Throws unless `status` is success.
void check(cudaError_t status);
// Whether the fixed kernels were built for the card.
bool has_kernels();
}  // namespace cuda

// The first visible GPU, on the default stream.
class CudaDevice final : public Device {
 public:
  static constexpr std::size_t kMailboxBytes = std::size_t{128} << 10;

  explicit CudaDevice(int threads);
  ~CudaDevice() override;

  Backend backend() const override { return Backend::cuda; }
  std::string name() const override { return properties_.name; }
  int multiprocessors() const { return properties_.multiProcessorCount; }
  std::size_t most_shared_memory() const { return properties_.sharedMemPerBlockOptin; }

  void copy(void* to, const void* from, std::size_t bytes) override;
  void fill(void* memory, int byte, std::size_t bytes) override;
  void synchronize() override;
  void sort(Key* keys, int* values, int count, int bits) override;
  void exclusive_scan(int* values, int count) override;
  void overlap(int count, const std::function<void(int)>& launch) override;

  std::string compiler_identity() override { return nvrtc_.identity(); }
  std::string compile(const std::string& source, const std::filesystem::path& /*scratch*/) override {
    return nvrtc_.compile(source);
  }
  LoadedKernel load(const std::string& binary, const std::filesystem::path& scratch) override;

  // Host memory that kernels write small results to, which saves a copy.
  void* mailbox() { return mailbox_; }
  // Device memory for one algorithm at a time.
  void* scratch(std::size_t bytes) { return scratch_.resize(bytes); }

  // Four zeros in device memory, for the kernels that are launched next. Many are cleared at once.
  int* fresh_counters();

 private:
  void* allocate_memory(std::size_t bytes) override;
  void release_memory(void* memory) noexcept override;

  cudaDeviceProp properties_;
  Nvrtc nvrtc_;

  struct SideStream {
    cudaStream_t stream;
    cudaEvent_t done;
  };

  void* mailbox_ = nullptr;
  std::array<SideStream, 7> side_streams_{};
  cudaEvent_t forked_ = nullptr;
  cudaStream_t launch_stream_ = nullptr;
  Buffer<int> counters_{*this};
  int counters_used_ = 0;
  Buffer<std::byte> scratch_{*this};
};

std::unique_ptr<Device> open_cuda_device(int threads);

}  // namespace yasps

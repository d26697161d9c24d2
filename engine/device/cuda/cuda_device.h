#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "engine/device/buffer.h"
#include "engine/device/cuda/card.h"
#include "engine/device/cuda/generated_kernels.h"
#include "engine/device/cuda/mailbox.h"
#include "engine/device/cuda/nvrtc.h"

namespace yasps {

namespace cuda {
// Whether the fixed kernels were built for the card.
bool has_kernels(const Card& card);

class Stream {
 public:
  Stream(const Card& card, unsigned flags, bool urgent);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  cudaStream_t handle() const { return stream_; }
  // Marks the end of its work so far.
  void mark();
  // Its later work waits for the other's last mark.
  void await(const Stream& other);

 private:
  const Card& card_;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t mark_ = nullptr;
};
}  // namespace cuda

// One GPU. Its work is in order with that of CUDA's default stream.
class CudaDevice final : public Device {
 public:
  CudaDevice(int threads, std::shared_ptr<const cuda::Card> card, const cudaDeviceProp& properties,
             Nvrtc nvrtc);

  Backend backend() const override { return Backend::cuda; }
  std::string name() const override { return properties_.name; }
  int multiprocessors() const { return properties_.multiProcessorCount; }
  std::size_t most_shared_memory() const { return properties_.sharedMemPerBlockOptin; }

  void copy(void* to, const void* from, std::size_t bytes) override;
  void fill(void* memory, int byte, std::size_t bytes) override;
  void synchronize() override;
  std::size_t free_bytes() override;
  void sort(Key* keys, int* values, int count, int bits) override;
  void exclusive_scan(int* values, int count) override;
  void overlap(int count, const std::function<void(int)>& launch) override;
  void aside(const std::function<void()>& work) override;
  void rejoin() override;

  std::string compiler_identity() override { return nvrtc_.identity(); }
  std::string compile(const std::string& source, const std::filesystem::path& /*scratch*/) override {
    return Nvrtc::Compilation(nvrtc_, source).await_binary();
  }
  LoadedKernel load(const std::string& binary, const std::filesystem::path& scratch) override;

  // For the kernels that are launched next. Call it among a launch's arguments, and keep no cudaStream_t.
  cuda::CurrentStream stream() const { return {*card_, stream_}; }
  // Any other call to CUDA needs a visit to this.
  const cuda::Card& card() const { return *card_; }
  template <class T>
  cuda::Mail<T> open_mail() {
    return mailbox_.open<T>();
  }
  template <class T>
  const T* await(const cuda::Mail<T>& mail, int slots = 1) const {
    return mailbox_.await(mail, slots, stream_);
  }
  // Device memory for one algorithm at a time.
  void* scratch(std::size_t bytes) { return lane_->scratch.resize(bytes); }
  // Exchanges that memory with `other`, for work that lasts while other algorithms run.
  void swap_scratch(Buffer<std::byte>& other) { lane_->scratch.swap(other); }

  // Four zeros in device memory, for the kernels that are launched next. Many are cleared at once.
  int* fresh_counters();

 private:
  void* allocate_memory(std::size_t bytes) override;
  void release_memory(void* memory) noexcept override;

  std::shared_ptr<const cuda::Card> card_;
  cudaDeviceProp properties_;
  Nvrtc nvrtc_;

  // Work that is done in order, and the memory that it may reuse for that reason.
  struct Lane {
    Lane(CudaDevice& device, unsigned flags, bool urgent)
        : stream(device.card(), flags, urgent), counters(device), scratch(device) {}

    cuda::Stream stream;
    Buffer<int> counters;
    int counters_used = 0;
    Buffer<std::byte> scratch;
  };

  // The host waits on the main lane, so its kernels go first.
  Lane main_{*this, cudaStreamDefault, true};
  Lane side_{*this, cudaStreamNonBlocking, false};

  Lane* lane_ = &main_;
  cudaStream_t stream_ = main_.stream.handle();
  cuda::Mailbox mailbox_{*card_};
  std::shared_ptr<cuda::GeneratedKernels> generated_ =
      std::make_shared<cuda::GeneratedKernels>(card_, stream_);
};

}  // namespace yasps

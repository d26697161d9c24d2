#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "engine/base/shared_library.h"

namespace yasps::cuda {

// Throw unless `status` is success.
void check(cudaError_t status);
void check_driver(CUresult status);

// One GPU's primary context. CUDA acts on whichever context is current on the calling thread, and that choice
// is the host program's. So every call to CUDA is made during a Visit.
class Card {
 public:
  // Makes the card current on this thread, and at the end of the scope whatever was current before.
  class [[nodiscard]] Visit {
   public:
    explicit Visit(const Card& card) noexcept;
    ~Visit();
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

   private:
    const Card& card_;
    CUcontext before_ = nullptr;
  };

  explicit Card(int index);
  ~Card();
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;

  Visit visit() const noexcept { return Visit(*this); }
  // It is opened at run time, so that the program starts on machines that have none.
  const SharedLibrary& driver() const { return driver_; }

 private:
  SharedLibrary driver_{"libcuda.so.1"};
  decltype(cuCtxGetCurrent)* get_current_ = driver_.find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxPushCurrent)* push_ = driver_.find<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(cuCtxPopCurrent)* pop_ = driver_.find<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
  decltype(cuDevicePrimaryCtxRelease)* release_ =
      driver_.find<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease_v2");
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

// A stream whose card is current for as long as this lives. As a temporary among a launch's arguments, it
// lasts until the launch has been made.
class CurrentStream {
 public:
  CurrentStream(const Card& card, cudaStream_t stream) : visit_(card), stream_(stream) {}
  operator cudaStream_t() const { return stream_; }

 private:
  Card::Visit visit_;
  cudaStream_t stream_;
};

}  // namespace yasps::cuda

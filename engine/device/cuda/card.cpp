#include "engine/device/cuda/card.h"

#include <stdexcept>

#include "engine/base/text.h"

namespace yasps::cuda {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(text("CUDA failed: ", cudaGetErrorString(status)));
}

// The runtime's codes are the driver's.
void check_driver(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  throw std::runtime_error(text("the CUDA driver failed with code ", status, ": ",
                                cudaGetErrorString(static_cast<cudaError_t>(status))));
}

// cudaSetDevice would not do here: going back to a card that the host has not used makes a context there,
// which takes hundreds of megabytes.
Card::Card(int index) {
  check(cudaInitDevice(index, 0, 0));
  check_driver(driver_.find<decltype(cuDeviceGet)>("cuDeviceGet")(&device_, index));
  check_driver(
      driver_.find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context_, device_));
}

Card::~Card() { release_(device_); }

// If these fail, so does the call that is made during the visit.
Card::Visit::Visit(const Card& card) noexcept : card_(card) {
  card_.get_current_(&before_);
  if (before_ != card_.context_) card_.push_(card_.context_);
}

Card::Visit::~Visit() {
  CUcontext ours = nullptr;
  if (before_ != card_.context_) card_.pop_(&ours);
}

}  // namespace yasps::cuda

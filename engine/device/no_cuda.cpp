#include <stdexcept>

#include "engine/device/cuda/open_cuda.h"

namespace yasps {

// YASPS_WHY_NO_CUDA is what CMake found.
std::vector<std::string> cuda_card_names() { throw std::runtime_error(YASPS_WHY_NO_CUDA); }

std::unique_ptr<Device> open_cuda_device(int /*threads*/, int /*index*/) {
  throw std::runtime_error(YASPS_WHY_NO_CUDA);
}

}  // namespace yasps

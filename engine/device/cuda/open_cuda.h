#pragma once

// What needs none of CUDA's headers. Both throw std::runtime_error, saying why CUDA cannot be used.

#include <memory>
#include <string>
#include <vector>

#include "engine/device/device.h"

namespace yasps {

// In CUDA's order, and never empty.
std::vector<std::string> cuda_card_names();
std::unique_ptr<Device> open_cuda_device(int threads, int index);

}  // namespace yasps

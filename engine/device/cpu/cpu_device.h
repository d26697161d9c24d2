#pragma once

#include <memory>

#include "engine/device/device.h"

namespace yasps {

std::unique_ptr<Device> open_cpu_device(int threads);

}  // namespace yasps

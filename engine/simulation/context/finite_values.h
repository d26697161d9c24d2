#pragma once

#include "engine/device/device.h"

namespace yasps {

// For an array in the device's memory.
bool are_all_finite(Device& device, const double* values, int count);

}  // namespace yasps

#pragma once

#include "engine/device/device.h"

namespace yasps {

// Of numbers in the device's memory. It is `count` if all are finite.
int first_not_finite(Device& device, const double* values, int count);

// Of numbers that are not negative; zero if there are none.
double greatest(Device& device, const double* values, int count);

}  // namespace yasps

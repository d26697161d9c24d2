#include "engine/device/array_scans.h"

#include "engine/device/parallel.h"

namespace yasps {

int first_not_finite(Device& device, const double* values, int count) {
  return reduce(device, count, count, Least{},
                [=] YASPS_HD(int i) { return is_finite(values[i]) ? count : i; });
}

double greatest(Device& device, const double* values, int count) {
  return reduce(device, count, 0.0, Greatest{}, [=] YASPS_HD(int i) { return values[i]; });
}

}  // namespace yasps

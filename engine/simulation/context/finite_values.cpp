#include "engine/simulation/context/finite_values.h"

#include "engine/device/parallel.h"

namespace yasps {

bool are_all_finite(Device& device, const double* values, int count) {
  return reduce(device, count, 1, Least{}, [=] YASPS_HD(int i) { return is_finite(values[i]) ? 1 : 0; }) == 1;
}

}  // namespace yasps

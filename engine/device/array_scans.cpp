#include "engine/device/array_scans.h"

#include "engine/base/vec3.h"
#include "engine/device/parallel.h"

namespace yasps {

template <class T>
int first_not_finite(Device& device, const T* values, int count) {
  return reduce(device, count, count, Least{},
                [=] YASPS_HD(int i) { return is_finite(values[i]) ? count : i; });
}
template int first_not_finite(Device&, const double*, int);
template int first_not_finite(Device&, const Vec3*, int);
template int first_not_finite(Device&, const Mat3*, int);

double greatest(Device& device, const double* values, int count) {
  return reduce(device, count, 0.0, Greatest{}, [=] YASPS_HD(int i) { return values[i]; });
}

}  // namespace yasps

#pragma once

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// The place of a point along a Z-order curve through the cube around `bounds`, in 3 * levels bits.
YASPS_HD inline std::uint64_t morton_code(Vec3 point, const Bounds& bounds, int levels) {
  const double side = max_abs(bounds.size());
  const auto cells = static_cast<double>(std::uint64_t{1} << levels);
  std::uint64_t code = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double place = side > 0 ? (point[axis] - bounds.low[axis]) / side * cells : 0;
    const auto cell = static_cast<std::uint64_t>(place > 0 ? lesser(place, cells - 1) : 0);
    for (int bit = 0; bit < levels; ++bit) code |= (cell >> bit & 1) << (3 * bit + axis);
  }
  return code;
}

}  // namespace yasps

#pragma once

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// An axis-aligned box in single precision, rounded outward.
struct Box {
  float low[3];
  float high[3];

  YASPS_HD static Box around(Vec3 a, Vec3 b, double radius) {
    // Several units in the last place of a float, more than the conversion can take back.
    const double padding = radius + 4e-7 * (greater(max_abs(a), max_abs(b)) + radius) + 1e-36;
    Box box{};
    for (int k = 0; k < 3; ++k) {
      box.low[k] = static_cast<float>(lesser(a[k], b[k]) - padding);
      box.high[k] = static_cast<float>(greater(a[k], b[k]) + padding);
    }
    return box;
  }

  YASPS_HD Box operator+(const Box& other) const {
    Box box{};
    for (int k = 0; k < 3; ++k) {
      box.low[k] = lesser(low[k], other.low[k]);
      box.high[k] = greater(high[k], other.high[k]);
    }
    return box;
  }

  // With no branches, which could not be predicted.
  YASPS_HD bool overlaps(const Box& other) const {
    int apart = 0;
    for (int k = 0; k < 3; ++k)
      apart |= static_cast<int>(low[k] > other.high[k]) | static_cast<int>(high[k] < other.low[k]);
    return apart == 0;
  }
};

// A swept box twice over: in the world, and in a frame that moves with its body's mean displacement. Whether
// a body touches itself does not depend on the frame, and in the second a falling body's boxes stay small.
struct SweptBox {
  Box world;
  Box relative;

  YASPS_HD SweptBox operator+(const SweptBox& other) const {
    return {world + other.world, relative + other.relative};
  }
};

}  // namespace yasps

#pragma once

#include "engine/base/vec3.h"

namespace yasps {

struct Keyframe {
  double time = 0;
  Vec3 translation;
  Vec3 axis{0, 1, 0};
  double radians = 0;
};

}  // namespace yasps

#pragma once

// The loops behind the time integrator's first guess.

#include "engine/base/vec3.h"
#include "engine/device/buffer.h"

namespace yasps {

struct FreeFall {
  const int* instance_of;
  const std::uint8_t* falling;
  const double* supported;  // may be null
  int stride;
};

struct MassCarriers {
  const int* slots;
  const double* masses;
  const int* starts;
};

// The guess is the predicted position, less the `drop` that gravity adds to it unless the body is in free
// fall.
void guess_points(Device& device, int count, const Vec3* predicted, Vec3 drop, FreeFall fall, Vec3* guess);
// An instance is falling if its centre of mass ended within `tolerance` of where inertia and gravity put it.
void find_falling(MassCarriers carriers, const Vec3* positions, const Vec3* predicted, double tolerance,
                  Buffer<std::uint8_t>& falling);

}  // namespace yasps

#pragma once

// The loops behind the time integrator's first guess.

#include "engine/simulation/bodies/history.h"

namespace yasps {

// Where inertia and gravity alone would take the points.
struct Prediction {
  const Vec3* positions;
  const History::Turn* turns;  // may be null
  const int* instance_of;
  const StepWeights* weights;  // by instance; null under implicit Euler
  ClockView clocks;
  const Vec3* gravity;  // by instance

  // What gravity adds to it.
  YASPS_HD Vec3 drop(int instance) const {
    const double step = weights != nullptr ? weights[instance].step : clocks.clocks[instance].step;
    return step * step * gravity[instance];
  }
};

struct FreeFall {
  const std::uint8_t* falling;
  const double* supported;  // may be null
  int stride;
};

struct MassCarriers {
  const int* slots;
  const double* masses;
  const int* starts;
};

// The guess is the predicted position, less the drop unless the body is in free fall. A point of a body that
// spins stays on its circle.
void guess_points(Device& device, int count, const Prediction& predicted, FreeFall fall, Vec3* guess);

// For the steps that are kept. An instance is falling if its centre of mass ended within a tenth of the drop
// from its predicted place.
void find_falling(MassCarriers carriers, const Vec3* positions, const Prediction& predicted,
                  Buffer<std::uint8_t>& falling);

}  // namespace yasps

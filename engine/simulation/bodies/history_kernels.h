#pragma once

// The loops behind History.

#include "engine/simulation/bodies/history.h"

namespace yasps {

// Gives each point the weights of its instance, or those of implicit Euler unless that is `stepping` (which
// may be null). `by_instance` is for its own use.
void spread_weights(const Buffer<int>& instance_of, const SchemeView& view, const std::uint8_t* stepping,
                    Buffer<StepWeights>& by_instance, StepWeights* weights);

// For the instances whose step was kept.
void shift_past_steps(const ClockView& clocks, Buffer<PastSteps>& past);

struct SpinSources {
  const BulkMotion* motions;
  const std::uint8_t* may_spin;
  const Vec3* positions;
  const std::uint8_t* stepping;
  const StepWeights* weights;  // of each instance
};

void write_turns(const Buffer<int>& instance_of, const SchemeView& view, SpinSources sources,
                 History::Turn* turns);

}  // namespace yasps

#pragma once

// The loops behind History.

#include "engine/simulation/bodies/history.h"

namespace yasps {

// Gives each point the weights of its instance.
void spread_weights(const Buffer<int>& instance_of, const SchemeView& view, StepWeights* weights);

struct SpinSources {
  const BulkMotion* motions;
  const std::uint8_t* may_spin;
  const Vec3* positions;
};

void write_turns(const Buffer<int>& instance_of, const SchemeView& view, SpinSources sources,
                 History::Turn* turns);

}  // namespace yasps

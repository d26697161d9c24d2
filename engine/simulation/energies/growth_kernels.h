#pragma once

// The loops behind the parameters that grow; see BodyEnergies.

#include <span>

#include "engine/simulation/context/clocks.h"
#include "engine/simulation/state/world_rows.h"

namespace yasps {

// Of one parameter: what each element's is to be multiplied by.
struct GrowthArrays {
  int count;
  const double* ratios;
  Owners owners;
};

// Leaves only the clocks that have a ratio above 1 `solving`, and returns whether there are any. `flags` is
// for its own use.
bool choose_growing(Device& device, std::span<const GrowthArrays> growths, const ClockView& clocks,
                    Buffer<std::uint8_t>& flags);
// See tuning::kStiffnessGrade for `is_graded`.
void grow(Device& device, const GrowthArrays& growth, const ClockView& clocks, bool is_graded,
          double* factors);

}  // namespace yasps

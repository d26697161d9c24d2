#include "engine/simulation/energies/growth_kernels.h"

#include "engine/device/parallel.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {

bool choose_growing(Device& device, std::span<const GrowthArrays> growths, const ClockView& clocks,
                    Buffer<std::uint8_t>& flags) {
  std::uint8_t* grows = flags.zero(clocks.groups.parts);
  for (const GrowthArrays& growth : growths) {
    for_each(device, growth.count, [=] YASPS_HD(int i) {
      const int root = clocks.groups.root_of[growth.owners(i)];
      if (growth.ratios[i] > 1 && !clocks.attempts[root].defers_growth) set_flag(grows + root);
    });
  }
  return 1 == reduce(device, clocks.groups.parts, 0, Greatest{}, [=] YASPS_HD(int i) {
           clocks.solving[i] = clocks.solving[i] != 0 && grows[clocks.groups.root_of[i]] != 0 ? 1 : 0;
           // Whatever strain there is now stores more energy, which a short step would turn into speed.
           if (clocks.solving[i] != 0) set_flag(&clocks.attempt_of(i).has_stiffened);
           return int{clocks.solving[i]};
         });
}

void grow(Device& device, const GrowthArrays& growth, const ClockView& clocks, bool is_graded,
          double* factors) {
  for_each(device, growth.count, [=] YASPS_HD(int i) {
    if (clocks.solving[growth.owners(i)] != 0)
      factors[i] *= is_graded ? tuning::graded(growth.ratios[i]) : growth.ratios[i];
  });
}

}  // namespace yasps

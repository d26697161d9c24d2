#include "engine/simulation/time/guess_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

struct Weighted {
  Vec3 sum;
  double weight = 0;

  YASPS_HD Weighted operator+(const Weighted& other) const {
    return {sum + other.sum, weight + other.weight};
  }
};

}  // namespace

void guess_points(Device& device, int count, const Prediction& predicted, FreeFall fall, Vec3* guess) {
  for_each(device, count, [=] YASPS_HD(int i) {
    const int instance = predicted.instance_of[i];
    const bool supported = fall.supported != nullptr && fall.supported[instance * fall.stride] > 0;
    Vec3 point = predicted.positions[i];
    if (fall.falling[instance] == 0 || supported) point -= predicted.drop(instance);
    guess[i] = predicted.turns == nullptr ? point : point + predicted.turns[i].centripetal;
  });
}

void find_falling(MassCarriers carriers, const Vec3* positions, const Prediction& predicted,
                  Buffer<std::uint8_t>& falling) {
  std::uint8_t* flags = falling.data();
  sum_segments<Weighted>(
      falling.device(), falling.count(), Offsets{carriers.starts},
      [=] YASPS_HD(int /*s*/, int begin, int end, int stride) {
        Weighted total;
        for (int k = begin; k < end; k += stride) {
          total = total + Weighted{carriers.masses[k] * (positions[carriers.slots[k]] -
                                                         predicted.positions[carriers.slots[k]]),
                                   carriers.masses[k]};
        }
        return total;
      },
      [=] YASPS_HD(int s, const Weighted& total) {
        if (predicted.clocks.kept[s] != 0)
          flags[s] = norm(total.sum) <= 0.1 * norm(predicted.drop(s)) * total.weight ? 1 : 0;
      });
}

}  // namespace yasps

#include "engine/simulation/constraints/tie_kernels.h"

#include "engine/device/islands.h"
#include "engine/device/parallel.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {
namespace {

YASPS_HD TieSpring spring_of(const TieArrays& ties, int i) {
  const TieSettings settings = ties.settings[i];
  const double stiffness = settings.stiffness * (settings.tolerance > 0 ? ties.hardness[i] : 1);
  return {settings.goal - ties.multipliers[i] / stiffness,
          stiffness,
          settings.least,
          settings.most,
          0,
          ties.values[i]};
}

// The value has gone from where the spring was braked to `now`, and a whole step would have taken it to
// `end`.
YASPS_HD double brake_for(const TieSpring& spring, double now, double end) {
  const double force = spring.force(now);
  if (force > spring.least && force < spring.most) return 0;
  const double start = spring.braked_at;
  const double to_band = spring.goal + force / spring.stiffness - now;
  const double range = spring.most - spring.least;
  double change = 0;  // of the force, that is still to come
  if (spring.force(start) != force) {
    // It has left the band, or has jumped across it.
    if (spring.force(start) == spring.least || spring.force(start) == spring.most) change = range / 2;
  } else if ((end - start) * to_band > 0) {
    change = greater(spring.brake * std::fabs(end - start),
                     lesser(std::fabs(spring.force(end) - force), range / 2));
  }
  change = lesser(change, range);
  return change > 0 ? change / (std::fabs(to_band) + change / spring.stiffness) : 0;
}

}  // namespace

void renew_multipliers(Device& device, const TieArrays& ties, const std::uint8_t* chosen) {
  for_each(device, ties.count, [=] YASPS_HD(int i) {
    if (chosen[ties.parts[i / ties.width].first] == 0 || !ties.work[i].is_hard) return;
    ties.multipliers[i] = ties.springs[i].force(ties.values[i]);
    ties.springs[i].goal = spring_of(ties, i).goal;
  });
}

void start_ties(Device& device, const TieArrays& ties, const std::uint8_t* chosen) {
  for_each(device, ties.count, [=] YASPS_HD(int i) {
    if (chosen[ties.parts[i / ties.width].first] == 0) return;
    const TieSettings settings = ties.settings[i];
    const bool is_hard = settings.tolerance > 0;
    ties.multipliers[i] = is_hard ? lesser(greater(ties.multipliers[i], settings.least), settings.most) : 0;
    ties.springs[i] = spring_of(ties, i);
    ties.work[i] = {0, 0, is_hard};
  });
}

void refresh_ties(Device& device, const TieArrays& ties, const std::uint8_t* chosen) {
  for_each(device, ties.count, [=] YASPS_HD(int i) {
    if (chosen[ties.parts[i / ties.width].first] != 0) ties.springs[i] = spring_of(ties, i);
  });
}

void follow_ties(Device& device, const TieArrays& ties, const TieMove& move) {
  for_each(device, ties.count, [=] YASPS_HD(int i) {
    const TiedParts parts = ties.parts[i / ties.width];
    if (move.awake[parts.first] == 0) return;
    const TieSettings settings = ties.settings[i];
    TieSpring& spring = ties.springs[i];
    const double value = ties.values[i];
    const double force = spring.force(value);
    if (settings.tolerance > 0) {
      ties.work[i].excess = std::fabs(force - ties.multipliers[i]) / spring.stiffness / settings.tolerance;
      atomic_raise(&move.readings[parts.first].excess, ties.work[i].excess);
    }
    for (int side = 0; side < 2; ++side) {
      TieReading& reading = move.readings[side == 0 ? parts.first : parts.second];
      const double load = std::fabs(force) / settings.lever;
      atomic_raise(&reading.load, load);
      if (settings.tolerance == 0) continue;
      atomic_raise(settings.least == 0 || settings.most == 0 ? &reading.stop_load : &reading.hard_load, load);
    }
    const double length = move.step_lengths == nullptr ? 0 : move.step_lengths[parts.first];
    if (length > 0)
      spring.brake = brake_for(spring, value, spring.braked_at + (value - spring.braked_at) / length);
    spring.braked_at = value;
  });
}

void tighten_ties(Device& device, const TieArrays& ties, const double* growth) {
  for_each(device, ties.count, [=] YASPS_HD(int i) {
    const double factor = growth[ties.parts[i / ties.width].first];
    if (factor == 0 || !ties.work[i].is_hard) return;
    ties.multipliers[i] = ties.springs[i].force(ties.values[i]);
    ties.hardness[i] = lesser(factor * ties.hardness[i], tuning::kMostTieHardening);
    const double brake = ties.springs[i].brake;
    ties.springs[i] = spring_of(ties, i);
    ties.springs[i].brake = brake;
    ++ties.work[i].rounds;
  });
}

void settle_ties(Device& device, const TieArrays& ties, const std::uint8_t* chosen) {
  for_each(device, ties.count, [=] YASPS_HD(int i) {
    if (chosen[ties.parts[i / ties.width].first] == 0) return;
    if (ties.work[i].is_hard) ties.multipliers[i] = ties.springs[i].force(ties.values[i]);
    if (ties.work[i].rounds <= 1) ties.hardness[i] = greater(1.0, ties.hardness[i] / 2);
  });
}

}  // namespace yasps

#include "engine/simulation/time/script_legs.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

using Leg = ScriptLegs::Leg;

// Of the step. A script that needs a shorter one jumps, and has no path.
constexpr double kShortestLeg = 1.0 / 64;

void start_legs(Device& device, const ClockView& clocks, bool is_first, Leg* legs) {
  for_each(device, clocks.groups.parts, [=] YASPS_HD(int i) {
    const bool goes_on = clocks.is_stepping(i) && clocks.attempt_of(i).has_failed == 0;
    const double remaining =
        !goes_on ? 0 : (is_first ? clocks.clocks[i].step : legs[i].remaining - legs[i].length);
    legs[i] = {remaining, remaining, remaining == 0};
  });
}

void spread_legs(Device& device, const ClockView& clocks, const Leg* legs, Clock* spans) {
  for_each(device, clocks.groups.parts, [=] YASPS_HD(int i) {
    const Leg leg = legs[clocks.groups.root_of[i]];
    spans[i] = {clocks.clocks[i].time - (leg.remaining - leg.length), leg.length};
    clocks.solving[i] = leg.remaining > 0 ? 1 : 0;
  });
}

ScriptLegs::Tally shorten_legs(Device& device, const ClockView& clocks, const double* deviations, Leg* legs) {
  return reduce(device, clocks.groups.count, ScriptLegs::Tally{}, Plus{}, [=] YASPS_HD(int k) {
    const int root = clocks.groups.root(k);
    Leg& leg = legs[root];
    leg.is_chosen = leg.is_chosen || !(is_finite(deviations[root]) && deviations[root] > 1);
    if (!leg.is_chosen) leg.length /= 2;
    if (!leg.is_chosen && leg.length < kShortestLeg * clocks.clocks[root].step)
      leg = {leg.remaining, leg.remaining, true};
    return ScriptLegs::Tally{leg.is_chosen ? 0 : 1, leg.length < leg.remaining ? 1 : 0};
  });
}

}  // namespace

ScriptLegs::ScriptLegs(const StepProblem& problem)
    : problem_(problem),
      legs_(problem.context->device(), problem.bodies->instances().size()),
      deviations_(legs_.device()),
      spans_(legs_.device(), legs_.size()) {}

ScriptLegs::Tally ScriptLegs::aim_at_next(bool is_first) {
  Device& device = legs_.device();
  Clocks& clocks = problem_.context->clocks();
  Pins& pins = problem_.constraints->pins();
  start_legs(device, clocks.view(), is_first, legs_.data());
  Tally tally{1};
  while (tally.choosing > 0) {
    spread_legs(device, clocks.view(), legs_.data(), spans_.data());
    pins.raise_deviations(spans_.data(), Pins::Measure::in_space, deviations_.zero(legs_.size()));
    tally = shorten_legs(device, clocks.view(), deviations_.data(), legs_.data());
  }
  spread_legs(device, clocks.view(), legs_.data(), spans_.data());
  clocks.look_at(spans_.data(), 1);
  pins.aim();
  return tally;
}

void ScriptLegs::finish() {
  const ClockView clocks = problem_.context->clocks().view();
  start_legs(legs_.device(), clocks, true, legs_.data());
  spread_legs(legs_.device(), clocks, legs_.data(), spans_.data());
}

}  // namespace yasps

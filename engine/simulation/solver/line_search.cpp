// Each island's line search is a small state machine on the device (Search). The host moves all bodies to
// their present trials, evaluates the energy, and lets every island judge its own trial, until none is still
// searching.

#include "engine/simulation/solver/line_search.h"

#include "engine/minimizer/island_sums.h"
#include "engine/simulation/solver/timed_stage.h"

namespace yasps {
namespace {

using Stage = Search::Stage;

// The first guess of a time step is dropped if it does not lower the energy at half its length.
constexpr int kGuessTrials = 2;
constexpr int kSlowSolve = 8;  // iterations

// After `most_trials`, the search gives up, with a step of zero.
YASPS_HD void halve(Search& search, int most_trials) {
  search.time = ++search.trials < most_trials ? search.time / 2 : 0;
  search.stage = Stage::trying;
}

// Follows a trial that failed because of turning. A leap costs several iterations, so it is made only if it
// goes at least four times as far as that trial. It turns no edge by more than kLeapTurn.
YASPS_HD void leap_or_halve(IslandState& island) {
  Search& search = island.search;
  Progress& progress = island.progress;
  const Step& step = island.step;
  const double scale = progress.leap_scale * (step.energy.value < progress.energy_before_leap ? 1 : 0.25);
  const double longest = island.plan.forces_leap ? step.bound : lesser(step.bound, step.whole_time());
  const double time =
      scale * (step.turn * longest > tuning::kLeapTurn ? tuning::kLeapTurn / step.turn : longest);
  const bool leaps = time >= 4 * search.time && !search.has_leapt;
  halve(search, tuning::kMostHalvings);
  if (!leaps) return;
  progress.leap_scale = scale;
  progress.energy_before_leap = step.energy.value;
  search = {Stage::leaping, true, false, search.trials, time, search.time};
}

// Accepts the trial whose energy this is, or chooses the next one.
YASPS_HD void judge_trial(IslandState& island, const EnergyTotal& energy, bool is_guess) {
  Search& search = island.search;
  const Step& step = island.step;
  search.energy = energy.value;
  const bool is_leap = search.stage == Stage::leaping;
  search.stage = Stage::done;
  if (search.time == 0 || (is_leap && is_finite(energy.value))) return;
  // A leap that makes the energy infinite, as by inverting an element, is taken back.
  if (is_leap) {
    search.time = search.fallback;
    search.stage = Stage::trying;
    return;
  }
  const int most_trials = is_guess ? kGuessTrials : tuning::kMostHalvings;
  if (!is_finite(energy.value)) return halve(search, most_trials);
  const double change = energy.value - step.energy.value;
  // `rise` is the change of energy beyond what held values and round-off account for. `surplus` is the height
  // of the energy above its tangent. If halving the step has divided that by nearly 16, the cause is turning.
  const double rise = change - search.time * step.allowance - tuning::kEnergyRoundOff * energy.magnitude;
  const double surplus = change + search.time * step.slope;
  const bool is_quartic = search.trials > 0 && search.surplus > tuning::kQuarticRatio * greater(surplus, 0.0);
  search.is_cramped = is_quartic;
  if (rise <= 0) return;
  if (is_guess) return halve(search, most_trials);
  // A stiff body's round-off can hide a light body's change, which the slope still shows. But the noise must
  // explain both the rise and the least fall that judge_slopes would take for granted.
  if (rise + search.time * greater(step.slope, 0.0) / 4 <= step.energy_noise) {
    // A small step is usually the last, and is not worth a gradient. But one that overshoots a joint's limit
    // would be taken for a tie that is too soft, and a slow solve may be going back and forth.
    const bool matters =
        !step.is_small() || island.traits.is_linked || island.progress.iterations >= kSlowSolve;
    if (matters && !island.travels()) search.stage = Stage::needs_slope;
    return;
  }
  search.surplus = surplus;
  if (!is_quartic || search.trials < 2) return halve(search, most_trials);
  if (step.turn >= 0) return leap_or_halve(island);
  search.stage = Stage::needs_turn;
}

// The first trial goes as far as the bound allows. But a step that is short enough to be the last is not
// lengthened beyond Newton's own, unless a far longer one is planned.
void start_searches(Device& device, const IslandView& islands) {
  for_each(device, islands.count, [=] YASPS_HD(int k) {
    IslandState& island = islands.states[islands.root(k)];
    const Step& step = island.step;
    const bool is_plain =
        step.is_small() && !step.is_merged && island.plan.stretch <= tuning::kLongestStretch;
    island.search = {};
    if (islands.awake[islands.root(k)] == 0) return;
    island.search.stage = Stage::trying;
    island.search.time = is_plain ? lesser(step.bound, step.whole_time()) : step.bound;
  });
}

void spread_lengths(Device& device, const IslandView& islands) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    islands.step_lengths[p] = islands.path_lengths[p] * islands.state_of(p).search.time;
  });
}

void judge_trials(Device& device, const IslandView& islands, const PartEnergies& energies, bool is_guess) {
  sum_islands<EnergyTotal>(
      device, islands, [=] YASPS_HD(int p) { return energies.of(p); },
      [=] YASPS_HD(int root, const EnergyTotal& energy) {
        if (islands.states[root].search.stage != Stage::done)
          judge_trial(islands.states[root], energy, is_guess);
      });
}

void judge_turns(Device& device, const IslandView& islands) {
  for_each(device, islands.count, [=] YASPS_HD(int k) {
    IslandState& island = islands.states[islands.root(k)];
    if (island.search.stage == Stage::needs_turn) leap_or_halve(island);
  });
}

// Judges a trial by the slopes at both ends of the step. By the trapezoid rule, the energy falls by the step
// length times their mean, and unlike a difference of energies that has no large terms to cancel (Hager and
// Zhang 2005). The trial is accepted unless the energy is rising at its end by more than half as fast as it
// fell at the start.
void judge_slopes(const IslandView& islands, const NodeVectors& nodes, Buffer<double>& sums) {
  const double* by_run =
      sum_runs(nodes.runs, islands.awake, sums, [=] YASPS_HD(const PartRuns::Run& /*run*/, int node) {
        return dot(nodes.gradient[node], nodes.step[node]);
      });
  sum_islands<double>(
      sums.device(), islands,
      [=] YASPS_HD(int p) { return islands.path_lengths[p] * nodes.runs.total(by_run, p); },
      [=] YASPS_HD(int root, double slope) {
        IslandState& island = islands.states[root];
        if (island.search.stage != Stage::needs_slope) return;
        island.search.stage = Stage::done;
        // Where the slope is not all noise, allowing for that would let a solve go back and forth for ever.
        const Step& step = island.step;
        if (!(slope > -0.5 * step.slope - (step.is_round_off() ? step.slope_noise : 0)))
          halve(island.search, tuning::kMostHalvings);
      });
}

}  // namespace

LineSearch::LineSearch(const StepProblem& problem, IslandSet& islands, StepBound& bound)
    : problem_(problem), islands_(&islands), bound_(&bound), slopes_(islands.device()) {}

void LineSearch::run(Minimizer& mover) {
  Device& device = islands_->device();
  Minimizer& minimizer = *problem_.minimizer;
  const IslandView islands = islands_->view();
  const bool is_guess = &mover == problem_.guess;
  const StepLengths lengths{0, islands.step_lengths};
  // The reactions of pins need the gradient at the start of the step, which a later trial may overwrite. So
  // they are recorded for the first trial, which is nearly always the one that is accepted.
  bool gives_reactions = !is_guess && problem_.constraints->pins().has_reactions();
  start_searches(device, islands);
  do {
    spread_lengths(device, islands);
    mover.move(lengths);
    if (std::exchange(gives_reactions, false)) minimizer.record_reactions(lengths);
    if (problem_.contact != nullptr) {
      const TimedStage stage(problem_.statistics->collide);
      problem_.contact->update();
    }
    const TimedStage stage(problem_.statistics->line_search);
    judge_trials(device, islands, minimizer.measure_energies(), is_guess);
    const Census census = islands_->count();
    if (census.needing_turn > 0) {
      bound_->measure_turns();
      judge_turns(device, islands);
    }
    if (census.needing_slope > 0) {
      minimizer.assemble_as({nullptr, islands.awake});

      judge_slopes(islands, minimizer.nodes(), slopes_);
      islands_->count();
    }
  } while (islands_->census().searching > 0);
}

}  // namespace yasps

// What each iteration of a refinement renews, and how an island tells that it is done.

#include "engine/simulation/solver/refinement.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

void start_refining(Device& device, const IslandView& islands) {
  for_each(device, islands.count, [=] YASPS_HD(int k) {
    IslandState& island = islands.states[islands.root(k)];
    island.progress.needs_double = island.progress.has_looked_ahead = true;
    island.damping.weight = island.damping.least_weight;
    island.requests.lags_friction = true;
  });
}

void list_renewing(Device& device, const IslandView& islands, std::uint8_t* renewing) {
  for_each(device, islands.parts, [=] YASPS_HD(int p) {
    renewing[p] =
        islands.awake[p] != 0 && islands.part[p].mass > 0 && islands.state_of(p).requests.lags_friction ? 1
                                                                                                        : 0;
  });
}

// `progress.nearest` is the step that the next ones are to halve.
void judge_refinements(Device& device, const IslandView& islands) {
  for_each(device, islands.count, [=] YASPS_HD(int k) {
    const int root = islands.root(k);
    IslandState& island = islands.states[root];
    if (islands.awake[root] == 0 || island.outcome != Outcome::iterating) return;
    Progress& progress = island.progress;
    const Step& step = island.step;
    const bool is_whole = island.step_length() >= 1 && !step.is_merged;
    const bool is_small = step.is_round_off() || step.size <= tuning::kRefinedTolerance * progress.motion;
    const bool advances = step.size < progress.nearest / 2;
    progress.waited = advances ? 0 : progress.waited + 1;
    if (advances) progress.nearest = step.size;
    if ((is_small && !island.plan.step_remains) || island.step_length() == 0 ||
        progress.waited >= tuning::kRefiningPatience || ++progress.iterations >= tuning::kMostRefinements)
      island.outcome = Outcome::converged;
    island.requests.lags_friction = is_whole || is_small;
    island.plan = {.step_remains = !island.requests.lags_friction};
  });
}

}  // namespace

Refinement::Refinement(const StepProblem& problem, IslandSet& islands)
    : problem_(problem),
      islands_(&islands),
      renewing_(islands.device(), islands.partition().parts()),
      tie_readings_(islands.device(), islands.partition().parts()) {}

void Refinement::begin() {
  start_refining(islands_->device(), islands_->view());
  islands_->publish();
}

void Refinement::renew() {
  list_renewing(islands_->device(), islands_->view(), renewing_.data());
  for (Ties* ties : problem_.constraints->ties()) ties->renew_multipliers(renewing_.data());
  if (problem_.contact != nullptr) problem_.contact->lag_friction(renewing_.data());
}

void Refinement::judge(const Motion& motion) {
  const IslandView islands = islands_->view();
  problem_.constraints->follow(
      {islands.awake, islands.step_lengths, tie_readings_.zero(tie_readings_.size())});
  if (problem_.contact != nullptr) problem_.contact->brake_friction(motion.start, motion.end);
  judge_refinements(islands_->device(), islands);
  islands_->publish();
  islands_->abandon_failed();
}

}  // namespace yasps

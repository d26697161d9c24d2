#include "engine/simulation/solver/newton.h"

#include "engine/simulation/solver/diagnosis.h"
#include "engine/simulation/solver/timed_stage.h"

namespace yasps {

Newton::Newton(const StepProblem& problem, IslandSet& islands, SchemeControl* schemes)
    : problem_(problem),
      islands_(&islands),
      schemes_(schemes),
      convergence_(problem, islands, schemes),
      direction_(problem, islands, convergence_),
      bound_(problem, islands, direction_),
      line_search_(problem, islands, bound_) {
  if (islands.view().rules.looks_ahead) look_ahead_.emplace(problem, islands, direction_);
}

Newton::Result Newton::minimize() {
  start();
  for (int iteration = 1; islands_->census().awake > 0 && !has_failed(); ++iteration) iterate(iteration);

  Result result;
  if (has_failed()) {
    result = {islands_->read(islands_->census().failed).outcome,
              diagnose(problem_, *islands_, bound_.motion())};
  } else if (islands_->census().kept_unconverged > 0) {
    result.outcome = Outcome::out_of_iterations;
  }
  if (schemes_ != nullptr) schemes_->conclude();
  islands_->end_step();
  return result;
}

// In dynamics the bodies first move toward the guess, as far as that is safe and lowers the energy.
void Newton::start() {
  islands_->begin_step();
  islands_->regroup();
  if (problem_.damping != nullptr) {
    direction_.start_damping();
  } else if (islands_->census().awake > 0) {
    direction_.find_guess();
    const Evaluator::Freeze freeze(problem_.context->evaluator());
    bound_.find(*problem_.guess);
    if (has_failed()) return;
    line_search_.run(*problem_.guess);
    islands_->regroup();
  }
  convergence_.begin_step();
}

// One iteration of every island that is awake.
void Newton::iterate(int iteration) {
  ContactModel* contact = problem_.contact;
  {
    const TimedStage stage(problem_.statistics->assemble);
    direction_.assemble();
    convergence_.judge_balance();
  }
  if (islands_->census().awake == 0) return;
  direction_.find();
  std::optional<Evaluator::Freeze> freeze(problem_.context->evaluator());
  bound_.find(*problem_.minimizer);
  if (has_failed()) return;
  if (islands_->census().looking_ahead > 0) {
    problem_.minimizer->move(0);
    freeze.reset();
    return look_ahead_->run();
  }
  line_search_.run(*problem_.minimizer);
  trace();

  convergence_.judge();
  islands_->publish();
  if (islands_->census().awake == 0 || has_failed()) return;
  if (contact != nullptr) contact->brake_friction(bound_.motion().start, bound_.motion().end);
  convergence_.grant_requests();
  if (contact != nullptr && iteration >= 2 * tuning::kStiffeningInterval &&
      iteration % tuning::kStiffeningInterval == 0)
    contact->stiffen(iteration);
}

void Newton::trace() {
  if (!problem_.context->spec().solver.traces) return;
  problem_.statistics->trace.push_back(record_iteration(problem_, *islands_));
  if (observer_) observer_(problem_.statistics->trace.back());
}

}  // namespace yasps

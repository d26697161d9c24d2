// Newton's loop: a direction, a bound on the step, a line search and a verdict, until every island is done.

#include "engine/simulation/solver/newton.h"

#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/solver/diagnosis.h"
#include "engine/simulation/solver/timed_stage.h"

namespace yasps {
namespace {

// A rod's twist is measured from the start of the step, and jumps where that has changed by half a turn, as
// it does when a thread whips round. Only a long solve gets so far. A gradient needs the frames of the start.
void carry_rod_frames(const StepProblem& problem, int iteration, const std::uint8_t* awake) {
  constexpr int kLongSolve = 8;
  RodFrames* rods = problem.bodies->rods();
  if (rods == nullptr || iteration < kLongSolve || problem.context->is_differentiable()) return;
  if (problem.damping == nullptr) rods->catch_up(awake);
}

}  // namespace

Newton::Newton(const StepProblem& problem, IslandSet& islands, SchemeControl* schemes, FailureReport report)
    : problem_(problem),
      islands_(&islands),
      schemes_(schemes),
      convergence_(problem, islands, schemes),
      direction_(problem, islands, convergence_),
      bound_(problem, islands, direction_),
      line_search_(problem, islands, bound_),
      refinement_(problem, islands) {
  if (islands.view().rules.looks_ahead) look_ahead_.emplace(problem, islands, direction_);
  if (problem.damping != nullptr && problem.context->spec().solver.seeks_stability) {
    exact_step();
    stability_.emplace(problem, islands, direction_, exact_.value());
    problem.context->evaluator().jit().compile_pending();
  }
  islands.on_failure([this, report = std::move(report)](int root) {
    const int instance = download(islands_->device(), islands_->view().part + root, 1)[0].instance;
    report(instance, islands_->read(root).outcome,
           [&] { return diagnose(problem_, *islands_, root, instance, bound_.motion()); });
  });
}

void Newton::minimize() {
  start();
  for (int iteration = 1; !is_done(); ++iteration) iterate(iteration);
  if (schemes_ != nullptr) schemes_->conclude();
  islands_->end_solve();
}

ExactStep& Newton::exact_step() {
  if (!exact_step_) exact_step_.emplace(problem_, *islands_, direction_, exact_.emplace(*problem_.minimizer));
  return *exact_step_;
}

void Newton::start_near_solution() {
  problem_.context->evaluator().forget_masks();
  islands_->begin_solve();
  islands_->regroup();
  if (problem_.damping != nullptr) direction_.start_damping();
  refinement_.begin();
}

void Newton::refine() {
  start_near_solution();
  const double tolerance =
      std::min(tuning::kRefiningLinearTolerance, islands_->view().rules.linear.tolerance);
  for (int iteration = 1; !is_done(); ++iteration) {
    refinement_.renew();
    {
      const TimedStage stage(problem_.statistics->assemble);
      direction_.assemble();
      convergence_.measure_balance();
    }
    direction_.find(tolerance);
    if (iteration >= tuning::kFirstExactRefinement) exact_step().refine(true);
    const Evaluator::Freeze freeze(problem_.context->evaluator());
    bound_.find(*problem_.minimizer);
    if (is_done()) return trace_unmoved(problem_, *islands_);
    line_search_.run(*problem_.minimizer);
    trace();
    refinement_.judge(bound_.motion());
  }
}

void Newton::revisit() {
  start_near_solution();
  direction_.assemble();
}

const std::uint8_t* Newton::leave_saddles() {
  Stability& stability = stability_.value();
  problem_.context->evaluator().forget_masks();
  islands_->begin_solve();
  islands_->regroup();
  if (!is_done()) stability.find_modes();
  if (is_done()) return nullptr;
  const Evaluator::Freeze freeze(problem_.context->evaluator());
  bound_.find(*problem_.minimizer);
  if (is_done()) return nullptr;
  line_search_.run(*problem_.minimizer);
  return stability.list_moved();
}

// In dynamics the bodies first move toward the guess, as far as that is safe and lowers the energy.
void Newton::start() {
  problem_.context->evaluator().forget_masks();
  islands_->begin_solve();
  islands_->regroup();
  if (problem_.damping != nullptr) {
    direction_.start_damping();
  } else if (!is_done()) {
    direction_.find_guess();
    const Evaluator::Freeze freeze(problem_.context->evaluator());
    bound_.find(*problem_.guess);
    if (is_done()) return;
    line_search_.run(*problem_.guess);
    islands_->regroup();
  }
  convergence_.begin_step();
}

// One iteration of every island that is awake.
void Newton::iterate(int iteration) {
  ContactModel* contact = problem_.contact;
  carry_rod_frames(problem_, iteration, islands_->view().awake);
  {
    const TimedStage stage(problem_.statistics->assemble);
    do {
      direction_.assemble();
      convergence_.measure_balance();
    } while (convergence_.refuses_single_precision());
    convergence_.judge_balance();
  }
  if (is_done()) return;
  direction_.find();
  // Most solves end sooner, and have no use for it.
  constexpr int kCreeping = 20;
  if (stability_ && iteration > kCreeping) exact_step().refine();
  std::optional<Evaluator::Freeze> freeze(problem_.context->evaluator());
  bound_.find(*problem_.minimizer);
  if (is_done()) return trace_unmoved(problem_, *islands_);
  if (islands_->census().looking_ahead > 0) {
    problem_.minimizer->move(0);
    freeze.reset();
    return look_ahead_->run();
  }
  line_search_.run(*problem_.minimizer);
  trace();

  convergence_.judge();
  islands_->publish();
  islands_->abandon_failed();
  if (is_done()) return;
  if (contact != nullptr) contact->brake_friction(bound_.motion().start, bound_.motion().end);
  convergence_.grant_requests();
  if (contact == nullptr || iteration < tuning::kStiffeningInterval) return;
  const bool is_due = iteration > tuning::kStiffeningInterval && iteration % tuning::kStiffeningInterval == 0;
  contact->stiffen(is_due ? iteration : 0, islands_->view().step_lengths);
}

void Newton::trace() {
  if (!problem_.context->spec().solver.traces) return;
  problem_.statistics->trace.push_back(record_iteration(problem_, *islands_));
  if (observer_) observer_(problem_.statistics->trace.back());
}

void Newton::fit_guess(const std::uint8_t* chosen) {
  islands_->isolate(chosen);
  direction_.find_fit();
  problem_.guess->move(1);
  islands_->wake_all();
}

}  // namespace yasps

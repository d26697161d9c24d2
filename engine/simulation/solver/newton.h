#pragma once

// Minimises one time step's energy, island by island. Every move is bounded by CCD and then searched, so
// every state that the bodies pass through is free of intersections.

#include "engine/simulation/solver/exact_step.h"
#include "engine/simulation/solver/line_search.h"
#include "engine/simulation/solver/look_ahead.h"
#include "engine/simulation/solver/refinement.h"
#include "engine/simulation/solver/stability.h"

namespace yasps {

class Newton {
 public:
  // Is told of an island that has failed: an instance on its clock, its outcome, and a way to say why.
  using FailureReport =
      std::function<void(int instance, Outcome outcome, const std::function<std::string()>& describe)>;

  // The problem's minimizers must have been divided by `islands`, and then assembled. `schemes` is null if
  // there is only one.
  Newton(const StepProblem& problem, IslandSet& islands, SchemeControl* schemes, FailureReport report);

  // It is called after each iteration's move, if the scene traces.
  void observe(NewtonObserver observer) { observer_ = std::move(observer); }
  // It is called many times in each solve, and may throw.
  void pause_with(std::function<void()> pause) { direction_.pause_with(std::move(pause)); }

  // Of the parts that are awake. Where an island fails, all on its clock stop, and the others go on. Their
  // state must then be restored, as all must after an exception.
  void minimize();
  // After that, for gradients; see Refinement.
  void refine();
  // At a solution that has been put back: finds the islands of the parts that are awake, and assembles their
  // projected Hessian for `direction().solve_for`.
  void revisit();
  Direction& direction() { return direction_; }
  // In statics, after `minimize`. Moves the islands that are awake off any equilibria that are unstable.
  // Returns a flag for each instance that must be solved again, or null if there are none.
  const std::uint8_t* leave_saddles();
  // After that solve: those whose energy showed that they were unstable, and which have not failed since.
  const std::uint8_t* fallen() { return stability_.value().list_fallen(); }
  // Moves the free DOFs of the instances that are `chosen` by the whole step of the guess, with no regard to
  // contact.
  void fit_guess(const std::uint8_t* chosen);

 private:
  void start();
  void start_near_solution();
  void iterate(int iteration);
  ExactStep& exact_step();
  void trace();
  bool is_done() const { return islands_->census().awake == 0; }

  StepProblem problem_;
  IslandSet* islands_;
  SchemeControl* schemes_;
  Convergence convergence_;
  Direction direction_;
  StepBound bound_;
  LineSearch line_search_;
  std::optional<LookAhead> look_ahead_;
  Refinement refinement_;
  std::optional<ExactHessian> exact_;
  std::optional<ExactStep> exact_step_;
  std::optional<Stability> stability_;  // for statics
  NewtonObserver observer_;
};

}  // namespace yasps

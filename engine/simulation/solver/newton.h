#pragma once

#include "engine/simulation/solver/line_search.h"
#include "engine/simulation/solver/look_ahead.h"

namespace yasps {

// Minimises one time step's energy, island by island. Every move is bounded by CCD and then searched, so
// every state that the bodies pass through is free of intersections.
class Newton {
 public:
  struct Result {
    Outcome outcome = Outcome::converged;
    std::string cause = {};  // unless it converged
  };

  // The problem's minimizers must have been divided by `islands`, and then assembled. `schemes` is null if
  // there is only one.
  Newton(const StepProblem& problem, IslandSet& islands, SchemeControl* schemes);

  // It is called after each iteration's move, if the scene traces.
  void observe(NewtonObserver observer) { observer_ = std::move(observer); }
  // It is called many times in each solve, and may throw.
  void pause_with(std::function<void()> pause) { direction_.pause_with(std::move(pause)); }

  // After a failure, or an exception, the state must be restored. Throws NotFiniteError.
  Result minimize();

 private:
  void start();
  void iterate(int iteration);
  void trace();
  bool has_failed() const { return islands_->census().failed != Census::kNone; }

  StepProblem problem_;
  IslandSet* islands_;
  SchemeControl* schemes_;
  Convergence convergence_;
  Direction direction_;
  StepBound bound_;
  LineSearch line_search_;
  std::optional<LookAhead> look_ahead_;
  NewtonObserver observer_;
};

}  // namespace yasps

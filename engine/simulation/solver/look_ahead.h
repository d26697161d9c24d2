#pragma once

// Augmented-Lagrangian contact (arXiv 2512.12151), for time steps in which CCD would cut one Newton step
// after another short.
//
// It keeps two states. The *trial* state takes whole Newton steps, and may penetrate. Every pair in its way
// becomes an *obstacle*, which is linearised at the place where it would hit and pushes back with a
// multiplier. The *safe* state follows the trial state as far as CCD allows. Once it has caught up, the
// barrier takes over again, so the solution is the same as with the barrier alone.

#include "engine/simulation/solver/direction.h"

namespace yasps {

class LookAhead {
 public:
  LookAhead(const StepProblem& problem, IslandSet& islands, Direction& direction);

  // Runs for all the islands that have asked for it, together, while the others wait. The bodies must be at
  // the start of the minimizer's step. They end in a safe state that has no more energy than they have now.
  void run();

 private:
  // A copy of the minimizer's targets.
  using Values = std::vector<Buffer<double>>;

  void save(Values& values) const;
  void restore(const Values& values) const;
  Motion to_trial() const { return {safe_positions_.data(), problem_.bodies->positions(), sway_}; }
  std::optional<double> safe_time();
  double energy() const;
  double descend();
  double step_size() const;

  StepProblem problem_;
  IslandSet* islands_;
  Direction* direction_;
  Values origin_;  // where it began, to go back to if it does not help
  Values safe_;
  Values trial_;
  Buffer<Vec3> safe_positions_;
  const Sway* sway_ = nullptr;  // of the path from there to the trial state
  Buffer<Vec3> start_;
  Buffer<Vec3> end_;
};

}  // namespace yasps

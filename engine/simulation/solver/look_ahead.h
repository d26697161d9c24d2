#pragma once

#include "engine/simulation/solver/direction.h"

namespace yasps {

// Augmented-Lagrangian contact (arXiv 2512.12151). Where CCD would cut step after step short, a trial state
// takes them whole, and may penetrate. Every pair in its way pushes back, linearised where it would hit. A
// safe state follows as far as CCD allows, and once it arrives the barrier takes over again, so the solution
// is the barrier's.
class LookAhead {
 public:
  LookAhead(const StepProblem& problem, IslandSet& islands, Direction& direction);

  // For the islands that ask for it, together, while the others wait. The bodies must be at the start of the
  // minimizer's step. They end in a safe state, with no more energy than they have now.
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
  Values origin_;
  Values safe_;
  Values trial_;
  Buffer<Vec3> safe_positions_;
  const Sway* sway_ = nullptr;  // of the path from there to the trial state
  Buffer<Vec3> start_;
  Buffer<Vec3> end_;
};

}  // namespace yasps

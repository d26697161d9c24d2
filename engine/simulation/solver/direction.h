#pragma once

#include "engine/simulation/solver/convergence.h"

namespace yasps {

// Finds each island's Newton step, by the method that its plan asks for.
class Direction {
 public:
  Direction(const StepProblem& problem, IslandSet& islands, Convergence& convergence);

  // It is called in each iteration, and within a long linear solve.
  void pause_with(std::function<void()> pause) { pause_ = std::move(pause); }

  // The gradient and the Hessian, for `find`.
  void assemble();
  void find();
  // The step to the least of the problem's guess.
  void find_guess();
  // The same with no regard to the energy or to goals, on a straight path.
  void find_fit();
  // For LookAhead: a straight step of the one island that is awake, solved to the scene's tolerance.
  LinearReport find_plain(int root);
  // Of the last solve, by root.
  const LinearReport* reports() const { return reports_.data(); }

  // Sets each island's energy to its present one.
  void measure_energy();
  // In statics, at the start of a time step.
  void start_damping();

 private:
  void assemble(const std::uint8_t* fresh, const std::uint8_t* stale);

  StepProblem problem_;
  IslandSet* islands_;
  Convergence* convergence_;
  std::function<void()> pause_ = [] {};
  Buffer<LinearTask> tasks_;
  Buffer<LinearReport> reports_;
  Buffer<int> part_of_point_;
};

}  // namespace yasps

#pragma once

// Finds each island's Newton step, by the method that its plan asks for.

#include "engine/simulation/solver/convergence.h"

namespace yasps {

class Direction {
 public:
  // The squares of a gradient and of the right side that a prescribed move makes of it, over the matrix's
  // diagonal: plain, and then weighted.
  struct Imbalances {
    double gradient[2] = {};
    double right_side[2] = {};

    YASPS_HD Imbalances operator+(const Imbalances& other) const {
      return {{gradient[0] + other.gradient[0], gradient[1] + other.gradient[1]},
              {right_side[0] + other.right_side[0], right_side[1] + other.right_side[1]}};
    }
  };

  Direction(const StepProblem& problem, IslandSet& islands, Convergence& convergence);

  // It is called in each iteration, and within a long linear solve.
  void pause_with(std::function<void()> pause) { pause_ = std::move(pause); }

  // The gradient and the Hessian, for `find`.
  void assemble();
  // With a `tolerance`, all linear solves have that; otherwise each has what its plan asks for.
  void find(double tolerance = 0);
  // The step to the least of the problem's guess.
  void find_guess();
  // The same with no regard to the energy or to goals, on a straight path.
  void find_fit();
  // For LookAhead: a step of the one island that is awake, solved to the scene's tolerance.
  LinearReport find_plain(int root);
  // For statics: the solve for any right side, and a given step in place of Newton's.
  void solve_for(const Vec3* right_side, Vec3* solution, double tolerance);
  void take(const Vec3* step);
  // Of the last solve, by root.
  const LinearReport* reports() const { return reports_.data(); }

  // Sets each island's energy to its present one.
  void measure_energy();
  // In statics, at the start of a time step.
  void start_damping();

 private:
  void assemble(const HessianChoice& choice);

  StepProblem problem_;
  IslandSet* islands_;
  Convergence* convergence_;
  std::function<void()> pause_ = [] {};
  Buffer<LinearTask> tasks_;
  Buffer<LinearReport> reports_;
  Buffer<LinearReport> other_reports_;  // of `solve_for`
  Buffer<int> part_of_point_;
  Buffer<Imbalances> imbalances_;
};

}  // namespace yasps

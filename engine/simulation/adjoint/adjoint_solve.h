#pragma once

// Solves A μ = r for each island, where A is the transposed Jacobian of a step's equations. That is the exact
// Hessian, which may be indefinite, plus what friction and constant() add, which is not symmetric. A is known
// only by its products.
//
// The method is that of semi-conjugate directions: each new direction is
// the projected Hessian's answer to the residual, less as much of the earlier ones as keeps the residual at
// right angles to them all. Where A is the projected Hessian, the first direction is the solution.

#include "engine/simulation/solver/direction.h"

namespace yasps {

class AdjointSolve {
 public:
  // Vectors are by node, in device memory.
  using Multiply = std::function<void(const Vec3* vector, Vec3* product)>;

  // Of one island. Sizes are r · H⁻¹ r.
  struct Iteration {
    bool goes_on;
    double first_size;
    double size;
    double coefficient;  // of the next move
  };

  struct Outcome {
    int directions;  // that it took
    // The largest residual over the first, when the run began and when it ended.
    double error_before;
    double error;
  };

  AdjointSolve(const StepProblem& problem, IslandSet& islands, Direction& direction);

  std::size_t nodes() const { return problem_.minimizer->nodes().matrix.size; }
  // Keeps the values that are solved for, or all the others, and zeroes the rest.
  void keep(bool unknowns, Vec3* vector);
  // Adds to `solution` until `residual` is small beside that of the last run that `is_first`, or until it has
  // taken too many directions. It uses the residual up.
  Outcome run(const Multiply& multiply, bool is_first, Vec3* residual, Vec3* solution);

 private:
  struct Basis {
    Buffer<Vec3> direction;
    Buffer<Vec3> product;
    Buffer<double> pivots;  // by root: direction · product
  };

  StepProblem problem_;
  IslandSet* islands_;
  Direction* direction_;
  std::deque<Basis> basis_;
  Buffer<Iteration> iterations_;  // by root
  Buffer<double> sums_;
};

}  // namespace yasps

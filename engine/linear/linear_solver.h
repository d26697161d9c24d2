#pragma once

#include "engine/linear/block_jacobi.h"
#include "engine/linear/linear_options.h"

namespace yasps {

struct LinearProblem {
  SystemMatrix matrix;
  const Vec3* right_side;
  const std::uint8_t* held;          // rows that are not solved for
  const float* weights;              // the tolerance must hold with the rows of the residual so weighted too
  const Vec3* prescribed = nullptr;  // the solution on held rows, and zero elsewhere; null means zero
  const Vec3* guess = nullptr;       // a direction to try first
};

// Preconditioned conjugate gradients, with everything in the device's memory.
class LinearSolver {
 public:
  explicit LinearSolver(Device& device)
      : preconditioner_(device), vectors_(device), compact_(device), long_rows_(device) {}

  void set_groups(const std::vector<RowGroups>& groups) { preconditioner_.set_groups(groups); }
  // `solution` may be the guess.
  LinearReport solve(const LinearProblem& problem, const LinearOptions& options, Vec3* solution);

 private:
  BlockJacobi preconditioner_;
  Buffer<Vec3> vectors_;
  Buffer<CompactBlock> compact_;
  Buffer<Key> long_rows_;
};

}  // namespace yasps

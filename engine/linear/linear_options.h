#pragma once

// What a caller asks of the linear solver, and what it gets back.

namespace yasps {

// `multilevel` adds a coarse level to block Jacobi, which solves for the affine motions of small clusters of
// rows. `automatic` does so only where stiffness outweighs mass. See chunk.h.
enum class Preconditioner { automatic, block_jacobi, multilevel };

struct LinearOptions {
  double tolerance = 0.01;  // bounds sqrt(r'M⁻¹r / b'M⁻¹b), for the residual r and the preconditioner M
  int max_iterations = 10'000;
  Preconditioner preconditioner = Preconditioner::automatic;
};

// The tightest tolerance that iteration with a single-precision matrix can reach.
constexpr double kTightestCompactTolerance = 1e-4;
// The tightest that it can reach if the residual is renewed with the exact matrix on the way; see CgProgress.
constexpr double kTightestRefinedTolerance = 1e-8;

// What one island asks of a solve.
struct LinearTask {
  double tolerance = 0;
  bool tries_guess = false;   // the guess is the first direction
  bool bounds_force = false;  // iteration also goes on until the report's `force` is at most 1
};

struct LinearReport {
  int iterations = 0;
  double residual = 0;  // what the tolerance bounds
  bool converged = false;
  bool finite = true;
  double slope = 0;  // the right side times the solution; only Minimizer sets it
  double force = 0;  // the residual in the norm of LinearProblem::force_weights
};

}  // namespace yasps

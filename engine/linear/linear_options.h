#pragma once

namespace yasps {

// `multilevel` adds affine motions of small clusters of rows to block Jacobi; `automatic` does so wherever
// the rows' coupling outweighs what anchors each by itself, as stiffness outweighs mass.
enum class Preconditioner { automatic, block_jacobi, multilevel };

struct LinearOptions {
  double tolerance = 0.01;  // on sqrt(r'M⁻¹r / b'M⁻¹b)
  int max_iterations = 10'000;
  Preconditioner preconditioner = Preconditioner::automatic;
};

// A tolerance below this is beyond a matrix in single precision.
constexpr double kTightestCompactTolerance = 1e-4;
// It reaches this one if the residual is renewed on the way.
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

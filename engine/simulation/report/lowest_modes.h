#pragma once

// The lowest solutions of K x = ω² M x, on the host.

#include <Eigen/Sparse>

namespace yasps {

struct EigenPairs {
  std::vector<double> values;  // ω², ascending
  std::vector<Eigen::VectorXd> vectors;
};

// Both matrices are symmetric, and stored whole. The stiffness may be singular or indefinite, and the mass
// singular. `shift` is a little more than what round-off makes of an ω² of zero. There are fewer than `count`
// if the mass has a lower rank. Throws SolverError if the problem is too large, or has no solution.
EigenPairs lowest_modes(const Eigen::SparseMatrix<double>& stiffness, const Eigen::SparseMatrix<double>& mass,
                        int count, double shift);

}  // namespace yasps

#include "engine/simulation/report/lowest_modes.h"

#include <Spectra/SymEigsSolver.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>
#include <random>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace yasps {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

// Some minutes' work.
constexpr double kMostFactorOperations = 1e12;

class Factor : public Eigen::SimplicialLLT<Sparse> {
 public:
  // After `analyzePattern`.
  double operations() const { return m_nonZerosPerCol.cast<double>().squaredNorm(); }
};

// With K + σM = LL', this is L⁻¹ M L⁻', whose largest eigenvalues are 1 / (ω² + σ). Those that have been
// found are taken out.
class InverseProblem {
 public:
  using Scalar = double;

  InverseProblem(const Factor& factor, const Sparse& mass)
      : factor_(&factor), mass_(&mass), found_(mass.rows(), 0) {}

  Eigen::Index rows() const { return mass_->rows(); }
  Eigen::Index cols() const { return rows(); }
  void perform_op(const double* in, double* out) const {
    Eigen::VectorXd vector =
        factor_->permutationP() * (*mass_ * shape_of(without_found(Eigen::VectorXd::Map(in, rows()))));
    factor_->matrixL().solveInPlace(vector);
    Eigen::VectorXd::Map(out, rows()) = without_found(vector);
  }

  Eigen::VectorXd shape_of(Eigen::VectorXd vector) const {
    factor_->matrixU().solveInPlace(vector);
    return factor_->permutationPinv() * vector;
  }
  Eigen::VectorXd without_found(const Eigen::VectorXd& vector) const {
    return vector - found_ * (found_.transpose() * vector);
  }
  void take_out(const Eigen::VectorXd& vector) {
    const Eigen::VectorXd own = without_found(vector).normalized();
    found_.conservativeResize(Eigen::NoChange, found_.cols() + 1);
    found_.rightCols(1) = own;
  }

 private:
  const Factor* factor_;
  const Sparse* mass_;
  Eigen::MatrixXd found_;
};

// The largest first.
std::pair<Eigen::VectorXd, Eigen::MatrixXd> largest_of(InverseProblem& problem, int count,
                                                       std::mt19937& random) {
  const Eigen::Index size = problem.rows();
  const Eigen::Index basis = 2 * count + 20;
  if (size <= 4 * basis) {
    Eigen::MatrixXd dense = Eigen::MatrixXd::Identity(size, size);
    for (Eigen::Index k = 0; k < size; ++k) problem.perform_op(&dense(0, k), &dense(0, k));
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(dense);
    const Eigen::Index kept = std::min<Eigen::Index>(count, size);
    return {solver.eigenvalues().tail(kept).reverse(),
            solver.eigenvectors().rightCols(kept).rowwise().reverse()};
  }
  Eigen::VectorXd start(size);
  for (double& entry : start) entry = static_cast<double>(random()) / std::mt19937::max() - 0.5;
  Spectra::SymEigsSolver<InverseProblem> solver(problem, count, basis);
  solver.init(start.data());
  solver.compute(Spectra::SortRule::LargestAlge, 300, 1e-8);
  if (solver.eigenvalues().size() == 0) throw SolverError("the search for modes did not converge");
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace

EigenPairs lowest_modes(const Sparse& stiffness, const Sparse& mass, int count, double shift) {
  if (mass.rows() == 0) return {};
  Factor factor;
  factor.analyzePattern(stiffness + mass);
  if (factor.operations() > kMostFactorOperations)
    throw SolverError(text("the modes of ", mass.rows(),
                           " DOFs would take too long to find; use a coarser mesh, with `order: 2`"));
  // The shift must pass the lowest ω² of an unstable state.
  constexpr int kMostShifts = 12;
  for (int tries = 0; factor.factorize(stiffness + shift * mass), factor.info() != Eigen::Success;
       shift *= 30) {
    if (++tries == kMostShifts)
      throw SolverError("the modes cannot be found, since some DOFs with no mass are loose or unstable");
  }

  // Lanczos's method may miss copies of a repeated value, and a free body's zeros swamp the rest in
  // round-off. So it runs again without what it has found, until nothing that is left belongs among the
  // lowest.
  constexpr double kTrustedRange = 1e-6;
  const Sparse scaled = shift * mass;
  InverseProblem problem(factor, scaled);
  std::mt19937 random(1);
  std::vector<std::pair<double, Eigen::VectorXd>> found;
  for (bool has_more = true; has_more && count_of(found) < mass.rows();) {
    const auto [values, vectors] = largest_of(problem, std::max(count - count_of(found), 2), random);
    has_more = false;
    for (Eigen::Index k = 0; k < values.size() && values[k] > std::max(kTrustedRange * values[0], 1e-22);
         ++k) {
      const double value = shift * (1 / values[k] - 1);
      if (count_of(found) >= count &&
          value >= found[count - 1].first - 1e-6 * std::fabs(value) - 1e-2 * shift)
        break;
      found.emplace(std::ranges::upper_bound(found, value, {}, [](const auto& pair) { return pair.first; }),
                    value, problem.shape_of(vectors.col(k)));
      problem.take_out(vectors.col(k));
      has_more = true;
    }
  }
  EigenPairs pairs;
  for (int k = 0; k < std::min(count, count_of(found)); ++k) {
    pairs.values.push_back(found[k].first);
    pairs.vectors.push_back(std::move(found[k].second));
  }
  return pairs;
}

}  // namespace yasps

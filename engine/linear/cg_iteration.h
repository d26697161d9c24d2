#pragma once

// Preconditioned conjugate gradients (CG) for A x = b, written once for all back ends. With M as the
// preconditioner, an iteration is
//
//   p = z + β p,  q = A p,  α = r·z / p·q
//   x += α p,  r -= α q,  z = M⁻¹ r,  β = (new r·z) / (old r·z)
//
// The scalars and all decisions are here. The vectors belong to a *team*, which runs each phase over one
// island's rows, sums what they return, and lets no member go on before all have finished. A team is some
// threads on the CPU, and a whole grid or some thread blocks on a GPU.

#include <functional>
#include <memory>

#include "engine/linear/jointed_blocks.h"

namespace yasps {

// What a phase sums over an island's rows.
struct Sums {
  double plain = 0;     // r·M⁻¹r
  double weighted = 0;  // r·D⁻¹r for block Jacobi's D, with each row weighted; see LinearProblem::weights
  double force = 0;     // the squared force of the residual; or, while the guess is being tried, r·guess

  YASPS_HD Sums operator+(const Sums& other) const {
    return {plain + other.plain, weighted + other.weighted, force + other.force};
  }
};

// The scalars of one island's solve.
//
// A solve may multiply by the *compact* matrix, which is a copy in single precision. The residual that CG
// updates then drifts from the true one. So before the solve ends, the residual is *renewed* as b - A x with
// the exact matrix, and if that misses the tolerance, iteration goes on with the exact matrix. Single
// precision therefore costs no accuracy. A solve that `refines` instead keeps the compact matrix and its
// search direction after a renewal, for as long as the exact residuals agree with its own.
struct CgProgress {
  enum class Next { start, turn, renew, end };

  // A residual this far below the right side is round-off, whatever force it stands for.
  static constexpr double kRoundOff = 1e-12;

  LinearTask task;
  bool compact = false;
  bool refines = false;
  bool guessing = false;  // the caller's guess is the first direction; at its best multiple it can do no harm
  bool restart = true;    // the next direction has β = 0
  bool stuck = false;     // the last direction had no positive curvature
  Next next = Next::end;
  double alpha = 0;
  double beta = 0;
  double rho = 0;                            // r·z
  double slope = 0;                          // the numerator of the next α
  double floor = kTightestCompactTolerance;  // the residual below which the compact matrix is not trusted
  Sums initial;
  LinearReport report;

  // Takes the sums of `advance`, finds β, and decides whether to turn, to renew the residual, or to end.
  YASPS_HD void judge(Sums sums, int max_iterations) {
    // Round-off can make the preconditioner indefinite, and a negative sum is no sign of a small residual.
    const auto ratio = [](double part, double whole) { return whole != 0 ? std::fabs(part / whole) : 0; };
    const bool first = next == Next::start;
    const bool is_exact = first || next == Next::renew;
    const bool resumes = next == Next::renew && compact;
    // After a renewal, the last β is rescaled from the residual that it was found for to the renewed one.
    beta = restart ? 0 : (resumes ? beta : 1) * sums.plain / rho;
    rho = sums.plain;
    slope = guessing ? sums.force : rho;
    if (first) initial = sums;
    report.residual = std::sqrt(greater(ratio(rho, initial.plain), ratio(sums.weighted, initial.weighted)));
    report.force = guessing || report.residual < kRoundOff ? 0 : std::sqrt(sums.force);
    report.finite = report.finite && is_finite(rho);
    if (resumes) {
      compact = report.residual < 2 * floor;
      floor *= kTightestCompactTolerance;
      restart = !compact;
      if (restart) beta = 0;
    }
    // With the compact matrix, aim a little past the tolerance, so that the exact residual nearly always
    // meets it too.
    const double margin = compact ? 0.99 : 1;
    report.converged = report.finite && report.residual <= margin * task.tolerance &&
                       (!task.bounds_force || report.force <= margin);
    const bool is_trusted = !compact || is_exact;
    const bool stops = report.converged || stuck || (!is_trusted && report.residual < floor);
    next = stops ? (is_trusted ? Next::end : Next::renew) : Next::turn;
    if (!report.finite || report.iterations == max_iterations) next = Next::end;
    if (next != Next::renew) return;
    alpha = 0;
    compact = refines && !report.converged && !stuck && !restart;
    restart = !compact;
    stuck = false;
  }

  // Takes p·Ap from `turn`, and finds α.
  YASPS_HD void choose_step(double curvature) {
    ++report.iterations;
    report.finite = is_finite(curvature);
    // If the curvature is not positive, the matrix is not positive definite and CG must stop (as in Steihaug
    // 1983). The x so far is still a direction of descent. If there is none yet, p itself is taken.
    stuck = !guessing && !(curvature > 0);
    alpha = curvature > 0 ? slope / curvature : (stuck && restart && !compact ? 1 : 0);
    restart = guessing;
    guessing = false;
  }
};

YASPS_HD inline CgProgress start_of(const CgSystem& system, int root) {
  CgProgress progress;
  progress.task = system.tasks[root];
  progress.compact = system.starts_compact(root);
  progress.refines = system.refines;
  progress.guessing = progress.task.tries_guess;
  progress.next = CgProgress::Next::start;
  return progress;
}

// Runs at most `budget` iterations, so that a long solve can be watched and broken off. `progress` lets a
// later call go on from there.
//
// A team has the three phases below. The first two pass their sums to a function, which one thread calls
// while the others that share its `progress` wait.
//   advance(α, guessing)   updates x and r, sets z to M⁻¹r or to the guess, and gives the Sums
//   turn(β, compact)       sets p = z + βp and q = Ap, and gives p·q
//   renew_residual()       sets r = b - Ax, with the exact matrix
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Team>
YASPS_HD void run_conjugate_gradient(Team& team, int max_iterations, int budget, CgProgress& progress) {
  for (; budget > 0 && progress.next != CgProgress::Next::end; --budget) {
    if (progress.next == CgProgress::Next::renew) {
      team.renew_residual();
    } else if (progress.next == CgProgress::Next::turn) {
      team.turn(progress.beta, progress.compact, [&](double curvature) { progress.choose_step(curvature); });
    }
    team.advance(progress.alpha, progress.guessing, [&](Sums sums) { progress.judge(sums, max_iterations); });
  }
}

// One back end's memory and kernels, for one layout of the rows.
class CgRunner {
 public:
  virtual ~CgRunner() = default;
  // Calls `pause` every fraction of a second.
  virtual void run(const CgSystem& system, const std::function<void()>& pause) = 0;
};

std::unique_ptr<CgRunner> make_cpu_runner(Device& device, const RowLayout& layout, JointedBlocks jointed);
std::unique_ptr<CgRunner> make_cuda_runner(Device& device, const RowLayout& layout);
// For a layout with worlds.
std::unique_ptr<CgRunner> make_cuda_batch_runner(Device& device, const RowLayout& layout);

}  // namespace yasps

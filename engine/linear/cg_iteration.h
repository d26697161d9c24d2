#pragma once

// Preconditioned conjugate gradients, written once. A team runs each phase over one island's rows, sums what
// they return, and lets no one go on before all have finished: threads on the CPU, one whole grid on a GPU.

#include <functional>
#include <memory>

#include "engine/linear/jointed_blocks.h"

namespace yasps {

struct Sums {
  double plain = 0;
  double weighted = 0;
  double force = 0;  // or, while the guess is being tried, the residual times the guess

  YASPS_HD Sums operator+(const Sums& other) const {
    return {plain + other.plain, weighted + other.weighted, force + other.force};
  }
};

// The scalars of one island's solve. With a compact matrix, the end is judged by the exact one's residual,
// and iteration goes on with the exact one if need be: single precision costs no accuracy. A solve that
// `refines` keeps the compact matrix, and its direction, for as long as the exact residuals bear it out.
struct CgProgress {
  enum class Next { start, turn, renew, end };

  // A residual this far below the right side is round-off, whatever force it stands for.
  static constexpr double kRoundOff = 1e-12;

  LinearTask task;
  bool compact = false;
  bool refines = false;
  bool guessing = false;  // the guess is the first direction, so it gets its best multiple and can do no harm
  bool restart = true;
  bool stuck = false;
  Next next = Next::end;
  double alpha = 0;
  double beta = 0;
  double rho = 0;
  double slope = 0;
  double floor = kTightestCompactTolerance;  // the residual below which the compact matrix is not trusted
  Sums initial;
  LinearReport report;

  YASPS_HD void judge(Sums sums, int max_iterations) {
    const auto ratio = [](double part, double whole) { return whole > 0 ? std::fabs(part) / whole : 0; };
    const bool first = next == Next::start;
    const bool is_exact = first || next == Next::renew;
    const bool resumes = next == Next::renew && compact;
    // A renewed residual replaces the one that the last β was found for.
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
    // A little past the tolerance, so that the exact residual nearly always meets it too.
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

  YASPS_HD void choose_step(double curvature) {
    ++report.iterations;
    report.finite = is_finite(curvature);
    // Where the matrix is not positive definite, what x has so far descends; failing that, p does.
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

// Goes on for at most `budget` iterations, so that a long solve can be watched and broken off.
//
// A team has these phases. It gives each sum to a function, which one thread calls while those that share its
// `progress` wait.
//   advance(α, guessing)   steps along p and sets z = M⁻¹r, or to the guess; sums r·M⁻¹r, r·D⁻¹r with the
//                          rows' weights, and the force
//   turn(β, compact)       sets p = z + βp, and sums p'Ap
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

// One back end's memory and kernels, for one layout.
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

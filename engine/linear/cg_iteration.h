#pragma once

// Preconditioned conjugate gradients, written once. A team runs each phase over all chunks, sums what the
// rows return, and lets no one go on before all have finished: threads on the CPU, one whole grid on a GPU.

#include <memory>

#include "engine/linear/chunk.h"

namespace yasps {

struct Sums {
  double plain = 0;
  double weighted = 0;

  YASPS_HD Sums operator+(const Sums& other) const {
    return {plain + other.plain, weighted + other.weighted};
  }
};

// A team has these phases:
//   advance(α)         steps along p and sets z = M⁻¹r; sums r·z, and r·D⁻¹r with the rows' weights
//   aim_at_guess()     sets z to the guess, and sums r·z
//   turn(β, compact)   sets p = z + βp, and sums p'Ap
//   renew_residual()   sets r = b - Ax, with the exact matrix
// With a compact matrix, the end is judged by the exact one's residual, and iteration goes on with the exact
// one if need be: single precision costs no accuracy.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Team>
YASPS_HD LinearReport run_conjugate_gradient(Team& team, const CgSystem& system) {
  const auto share = [](double part, double whole) { return whole > 0 ? std::fabs(part) / whole : 0; };
  bool compact = system.compact;
  LinearReport report;
  double alpha = 0;
  double rho = 0;
  Sums initial;
  bool guessing = system.guess != nullptr;
  for (bool first = true, restart = true, stuck = false;; first = false) {
    const Sums sums = team.advance(alpha);
    const double beta = restart ? 0 : sums.plain / rho;
    rho = sums.plain;
    if (first) initial = sums;
    report.residual = std::sqrt(greater(share(rho, initial.plain), share(sums.weighted, initial.weighted)));
    report.finite = report.finite && is_finite(rho);
    // A little past the tolerance, so that the exact residual nearly always meets it too.
    report.converged = report.finite && report.residual <= (compact ? 0.99 : 1) * system.options.tolerance;
    if (!report.finite || report.iterations == system.options.max_iterations) break;
    if (report.converged || stuck) {
      if (!compact || first) break;
      team.renew_residual();
      alpha = 0;
      restart = true;
      compact = stuck = false;
      continue;
    }

    // The guess is the first direction, so it gets its best multiple and can do no harm.
    const double slope = guessing ? team.aim_at_guess() : rho;
    const double curvature = team.turn(beta, compact);
    ++report.iterations;
    report.finite = is_finite(curvature);
    // Where the matrix is not positive definite, what x has so far descends; failing that, p does.
    stuck = !guessing && !(curvature > 0);
    alpha = curvature > 0 ? slope / curvature : (stuck && restart && !compact ? 1 : 0);
    restart = guessing;
    guessing = false;
  }
  return report;
}

// One back end's memory and kernels, for one layout.
class CgRunner {
 public:
  virtual ~CgRunner() = default;
  virtual LinearReport run(const CgSystem& system) = 0;
};

std::unique_ptr<CgRunner> make_cpu_runner(Device& device, const RowLayout& layout);
std::unique_ptr<CgRunner> make_cuda_runner(Device& device, const RowLayout& layout);

}  // namespace yasps

#pragma once

// Preconditioned conjugate gradients, written once. A team runs each phase over all rows, sums what the
// rows return, and lets no one go on before all have finished: threads on the CPU, one whole grid on a GPU.

#include "engine/linear/block_jacobi.h"
#include "engine/linear/linear_options.h"

namespace yasps {

struct CgState {
  SystemMatrix matrix;
  BlockJacobi::View preconditioner;
  LinearOptions options;
  const Vec3* guess;  // may be null
  Vec3* x;            // zero on entry
  Vec3* r;            // the right side on entry
  Vec3* next_r;
  Vec3* z;
  Vec3* p;  // p and q are zero on entry
  Vec3* q;
};

// p = z + βp, and q = Ap by the same recurrence, which saves waiting for p. Returns p·q.
struct DirectionPhase {
  const Vec3* z;
  Vec3* p;
  Vec3* q;
  double beta;

  YASPS_HD double operator()(int row, Vec3 matrix_times_z) const {
    const Vec3 direction = z[row] + beta * p[row];
    const Vec3 image = matrix_times_z + beta * q[row];
    p[row] = direction;
    q[row] = image;
    return dot(direction, image);
  }
};

// x += αp, r -= αq, z = M⁻¹r. Returns r·z.
struct UpdatePhase {
  const CgState& state;
  const Vec3* r;
  Vec3* next_r;
  double alpha;

  YASPS_HD double operator()(int row) const {
    const Vec3 residual = r[row] - alpha * state.q[row];
    const Vec3 z = state.preconditioner.apply(row, r, alpha, state.q);
    state.x[row] += alpha * state.p[row];
    next_r[row] = residual;
    state.z[row] = z;
    return dot(residual, z);
  }
};

struct DotPhase {
  const Vec3* a;
  const Vec3* b;

  YASPS_HD double operator()(int row) const { return dot(a[row], b[row]); }
};

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Team>
YASPS_HD LinearReport run_conjugate_gradient(Team& team, const CgState& state) {
  Vec3* r = state.r;
  Vec3* next_r = state.next_r;
  LinearReport report;
  double alpha = 0;
  double rho = 0;
  double initial = 0;
  bool guessing = state.guess != nullptr;
  for (bool first = true, restart = true;; first = false) {
    const double previous = rho;
    rho = team.sum(UpdatePhase{state, r, next_r, alpha});
    exchange_values(r, next_r);
    if (first) initial = rho;
    report.residual = initial > 0 ? std::sqrt(std::fabs(rho) / initial) : 0;
    report.finite = is_finite(rho);
    report.converged = report.finite && report.residual <= state.options.tolerance;
    if (report.converged || !report.finite || report.iterations == state.options.max_iterations) break;

    // The guess is the first direction, so it gets its best multiple and can do no harm.
    const double slope = guessing ? team.sum(DotPhase{r, state.guess}) : rho;
    const double curvature = team.multiply(
        DirectionPhase{guessing ? state.guess : state.z, state.p, state.q, restart ? 0 : rho / previous});
    ++report.iterations;
    if (!guessing && !(curvature > 0)) {
      // The matrix is not positive definite. What x has so far descends; failing that, p does.
      report.finite = is_finite(curvature);
      if (restart) team.sum(UpdatePhase{state, r, next_r, 1});
      break;
    }
    alpha = curvature > 0 ? slope / curvature : 0;
    restart = guessing;
    guessing = false;
  }
  return report;
}

// Implemented in cg_cuda.cu and cg_cpu.cpp.
LinearReport solve_on_cuda(Device& device, const CgState& state, Buffer<Key>& long_rows);
LinearReport solve_on_cpu(Device& device, const CgState& state);

}  // namespace yasps

#pragma once

// Preconditioned conjugate gradients, written once. A team runs each phase over all rows, sums what the
// rows return, and lets no one go on before all have finished: threads on the CPU, one whole grid on a GPU.

#include "engine/linear/block_jacobi.h"
#include "engine/linear/linear_options.h"

namespace yasps {

struct CgState {
  SystemMatrix matrix;
  const CompactBlock* compact;  // stands in for the lasting part, or is null
  BlockJacobi::View preconditioner;
  LinearOptions options;
  const Vec3* right_side;
  const float* weights;
  const Vec3* guess;  // may be null
  Vec3* x;
  Vec3* r;  // the residual of x on entry
  Vec3* next_r;
  Vec3* z;
  Vec3* p;  // p and q are zero on entry
  Vec3* q;
};

// What a phase sums over the rows.
struct Sums {
  double plain = 0;
  double weighted = 0;

  YASPS_HD Sums operator+(const Sums& other) const {
    return {plain + other.plain, weighted + other.weighted};
  }
};

// p = z + βp, and q = Ap by the same recurrence, which saves waiting for p. Sums p·q.
struct DirectionPhase {
  const Vec3* input;  // z
  Vec3* p;
  Vec3* q;
  double beta;

  YASPS_HD Sums operator()(int row, Vec3 product) const {
    const Vec3 direction = input[row] + beta * p[row];
    const Vec3 image = product + beta * q[row];
    p[row] = direction;
    q[row] = image;
    return {dot(direction, image)};
  }
};

// r = b - Ax.
struct ResidualPhase {
  const Vec3* input;  // x
  const Vec3* right_side;
  Vec3* r;

  YASPS_HD Sums operator()(int row, Vec3 product) const {
    r[row] = right_side[row] - product;
    return {};
  }
};

// x += αp, r -= αq, z = M⁻¹r. Sums r·z.
struct UpdatePhase {
  const CgState& state;
  const Vec3* r;
  Vec3* next_r;
  double alpha;

  YASPS_HD Sums operator()(int row) const {
    const Vec3 residual = r[row] - alpha * state.q[row];
    const Vec3 z = state.preconditioner.apply(row, r, alpha, state.q);
    state.x[row] += alpha * state.p[row];
    next_r[row] = residual;
    state.z[row] = z;
    return {dot(residual, z), state.weights[row] * dot(residual, z)};
  }
};

struct DotPhase {
  const Vec3* a;
  const Vec3* b;

  YASPS_HD Sums operator()(int row) const { return {dot(a[row], b[row])}; }
};

// With a compact matrix, the end is judged by the exact one's residual, and iteration goes on with the exact
// one if need be: single precision costs no accuracy.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Team>
YASPS_HD LinearReport run_conjugate_gradient(Team& team, const CgState& state) {
  const auto share = [](double part, double whole) { return whole > 0 ? std::fabs(part) / whole : 0; };
  const CompactBlock* compact = state.compact;
  Vec3* r = state.r;
  Vec3* next_r = state.next_r;
  LinearReport report;
  double alpha = 0;
  double rho = 0;
  Sums initial;
  bool guessing = state.guess != nullptr;
  for (bool first = true, restart = true, stuck = false;; first = false) {
    const Sums sums = team.sum(UpdatePhase{state, r, next_r, alpha});
    const double beta = restart ? 0 : sums.plain / rho;
    rho = sums.plain;
    exchange_values(r, next_r);
    if (first) initial = sums;
    report.residual = std::sqrt(greater(share(rho, initial.plain), share(sums.weighted, initial.weighted)));
    report.finite = report.finite && is_finite(rho);
    // A little past the tolerance, so that the exact residual nearly always meets it too.
    report.converged =
        report.finite && report.residual <= (compact != nullptr ? 0.99 : 1) * state.options.tolerance;
    if (!report.finite || report.iterations == state.options.max_iterations) break;
    if (report.converged || stuck) {
      if (compact == nullptr || first) break;
      compact = nullptr;
      team.multiply(ResidualPhase{state.x, state.right_side, r}, compact);
      alpha = 0;
      restart = true;
      stuck = false;
      continue;
    }

    // The guess is the first direction, so it gets its best multiple and can do no harm.
    const double slope = guessing ? team.sum(DotPhase{r, state.guess}).plain : rho;
    const double curvature =
        team.multiply(DirectionPhase{guessing ? state.guess : state.z, state.p, state.q, beta}, compact)
            .plain;
    ++report.iterations;
    report.finite = is_finite(curvature);
    // Where the matrix is not positive definite, what x has so far descends; failing that, p does.
    stuck = !guessing && !(curvature > 0);
    alpha = curvature > 0 ? slope / curvature : (stuck && restart && compact == nullptr ? 1 : 0);
    restart = guessing;
    guessing = false;
  }
  return report;
}

// Implemented in cg_cuda.cu and cg_cpu.cpp.
LinearReport solve_on_cuda(Device& device, const CgState& state, Buffer<Key>& long_rows);
LinearReport solve_on_cpu(Device& device, const CgState& state);

}  // namespace yasps

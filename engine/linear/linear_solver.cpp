#include "engine/linear/linear_solver.h"

#include "engine/device/parallel.h"
#include "engine/linear/cg_iteration.h"

namespace yasps {

LinearReport LinearSolver::solve(const LinearProblem& problem, const LinearOptions& options, Vec3* solution) {
  Device& device = vectors_.device();
  const std::size_t n = problem.matrix.size;
  if (n == 0) return {0, 0, true, true};
  preconditioner_.update(problem.matrix, problem.held);
  Vec3* work = vectors_.resize(6 * n);
  Vec3* guess = problem.guess == nullptr ? nullptr : work + 5 * n;
  // A tight tolerance is beyond single precision, and a small matrix gains nothing from it.
  const BlockRows lasting = problem.matrix.lasting;
  CompactBlock* compact =
      options.tolerance >= 1e-4 && n >= 1000 ? compact_.resize(lasting.capacity) : nullptr;
  for_each(device, compact == nullptr ? 0 : lasting.capacity, [=] YASPS_HD(int k) {
    if (k >= lasting.offsets[n]) return;
    CompactBlock block{{}, lasting.columns[k]};
    for (int e = 0; e < 9; ++e) block.entries[e] = static_cast<float>(lasting.blocks[k][e % 3][e / 3]);
    compact[k] = block;
  });
  const CgState state{problem.matrix,
                      compact,
                      preconditioner_.view(),
                      options,
                      problem.right_side,
                      problem.weights,
                      guess,
                      solution,
                      work,
                      work + n,
                      work + 2 * n,
                      work + 3 * n,
                      work + 4 * n};
  for_each(device, problem.matrix.size, [=] YASPS_HD(int row) {
    const bool free = problem.held[row] == 0;
    state.r[row] = free ? problem.right_side[row] : Vec3{};
    if (free && problem.prescribed != nullptr) state.r[row] -= problem.matrix.times(row, problem.prescribed);
    if (guess != nullptr) guess[row] = free ? problem.guess[row] : Vec3{};
    state.x[row] = problem.prescribed == nullptr ? Vec3{} : problem.prescribed[row];
    state.p[row] = state.q[row] = Vec3{};
  });
#ifdef __CUDACC__
  if (device.is_cuda()) return solve_on_cuda(device, state, long_rows_);
#endif
  return solve_on_cpu(device, state);
}

}  // namespace yasps

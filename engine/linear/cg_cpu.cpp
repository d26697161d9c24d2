#include <numeric>
#include <vector>

#include "engine/linear/cg_iteration.h"

namespace yasps {
namespace {

class ThreadTeam {
 public:
  ThreadTeam(Device& device, const SystemMatrix& matrix)
      : device_(device), matrix_(matrix), partial_(matrix.size / kGrain + 1) {}

  template <class Phase>
  double sum(const Phase& phase) {
    device_.for_each_chunk(matrix_.size, kGrain, [&](int chunk, int begin, int end) {
      double total = 0;
      for (int row = begin; row < end; ++row) total += phase(row);
      partial_[chunk] = total;
    });
    return std::accumulate(partial_.begin(), partial_.end(), 0.0);
  }

  double multiply(const DirectionPhase& phase) {
    return sum([&](int row) { return phase(row, matrix_.times(row, phase.z)); });
  }

 private:
  static constexpr int kGrain = 512;
  Device& device_;
  const SystemMatrix& matrix_;
  std::vector<double> partial_;
};

}  // namespace

LinearReport solve_on_cpu(Device& device, const CgState& state) {
  ThreadTeam team(device, state.matrix);
  return run_conjugate_gradient(team, state);
}

}  // namespace yasps

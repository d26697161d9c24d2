#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "engine/linear/cg_iteration.h"

namespace yasps {
namespace {

constexpr int kGrain = 512;

#ifdef __x86_64__
#define YASPS_FOR_EACH_PROCESSOR __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define YASPS_FOR_EACH_PROCESSOR
#endif

// Each column of a block is one SIMD vector, whose fourth lane is ignored.
YASPS_FOR_EACH_PROCESSOR void multiply_compact(const int* offsets, const CompactBlock* blocks, const Vec3* x,
                                               int rows, Vec3* products) {
  using Floats = float __attribute__((vector_size(16)));
  using Doubles = double __attribute__((vector_size(32)));
  for (int row = 0; row < rows; ++row) {
    Doubles sums[3] = {};
    for (const CompactBlock* block = blocks + offsets[row]; block != blocks + offsets[row + 1]; ++block) {
#pragma GCC unroll 3
      for (int k = 0; k < 3; ++k) {
        Floats column;
        std::memcpy(&column, reinterpret_cast<const char*>(block) + 3 * k * sizeof(float), sizeof(column));
        sums[k] += Doubles{column[0], column[1], column[2], column[3]} * x[block->column][k];
      }
    }
    const Doubles total = sums[0] + sums[1] + sums[2];
    products[row] = {total[0], total[1], total[2]};
  }
}

class ThreadTeam {
 public:
  ThreadTeam(Device& device, const SystemMatrix& matrix)
      : device_(device), matrix_(matrix), partial_(matrix.size / kGrain + 1) {}

  template <class Phase>
  Sums sum(const Phase& phase) {
    return sum_chunks([&](int begin, int end) {
      Sums total;
      for (int row = begin; row < end; ++row) total = total + phase(row);
      return total;
    });
  }

  template <class Phase>
  Sums multiply(const Phase& phase, const CompactBlock* compact) {
    if (compact == nullptr) return sum([&](int row) { return phase(row, matrix_.times(row, phase.input)); });
    return sum_chunks([&](int begin, int end) {
      std::array<Vec3, kGrain> products;
      multiply_compact(matrix_.lasting.offsets + begin, compact, phase.input, end - begin, products.data());
      Sums total;
      for (int row = begin; row < end; ++row)
        total = total + phase(row, products[row - begin] + matrix_.changing.times(row, phase.input));
      return total;
    });
  }

 private:
  template <class Chunk>
  Sums sum_chunks(const Chunk& sum_of) {
    device_.for_each_chunk(matrix_.size, kGrain,
                           [&](int chunk, int begin, int end) { partial_[chunk] = sum_of(begin, end); });
    return std::accumulate(partial_.begin(), partial_.end(), Sums{});
  }

  Device& device_;
  const SystemMatrix& matrix_;
  std::vector<Sums> partial_;
};

}  // namespace

LinearReport solve_on_cpu(Device& device, const CgState& state) {
  ThreadTeam team(device, state.matrix);
  return run_conjugate_gradient(team, state);
}

}  // namespace yasps

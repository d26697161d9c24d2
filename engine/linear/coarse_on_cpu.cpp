#include "engine/linear/coarse_on_cpu.h"

#include <algorithm>

#include "engine/linear/simd.h"

namespace yasps {
namespace {

// One row of A times the modes of each aggregate up to its own. Lanes are modes.
struct RowTimesModes {
  Floats sums[kAggregates][9];
  unsigned touched = 0;

  void add(const CgSystem& system, const BlockRows& part, int index, const Chunk& chunk, Slot slot) {
    const ChunkLayout& layout = system.layouts[index];
    const unsigned limit = layout.aggregate_starts[slot.aggregate + 1];
    for (int k = part.offsets[slot.row]; k < part.offsets[slot.row + 1]; ++k) {
      const unsigned other = system.slot_of[part.columns[k]] - index * kChunkRows;
      if (other >= limit) continue;
      const unsigned aggregate = layout.slots[other].aggregate;
      Floats* sum = sums[aggregate];
      if ((touched >> aggregate & 1) == 0) std::fill_n(sum, 9, Floats{});
      touched |= 1U << aggregate;
      const Floats modes = load_floats(&chunk.modes[other]);
      const Mat3& block = part.blocks[k];
      const float on_diagonal = part.columns[k] == slot.row ? 1 + kCoarseDamping : 1;
      YASPS_UNROLL
      for (int e = 0; e < 9; ++e)
        sum[e] += static_cast<float>(block[e / 3][e % 3]) * (e % 4 == 0 ? on_diagonal : 1) * modes;
    }
  }
};

// The sweep operator (Goodnight 1979) on the lower triangle, which leaves minus the inverse. A mode whose
// pivot is not positive is left out.
void sweep(double (*a)[kCoarseSize], int size) {
  double diagonal[kCoarseSize];
  for (int k = 0; k < size; ++k) diagonal[k] = a[k][k] *= 1 + kCoarseDamping;
  for (int k = 0; k < size; ++k) {
    double column[kCoarseSize];
    for (int i = 0; i < size; ++i) column[i] = i < k ? a[k][i] : a[i][k];
    const double reciprocal = coarse_reciprocal(column[k], diagonal[k]);
    // Four rows share each load of the column.
    for (int i = 0; i < size; i += 4) {
      const double factors[4] = {column[i] * reciprocal, column[i + 1] * reciprocal, column[i + 2] * reciprocal,
                                 column[i + 3] * reciprocal};
      for (int first = 0; first <= i; first += 4) {
        YASPS_UNROLL
        for (int m = 0; m < 4; ++m) {
#pragma omp simd
          for (int j = 0; j < 4; ++j) a[i + m][first + j] -= factors[m] * column[first + j];
        }
      }
    }
    for (int i = 0; i < size; ++i) (i < k ? a[k][i] : a[i][k]) = column[i] * reciprocal;
    a[k][k] = -reciprocal;
  }
}

int coarse_size(const ChunkLayout& layout) {
  int aggregates = kAggregates;
  while (layout.aggregate_starts[aggregates - 1] == layout.aggregate_starts[kAggregates]) --aggregates;
  return aggregates * kAggregateSize;
}

}  // namespace

YASPS_FOR_EACH_PROCESSOR void build_coarse(const CgSystem& system, int index, const Chunk& chunk,
                                           CoarseMatrix& result) {
  const ChunkLayout& layout = system.layouts[index];
  const int size = coarse_size(layout);
  alignas(32) double matrix[kCoarseSize][kCoarseSize] = {};
  for (int a = 0; a < size / kAggregateSize; ++a) {
    Floats blocks[kAggregates][kModes][9] = {};
    for (int s = layout.aggregate_starts[a]; s < layout.aggregate_starts[a + 1]; ++s) {
      RowTimesModes row;
      row.add(system, system.matrix.lasting, index, chunk, layout.slots[s]);
      row.add(system, system.matrix.changing, index, chunk, layout.slots[s]);
      for (unsigned left = row.touched; left != 0; left &= left - 1) {
        const int b = __builtin_ctz(left);
        for (int k = 0; k < kModes; ++k) {
          YASPS_UNROLL
          for (int e = 0; e < 9; ++e) blocks[b][k][e] += chunk.modes[s][k] * row.sums[b][e];
        }
      }
    }
    for (int i = 0; i < kAggregateSize; ++i) {
      for (int j = 0; j < (a + 1) * kAggregateSize; ++j)
        matrix[a * kAggregateSize + i][j] = blocks[j / kAggregateSize][i / 3][i % 3 * 3 + j % 3][j / 3 % kModes];
    }
  }
  sweep(matrix, size);
  for (int i = 0; i < kCoarseSize; ++i) {
    for (int j = 0; j <= i; ++j)
      result.entries[i][j] = result.entries[j][i] = static_cast<float>(-kCoarseWeight * matrix[i][j]);
  }
}

YASPS_FOR_EACH_PROCESSOR void add_coarse(const ChunkLayout& layout, const Chunk& chunk,
                                         const CoarseMatrix& coarse, ChunkVector& z) {
  alignas(32) float correction[kCoarseSize] = {};
  for (int a = 0; a < kAggregates; ++a) {
    Floats restricted[3] = {};
    for (int s = layout.aggregate_starts[a]; s < layout.aggregate_starts[a + 1]; ++s) {
      const Floats modes = load_floats(&chunk.modes[s]);
      restricted[0] += static_cast<float>(chunk.r.x[s]) * modes;
      restricted[1] += static_cast<float>(chunk.r.y[s]) * modes;
      restricted[2] += static_cast<float>(chunk.r.z[s]) * modes;
    }
#pragma omp simd
    for (int j = 0; j < kCoarseSize; ++j) {
      float sum = 0;
      YASPS_UNROLL
      for (int i = 0; i < kAggregateSize; ++i)
        sum += restricted[i % 3][i / 3] * coarse.entries[a * kAggregateSize + i][j];
      correction[j] += sum;
    }
  }
  for (int a = 0; a < kAggregates; ++a) {
    const float* motion = correction + a * kAggregateSize;
#pragma omp simd
    for (int s = layout.aggregate_starts[a]; s < layout.aggregate_starts[a + 1]; ++s) {
      z.x[s] += chunk.coarse_move(s, motion, 0);
      z.y[s] += chunk.coarse_move(s, motion, 1);
      z.z[s] += chunk.coarse_move(s, motion, 2);
    }
  }
}

}  // namespace yasps

// Builds the coarse matrix P'AP row by row in SIMD, inverts it, and applies it.

#include "engine/linear/coarse_on_cpu.h"

#include <algorithm>

namespace yasps {
namespace {

// Inverts a symmetric matrix in place by the sweep operator (Goodnight 1979), which leaves minus the inverse.
// It uses only the lower triangle, and first scales the matrix to a unit diagonal by `scales`.
//
// Sweeping a pivot d then subtracts u u' / d from the whole matrix, where u is the pivot's column with 1
// taken from the pivot's own entry, and subtracts 2 from that entry. Four such updates are made in one pass
// over the matrix. A mode whose pivot is not positive gets a scale of zero, which leaves it out.
void sweep(double (*a)[kCoarseSize], int size, double* scales) {
  constexpr int kBatch = 4;
  for (int i = 0; i < size; ++i) {
    a[i][i] *= 1 + kCoarseDamping;
    scales[i] = a[i][i] > 0 ? 1 / std::sqrt(a[i][i]) : 0;
    for (int j = 0; j <= i; ++j) a[i][j] *= scales[i] * scales[j];
  }
  for (int first = 0; first < size; first += kBatch) {
    alignas(32) double u[kBatch][kCoarseSize];
    double reciprocals[kBatch];
    for (int m = 0; m < kBatch; ++m) {
      const int k = first + m;
      std::copy_n(a[k], k, u[m]);
      for (int i = k; i < size; ++i) u[m][i] = a[i][k];
      for (int earlier = 0; earlier < m; ++earlier) {
        const double factor = u[earlier][k] * reciprocals[earlier];
#pragma omp simd
        for (int i = 0; i < size; ++i) u[m][i] -= factor * u[earlier][i];
      }
      reciprocals[m] = coarse_reciprocal(u[m][k], 1.0);
      if (reciprocals[m] == 0) scales[k] = 0;
      u[m][k] -= 1;
      a[k][k] -= 2;
    }
    for (int i = 0; i < size; ++i) {
      double factors[kBatch];
      for (int m = 0; m < kBatch; ++m) factors[m] = u[m][i] * reciprocals[m];
#pragma omp simd
      for (int j = 0; j < (i / 4 + 1) * 4; ++j)
        a[i][j] -= factors[0] * u[0][j] + factors[1] * u[1][j] + factors[2] * u[2][j] + factors[3] * u[3][j];
    }
  }
}

}  // namespace

YASPS_FOR_EACH_PROCESSOR void invert_coarse(double (*matrix)[kCoarseSize], Segment aggregates,
                                            CoarseMatrix& result) {
  const int size = (aggregates.end - aggregates.begin) * kAggregateSize;
  double scales[kCoarseSize] = {};
  sweep(matrix, size, scales);
  const int first = aggregates.begin * kAggregateSize;
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j)
      result.entries[first + i][first + j] = result.entries[first + j][first + i] =
          static_cast<float>(-kCoarseWeight * scales[i] * scales[j] * matrix[i][j]);
  }
}

YASPS_FOR_EACH_PROCESSOR void build_coarse(const CgSystem& system, const Piece& piece, const Chunk& chunk,
                                           const CompactBlock* compact, CoarseMatrix& result) {
  const ChunkLayout& layout = system.layouts[piece.chunk];
  const int* starts = layout.aggregate_starts + piece.aggregates.begin;
  const int size = (piece.aggregates.end - piece.aggregates.begin) * kAggregateSize;
  alignas(32) double matrix[kCoarseSize][kCoarseSize];
  std::fill_n(matrix[0], size * kCoarseSize, 0);
  for (int a = 0; a < size / kAggregateSize; ++a) {
    CoarseSums sums;
    for (int s = starts[a]; s < starts[a + 1]; ++s) {
      for_each_block(system.matrix, layout.slots[s], compact, [&](int column, const auto& entry) {
        // Only the lower triangle is needed, and so only the piece's aggregates up to the row's own.
        const int other = system.slot_of[column] - piece.chunk * kChunkRows;
        if (other < piece.slots.begin || other >= starts[a + 1]) return;
        sums.add(layout.slots[other].aggregate - piece.aggregates.begin, load_floats(&chunk.modes[other]),
                 other == s, entry);
      });
      sums.end_row(chunk.modes[s]);
    }
    for (int i = 0; i < kAggregateSize; ++i) {
      for (int j = 0; j < (a + 1) * kAggregateSize; ++j)
        matrix[a * kAggregateSize + i][j] = sums.at(j / kAggregateSize, i, j % kAggregateSize);
    }
  }
  invert_coarse(matrix, piece.aggregates, result);
}

YASPS_FOR_EACH_PROCESSOR void add_coarse(const ChunkLayout& layout, Segment aggregates, const Chunk& chunk,
                                         const CoarseMatrix& coarse, ChunkVector& z) {
  // First restrict the residual to the modes and multiply by the inverse, and then spread the result over the
  // rows.
  alignas(32) float correction[kCoarseSize] = {};
  for (int a = aggregates.begin; a < aggregates.end; ++a) {
    Floats restricted[3] = {};
    for (int s = layout.aggregate_starts[a]; s < layout.aggregate_starts[a + 1]; ++s) {
      const Floats modes = load_floats(&chunk.modes[s]);
      restricted[0] += static_cast<float>(chunk.r.x[s]) * modes;
      restricted[1] += static_cast<float>(chunk.r.y[s]) * modes;
      restricted[2] += static_cast<float>(chunk.r.z[s]) * modes;
    }
#pragma omp simd
    for (int j = aggregates.begin * kAggregateSize; j < aggregates.end * kAggregateSize; ++j) {
      float sum = 0;
      YASPS_UNROLL
      for (int i = 0; i < kAggregateSize; ++i)
        sum += restricted[i % 3][i / 3] * coarse.entries[a * kAggregateSize + i][j];
      correction[j] += sum;
    }
  }
  for (int a = aggregates.begin; a < aggregates.end; ++a) {
    const float* motion = correction + a * kAggregateSize;
#pragma omp simd
    for (int s = layout.aggregate_starts[a]; s < layout.aggregate_starts[a + 1]; ++s) {
      z.x[s] += affine_move(chunk.modes[s], motion, 0);
      z.y[s] += affine_move(chunk.modes[s], motion, 1);
      z.z[s] += affine_move(chunk.modes[s], motion, 2);
    }
  }
}

}  // namespace yasps

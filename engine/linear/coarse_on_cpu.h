#pragma once

// The preconditioner's coarse level on the CPU; chunk.h has its formula.

#include <utility>

#include "engine/device/cpu/simd.h"
#include "engine/linear/chunk.h"

namespace yasps {

// Calls visit(column, entry) for each block of a slot's row, where entry(i, j) reads that block in single
// precision. `compact` is the row's copy of the lasting part, or null, and is moved on to the next slot's.
template <class Visit>
void for_each_block(const SystemMatrix& matrix, Slot slot, const CompactBlock*& compact, const Visit& visit) {
  const auto visit_exact = [&](const BlockRows& part) {
    for (int k = part.offsets[slot.row]; k < part.offsets[slot.row + 1]; ++k)
      visit(part.columns[k], [&](int i, int j) { return static_cast<float>(part.blocks[k][i][j]); });
  };
  if (compact == nullptr || slot.width == 0) visit_exact(matrix.lasting);
  for (int k = 0; compact != nullptr && k < slot.width; ++k, ++compact)
    visit(compact->column, [&](int i, int j) { return compact->at(i, j); });
  visit_exact(matrix.changing);
}

// Sums the blocks of P'AP that couple some rows with each aggregate or region, one row at a time. The four
// SIMD lanes are the column's modes.
class CoarseSums {
 public:
  // Adds a block of the present row, whose column lies in aggregate `b`. entry(i, j) reads the block.
  template <class Entry>
  void add(unsigned b, Floats modes, bool is_diagonal, const Entry& entry) {
    touched_ |= 1U << b;
    const Floats damped = (is_diagonal ? 1 + kCoarseDamping : 1) * modes;
    YASPS_UNROLL
    for (int e = 0; e < 9; ++e) row_[b][e] += entry(e / 3, e % 3) * (e % 4 == 0 ? damped : modes);
  }

  void end_row(const Float4& modes) {
    for (; touched_ != 0; touched_ &= touched_ - 1) {
      const int b = __builtin_ctz(touched_);
      YASPS_UNROLL
      for (int e = 0; e < 9; ++e) {
        const Floats sum = std::exchange(row_[b][e], Floats{});
        YASPS_UNROLL
        for (int k = 0; k < kModes; ++k) blocks_[b][k][e] += modes[k] * sum;
      }
    }
  }

  // Entry (i, j) of the block for aggregate `b`, in the order of CoarseMatrix.
  float at(int b, int i, int j) const { return blocks_[b][i / 3][i % 3 * 3 + j % 3][j / 3]; }

 private:
  Floats blocks_[kAggregates][kModes][9] = {};
  Floats row_[kAggregates][9] = {};  // of A P
  unsigned touched_ = 0;             // a bit for each aggregate whose entries of `row_` are not zero
};

// Writes ω times the inverse of `matrix` as the diagonal block of `result` for these aggregates. It reads the
// lower triangle, from the first row on, and overwrites it.
void invert_coarse(double (*matrix)[kCoarseSize], Segment aggregates, CoarseMatrix& result);

// Writes C = ω (P'AP)⁻¹ for one piece, as a diagonal block of its chunk's `result`. The chunk's `modes` must
// be set. `compact` is the piece's copy of the lasting part, or null.
void build_coarse(const CgSystem& system, const Piece& piece, const Chunk& chunk, const CompactBlock* compact,
                  CoarseMatrix& result);

// z += P C P'r, for the piece's rows.
void add_coarse(const ChunkLayout& layout, Segment aggregates, const Chunk& chunk, const CoarseMatrix& coarse,
                ChunkVector& z);

}  // namespace yasps

#pragma once

// The preconditioner's coarse level on the CPU; chunk.h has its formula.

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

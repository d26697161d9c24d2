#pragma once

// The preconditioner's coarse level on the CPU; chunk.h has its formula.

#include "engine/linear/chunk.h"

namespace yasps {

// Writes C = ω (P'AP)⁻¹ for one piece, as a diagonal block of its chunk's `result`. The chunk's `modes` must
// be set. `compact` is the piece's copy of the lasting part, or null.
void build_coarse(const CgSystem& system, const Piece& piece, const Chunk& chunk, const CompactBlock* compact,
                  CoarseMatrix& result);

// z += P C P'r, for the piece's rows.
void add_coarse(const ChunkLayout& layout, Segment aggregates, const Chunk& chunk, const CoarseMatrix& coarse,
                ChunkVector& z);

}  // namespace yasps

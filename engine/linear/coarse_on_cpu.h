#pragma once

#include "engine/linear/chunk.h"

namespace yasps {

// Forms and inverts P'AP for one chunk, whose `modes` must be set.
void build_coarse(const CgSystem& system, int index, const Chunk& chunk, CoarseMatrix& result);

// z += P C P'r, for the rows of the chunk's aggregates.
void add_coarse(const ChunkLayout& layout, const Chunk& chunk, const CoarseMatrix& coarse, ChunkVector& z);

}  // namespace yasps

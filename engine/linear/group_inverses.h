#pragma once

// Block Jacobi for groups of rows, such as the twelve DOFs of an affine body; see chunk_layout.h.

#include "engine/linear/chunk.h"

namespace yasps {

// Writes the inverse of each group's diagonal block to `system.group_inverses`. Rows that are held or asleep
// get zero.
void invert_groups(Device& device, const CgSystem& system);

}  // namespace yasps

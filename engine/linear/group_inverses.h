#pragma once

#include "engine/linear/chunk.h"

namespace yasps {

// Inverts the diagonal block of each group of rows in `count` chunks. Held rows get zero.
void invert_groups(Device& device, const LinearProblem& problem, const ChunkLayout* chunks, int count,
                   Mat3* inverses);

}  // namespace yasps

#pragma once

// Loops over the rows of the assembled matrix, for Minimizer. All arrays are in device memory.

#include "engine/linear/block_matrix.h"
#include "engine/minimizer/block_gather.h"
#include "engine/minimizer/held_axes.h"

namespace yasps {

// result = matrix x. It is quickest where x is mostly zero.
void multiply(Device& device, const SystemMatrix& matrix, const Vec3* x, Vec3* result);
// For each chosen row, writes the size of the largest diagonal entry of its diagonal block.
void write_diagonal(Device& device, const SystemMatrix& matrix, NodeChoice choice, double* result);
// The linear solver can hold only whole rows. For a row that is held along only some axes, this zeroes the
// entries that couple those axes to anything else, so a zero right side there gives a zero solution. It
// returns a matrix with the same pattern, whose values are in `blocks`. Rows that are not chosen are zero.
BlockRows set_held_axes_apart(const BlockRows& matrix, int rows, const HeldAxes* held, NodeChoice choice,
                              Buffer<Mat3>& blocks);
// Copies `values` with zero along the held axes. `result` may be the same array.
void clear_held_axes(Device& device, int nodes, const HeldAxes* held, const Vec3* values, Vec3* result);
// result = a + factor b
void add_nodes(Device& device, int nodes, const Vec3* a, double factor, const Vec3* b, Vec3* result);

}  // namespace yasps

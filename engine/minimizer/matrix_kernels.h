#pragma once

// Loops over the rows of the assembled matrix.

#include "engine/linear/block_matrix.h"
#include "engine/minimizer/block_gather.h"
#include "engine/minimizer/held_axes.h"

namespace yasps {

// result = matrix x. It is quickest where x is mostly zero.
void multiply(Device& device, const SystemMatrix& matrix, const Vec3* x, Vec3* result);
// The largest diagonal entry of each chosen row.
void write_diagonal(Device& device, const SystemMatrix& matrix, NodeChoice choice, double* result);
// The same matrix on `blocks`, in which a held axis of a row that is otherwise free couples to nothing else.
// The rows that are not chosen are zero.
BlockRows set_held_axes_apart(const BlockRows& matrix, int rows, const HeldAxes* held, NodeChoice choice,
                              Buffer<Mat3>& blocks);
// `result` may be `values`.
void clear_held_axes(Device& device, int nodes, const HeldAxes* held, const Vec3* values, Vec3* result);
// result = a + factor b
void add_nodes(Device& device, int nodes, const Vec3* a, double factor, const Vec3* b, Vec3* result);

}  // namespace yasps

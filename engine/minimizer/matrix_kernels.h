#pragma once

// Loops over the rows of the assembled matrix.

#include "engine/linear/block_matrix.h"
#include "engine/minimizer/block_gather.h"

namespace yasps {

// result = matrix x. It is quickest where x is mostly zero.
void multiply(Device& device, const SystemMatrix& matrix, const Vec3* x, Vec3* result);
// The largest diagonal entry of each chosen row.
void write_diagonal(Device& device, const SystemMatrix& matrix, NodeChoice choice, double* result);
// result = a + factor b
void add_nodes(Device& device, int nodes, const Vec3* a, double factor, const Vec3* b, Vec3* result);

}  // namespace yasps

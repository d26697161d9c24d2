#pragma once

// Sparse matrices of 3x3 blocks, in block compressed sparse row (BSR) form. Throughout this folder, a *row*
// is a row of blocks, and so stands for three unknowns.

#include "engine/base/vec3.h"
#include "engine/device/buffer.h"

namespace yasps {

// A view of a matrix in device memory. The blocks of row i are those from offsets[i] up to offsets[i + 1], in
// ascending order of their columns.
struct BlockRows {
  const int* offsets = nullptr;
  const int* columns = nullptr;
  const Mat3* blocks = nullptr;
  int capacity = 0;  // at least the number of blocks

  YASPS_HD int width(int row) const { return offsets[row + 1] - offsets[row]; }

  // Part of a row's product with x: the sum over every stride-th block from `begin` up to `end`. Several
  // threads can share a row in this way.
  YASPS_HD Vec3 times(int begin, int end, int stride, const Vec3* x) const {
    Vec3 sum;
    for (int k = begin; k < end; k += stride) sum += blocks[k] * x[columns[k]];
    return sum;
  }
  YASPS_HD Vec3 times(int row, const Vec3* x) const { return times(offsets[row], offsets[row + 1], 1, x); }
  // The same for an x that is mostly zero. It does not load the blocks that would be multiplied by zero.
  YASPS_HD Vec3 times_sparse(int begin, int end, int stride, const Vec3* x) const {
    Vec3 sum;
    for (int k = begin; k < end; k += stride) {
      const Vec3 v = x[columns[k]];
      if (v.x != 0 || v.y != 0 || v.z != 0) sum += blocks[k] * v;
    }
    return sum;
  }

  YASPS_HD Mat3 at(int row, int column) const {
    const int k = lower_bound_index(columns, offsets[row], offsets[row + 1], column);
    return k < offsets[row + 1] && columns[k] == column ? blocks[k] : Mat3{};
  }
};

struct BlockMatrix {
  explicit BlockMatrix(Device& device) : offsets(device), columns(device), blocks(device) {}
  BlockRows rows() const { return {offsets.data(), columns.data(), blocks.data(), blocks.count()}; }

  Buffer<int> offsets;
  Buffer<int> columns;
  Buffer<Mat3> blocks;
};

// The Hessian, which is symmetric but is stored whole. It is the sum of two parts. The *lasting* part comes
// from fixed primitives such as tets, so its pattern is planned once. The *changing* part comes from dynamic
// ones such as contacts, and is planned again whenever they change.
struct SystemMatrix {
  int size = 0;
  BlockRows lasting;
  BlockRows changing;

  YASPS_HD int width(int row) const { return lasting.width(row) + changing.width(row); }
  YASPS_HD Vec3 times(int row, const Vec3* x) const { return lasting.times(row, x) + changing.times(row, x); }
  YASPS_HD Mat3 at(int row, int column) const { return lasting.at(row, column) + changing.at(row, column); }
};

}  // namespace yasps

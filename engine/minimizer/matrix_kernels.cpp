// The kernels of matrix_kernels.h, written once for both back ends.

#include "engine/minimizer/matrix_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {

// A row of a body that many vertices touch is long, so threads share it.
void multiply(Device& device, const SystemMatrix& matrix, const Vec3* x, Vec3* result) {
  sum_segments<Vec3>(
      device, matrix.size,
      [=] YASPS_HD(int row) {
        return Segment{0, matrix.width(row)};
      },
      [=] YASPS_HD(int row, int begin, int /*end*/, int stride) {
        const auto times = [=](const BlockRows& part) {
          return part.times_sparse(part.offsets[row] + begin, part.offsets[row + 1], stride, x);
        };
        return times(matrix.lasting) + times(matrix.changing);
      },
      [=] YASPS_HD(int row, Vec3 sum) { result[row] = sum; });
}

void write_diagonal(Device& device, const SystemMatrix& matrix, NodeChoice choice, double* result) {
  for_each(device, matrix.size, [=] YASPS_HD(int row) {
    if (!choice.has(row)) return;
    const Mat3 block = matrix.at(row, row);
    result[row] = max_abs({block.x.x, block.y.y, block.z.z});
  });
}

BlockRows set_held_axes_apart(const BlockRows& matrix, int rows, const HeldAxes* held, NodeChoice choice,
                              Buffer<Mat3>& blocks) {
  Mat3* result = blocks.resize(matrix.capacity);
  for_each(
      blocks.device(), rows,
      [=] YASPS_HD(int row) {
        const auto axes_of = [=](int node) { return is_wholly_held(held[node]) ? HeldAxes{0} : held[node]; };
        for (int k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k) {
          const int column = matrix.columns[k];
          const Mat3 block = choice.has(row) ? matrix.blocks[k] : Mat3{};
          const auto row_of = [=](int axis) {
            if (!holds_axis(axes_of(row), axis)) return free_part(axes_of(column), block[axis]);
            return column == row ? held_part(held_axis(axis), block[axis]) : Vec3{};
          };
          result[k] = {row_of(0), row_of(1), row_of(2)};
        }
      },
      kHeavyGrain);
  return {matrix.offsets, matrix.columns, result, matrix.capacity};
}

void clear_held_axes(Device& device, int nodes, const HeldAxes* held, const Vec3* values, Vec3* result) {
  for_each(device, nodes, [=] YASPS_HD(int node) { result[node] = free_part(held[node], values[node]); });
}

void add_nodes(Device& device, int nodes, const Vec3* a, double factor, const Vec3* b, Vec3* result) {
  for_each(device, nodes, [=] YASPS_HD(int node) { result[node] = a[node] + factor * b[node]; });
}

}  // namespace yasps

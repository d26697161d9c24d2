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

void add_nodes(Device& device, int nodes, const Vec3* a, double factor, const Vec3* b, Vec3* result) {
  for_each(device, nodes, [=] YASPS_HD(int node) { result[node] = a[node] + factor * b[node]; });
}

}  // namespace yasps

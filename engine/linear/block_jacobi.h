#pragma once

#include <vector>

#include "engine/linear/block_matrix.h"

namespace yasps {

// `count` groups, one after another, of `size` block rows each: a vertex is one row and an affine body four.
struct RowGroups {
  int count;
  int size;
};

// The inverses of the groups' diagonal blocks. Held rows get zero, so the solver never moves them.
class BlockJacobi {
 public:
  // Larger groups are split. A GPU reserves the stack for inverting one in every thread that it can hold.
  static constexpr int kLargestGroup = 4;

  struct Row {
    int first;    // of its group
    int size;     // of its group
    int inverse;  // where this row's `size` blocks start
  };

  struct View {
    const Row* rows;
    const Mat3* inverses;

    // One row of M⁻¹ (r - alpha q).
    YASPS_HD Vec3 apply(int row, const Vec3* r, double alpha, const Vec3* q) const {
      const Row group = rows[row];
      Vec3 z;
      for (int k = 0; k < group.size; ++k)
        z += inverses[group.inverse + k] * (r[group.first + k] - alpha * q[group.first + k]);
      return z;
    }
  };

  explicit BlockJacobi(Device& device) : rows_(device), inverses_(device) {}

  void set_groups(const std::vector<RowGroups>& groups);
  void update(const SystemMatrix& matrix, const std::uint8_t* held);
  View view() const { return {rows_.data(), inverses_.data()}; }

 private:
  Buffer<Row> rows_;
  Buffer<Mat3> inverses_;
};

}  // namespace yasps

#pragma once

// Multiplies two levels of the Jacobian together before a Hessian is lifted through them.
//
// A Hessian by a sum over a list of n instances would lift to n² blocks between those instances, and each of
// these would lift again, although the instances share most of their nodes. For 24 tets around a vertex, that
// is (24 x 4)² = 9,216 blocks. The tets have only 15 vertices, so the product of the Jacobians gives 225.

#include <span>

#include "engine/base/portable.h"
#include "engine/device/kernel_types.h"
#include "engine/linear/block_matrix.h"

namespace yasps {

class ComposedJacobian {
 public:
  explicit ComposedJacobian(Device& device) : matrix_(device), starts_(device), terms_(device) {}

  // The result has the same rows as `plain`, except that each row in `composed` is multiplied by the rows
  // that its columns name.
  void plan(const BlockMatrix& plain, std::span<const Segment> composed);
  // Computes the blocks again, after those of `plain` have changed.
  void update(const BlockMatrix& plain);
  BlockRows rows() const { return matrix_.rows(); }

  // The product of two blocks of the plain Jacobian, or just `outer` if `inner` is negative.
  struct Term {
    int outer;
    int inner;
  };

 private:
  BlockMatrix matrix_;
  Buffer<int> starts_;  // of each entry's terms
  Buffer<Term> terms_;
};

}  // namespace yasps

#pragma once

// A Hessian on a sum over a list of n instances lifts to n² blocks between those, and each of these lifts
// again, although the instances share most of their own nodes. So the two Jacobians are multiplied first. For
// the tets about a vertex, that makes 225 blocks of 9,216.

#include <span>

#include "engine/base/portable.h"
#include "engine/device/kernel_types.h"
#include "engine/linear/block_matrix.h"

namespace yasps {

class ComposedJacobian {
 public:
  explicit ComposedJacobian(Device& device) : matrix_(device), starts_(device), terms_(device) {}

  // It has the rows of `plain`, but those of `composed` lead to what their own columns lead to.
  void plan(const BlockMatrix& plain, std::span<const Segment> composed);
  void update(const BlockMatrix& plain);
  BlockRows rows() const { return matrix_.rows(); }

  // A product of two entries of the plain Jacobian, or with no `inner` the one.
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

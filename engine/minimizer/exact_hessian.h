#pragma once

// Newton's method uses a Hessian that is made positive, and that leaves out the curvature of `linearized`
// values. Stability, vibrations and the last digits of a solution need the true one.

#include "engine/minimizer/minimizer.h"

namespace yasps {

// It is over the targets of a minimizer, whose nodes, holds and islands it has. Its vectors are in device
// memory and by node, as those of NodeVectors are.
class ExactHessian {
 public:
  // Of all the minimizer's energies, or of these, which need not be among them. The minimizer's kernels serve
  // wherever they can. It must outlive this.
  explicit ExactHessian(Minimizer& minimizer) : ExactHessian(minimizer, minimizer.energies()) {}
  ExactHessian(Minimizer& minimizer, std::span<const Attribute* const> energies);

  // At the present values, for the islands that are awake.
  void assemble();
  // With the rows and columns of held values too.
  SystemMatrix matrix() const { return exact_.matrix(); }
  const HeldAxes* held() const { return exact_.held_.data(); }
  const Vec3* gradient() const { return exact_.gradient_.data(); }

  // See Minimizer::multiply_free.
  void multiply(const Vec3* vector, Vec3* result) const { exact_.multiply_free(vector, result); }

 private:
  Minimizer* minimizer_;
  Minimizer exact_;
};

}  // namespace yasps

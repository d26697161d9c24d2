#pragma once

// Kernels for reverse-mode differentiation. The *adjoint* of a value is the derivative of some loss by it.
// Given the adjoints w of a formula f, a reverse kernel writes those of all that f reads: the gradient of
// w·f.

#include <functional>
#include <tuple>

#include "engine/compiler/kernel_builder.h"
#include "engine/compiler/tangents.h"

namespace yasps {

// An attribute, or its tangent.
struct Quantity {
  const Attribute* attribute;
  bool is_tangent;

  bool operator==(const Quantity&) const = default;
  bool operator<(const Quantity& other) const {
    return std::tie(attribute, is_tangent) < std::tie(other.attribute, other.is_tangent);
  }
};

// The part of a reverse kernel's row that is for one quantity: its `components`, for one route after another.
struct Outflow {
  Quantity quantity;
  std::vector<Route> routes;
  std::vector<int> components;
  int first;
};

// Argument 0 has the formula's adjoints, and argument 1 gets a row of `width` numbers for each instance. With
// no code, the formula merely shows another attribute, and its adjoints are those rows already.
struct ReverseKernel {
  GeneratedKernel kernel;
  std::vector<Outflow> outflows;
  int width = 0;
};

// For the formula of a piece or, with `tangents`, for that formula's tangent. It writes the adjoints of the
// quantities that are `wanted`.
ReverseKernel reverse_kernel(Jit& jit, const Attribute::Piece& piece, const std::string& label,
                             Tangents* tangents, const std::function<bool(Quantity)>& wanted);

}  // namespace yasps

#pragma once

#include <span>

#include "engine/symbolic/matrix.h"

namespace yasps {

// `variables` are distinct inputs in all of these.

// One row for each output, one column for each variable.
Matrix jacobian(std::span<const Expr> outputs, std::span<const Expr> variables);

// The derivative of each output as the variables move along `direction`.
std::vector<Expr> directional_derivative(std::span<const Expr> outputs, std::span<const Expr> variables,
                                         std::span<const Expr> direction);

// By reverse mode.
std::vector<Expr> gradient_of(Expr function, std::span<const Expr> variables);

// The gradient of the function's slope as `moving` go along `direction`. The direction's entries may be among
// the variables. It is reverse mode over forward mode, and stays right where singular values repeat.
std::vector<Expr> gradient_of_slope(Expr function, std::span<const Expr> moving,
                                    std::span<const Expr> direction, std::span<const Expr> variables);

struct Derivatives {
  Matrix gradient;
  Matrix hessian;  // the lower triangle repeats the upper's nodes
};

// Reverse mode for the gradient, and forward mode over that for the Hessian.
Derivatives differentiate(Expr function, std::span<const Expr> variables);

}  // namespace yasps

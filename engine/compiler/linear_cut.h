#pragma once

// Finds the best place to differentiate an energy. If E(x) = f(A x + b), then its Hessian is A' ∇²f A, and A
// is constant. So only f needs to be differentiated twice and projected, and the fewer arguments it has, the
// cheaper that is. Those arguments are the *cut*.

#include <span>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

// The fewest nodes, each affine in `variables`, through which alone `function` depends on them. For a tet's
// energy they are the nine entries of the deformation gradient. Of several cuts of that size, this returns
// the one nearest to the function.
std::vector<Expr> narrowest_linear_cut(Expr function, std::span<const Expr> variables);

// Judges only by the structure of the expressions, so it does not see nonlinear terms that cancel.
bool is_affine_in(std::span<const Expr> outputs, std::span<const Expr> variables);

}  // namespace yasps

#pragma once

// The symbolic gradient and Hessian of one instance of an energy. Newton's method needs a Hessian that is
// positive semidefinite, so each instance's is *projected*: its negative eigenvalues are removed.

#include <optional>
#include <span>

#include "engine/symbolic/derivatives.h"

namespace yasps {

// The most values that one projection may couple.
constexpr int kMaxProjected = 48;

// The gradient and Hessian by `variables`, which come three to a node. Both are found at the narrowest linear
// cut (linear_cut.h) and then pulled back. With a `mode` (see runtime/project.h), the Hessian is projected at
// the cut. That is done block by block if it is block diagonal, and in the frame of the SVD if the energy is
// isotropic.
Derivatives local_derivatives(Expr energy, std::span<const Expr> variables, std::optional<Expr> mode);

}  // namespace yasps

#pragma once

#include <optional>
#include <span>

#include "engine/symbolic/derivatives.h"

namespace yasps {

// The most variables that one Hessian may be projected in.
constexpr int kMaxProjected = 48;

// One instance's gradient and Hessian by `variables`, which come three to a node. Both are found at the
// narrowest linear cut and pulled back. With a `mode` (see runtime/project.h) the Hessian is projected at the
// cut: block by block where it is block diagonal, and in the frame of the SVD where the energy is isotropic.
Derivatives local_derivatives(Expr energy, std::span<const Expr> variables, std::optional<Expr> mode);

}  // namespace yasps

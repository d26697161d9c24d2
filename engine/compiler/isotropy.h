#pragma once

// Detects isotropic energies from their formulas. The Hessian of such an energy can be projected far more
// cheaply; see local_derivatives.cpp.

#include <optional>
#include <span>

#include "engine/symbolic/matrix.h"

namespace yasps {

// Arranges nine inputs as a 3x3 matrix F such that function(P F Q) = function(F) for all rotations P and Q,
// whatever values its other inputs take. Returns nothing if it finds no such arrangement. `jacobian` holds
// the derivatives of the nine by the coordinates of some points, which suggest the arrangement.
std::optional<Matrix> find_isotropic_matrix(Expr function, std::span<const Expr> inputs,
                                            const Matrix& jacobian);

}  // namespace yasps

#pragma once

// Chooses which operations of a Hessian may be done in single precision. A Hessian sets only the rate at
// which Newton's method converges, so its round-off does not change the solution.

#include <span>

#include "engine/symbolic/traversal.h"

namespace yasps {

// Returns the nodes of a Hessian that may be in single precision: its projections, the SVD of their frame,
// and the sums and products that follow those. Their inputs stay in double precision, which includes the
// differences of positions and the user's own formula. So does everything that the `exact` values need.
NodeMap<bool> find_single_nodes(std::span<const Expr> hessian, std::span<const Expr> exact);

}  // namespace yasps

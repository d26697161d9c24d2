#pragma once

#include <span>

#include "engine/symbolic/traversal.h"

namespace yasps {

// The nodes of a Hessian that may be computed in single precision: its projections, the SVD of their frame,
// and the sums and products that follow those. What they are given stays in double precision, and with it
// the differences of positions and the user's own formula. So does all that the `exact` values need.
NodeMap<bool> find_single_nodes(std::span<const Expr> hessian, std::span<const Expr> exact);

}  // namespace yasps

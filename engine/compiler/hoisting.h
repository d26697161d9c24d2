#pragma once

// *Hoisting* moves the parts of a formula that seldom change into a kernel of their own, whose results are
// stored. The inverse of a tet's rest shape is an example: it need not be computed in every iteration.

#include <functional>
#include <span>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

// Returns the largest parts of a formula that read only *steady* inputs, which are those for which
// `is_steady` holds. It returns none unless loading them would cost much less than computing them.
// `load_cost` is the cost of one load, in multiplications.
std::vector<Expr> worth_hoisting(std::span<const Expr> formula, const std::function<bool(Expr)>& is_steady,
                                 int load_cost);

}  // namespace yasps

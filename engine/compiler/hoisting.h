#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

// The largest parts of a formula that read only inputs for which `is_steady` holds, if loading them would
// cost much less than computing them; otherwise none. `load_cost` is in multiplications.
std::vector<Expr> worth_hoisting(std::span<const Expr> formula, const std::function<bool(Expr)>& is_steady,
                                 int load_cost);

}  // namespace yasps

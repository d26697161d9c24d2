#pragma once

#include <span>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

// Midpoint-radius interval arithmetic, done symbolically: for each output, a bound on how far it moves from
// its value while each of `inputs` moves by at most its radius. Where no bound exists, the result evaluates
// to infinity or NaN.
std::vector<Expr> enclosure_radius(std::span<const Expr> outputs, std::span<const Expr> inputs,
                                   std::span<const Expr> radii);

}  // namespace yasps

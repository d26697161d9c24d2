#pragma once

#include <span>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

// The fewest nodes, each affine in `variables`, through which `function` depends on them: the nine entries
// of a deformation gradient, say. Of equally narrow cuts, the one nearest the function is returned.
std::vector<Expr> narrowest_linear_cut(Expr function, std::span<const Expr> variables);

// By their structure alone.
bool is_affine_in(std::span<const Expr> outputs, std::span<const Expr> variables);

}  // namespace yasps

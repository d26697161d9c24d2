#pragma once

// How singular values, and the functions of matrix_functions.h, get their derivatives.

#include <span>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

// Replaces each singular value by its second-order perturbation series about the present matrix, in which
// U, V and the values themselves are constants. With D = U'(F - F₀)V:
//   σᵢ = sᵢ + Dᵢᵢ + Σⱼ (Dᵢⱼ + Dⱼᵢ)² / 4(sᵢ - sⱼ) + (Dᵢⱼ - Dⱼᵢ)² / 4(sᵢ + sⱼ)
// Each Op::spectral is replaced by its own series.
std::vector<Expr> expand_singular_values(std::span<const Expr> roots);

// Sets F₀ = F, once the derivatives have been taken.
std::vector<Expr> collapse_expansion(std::span<const Expr> roots);

// For Hessians: moves singular values that nearly meet a millionth apart, so that the quotients
// (Ψᵢ - Ψⱼ) / (sᵢ - sⱼ) take their limits.
std::vector<Expr> separate_singular_values(std::span<const Expr> roots);

}  // namespace yasps

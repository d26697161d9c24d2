#include "engine/symbolic/svd_expansion.h"

#include "engine/symbolic/matrix_functions.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

bool is_singular_value(Expr node) {
  return node.op() == Op::part && node.operand(0).op() == Op::svd && node.index() >= kSvdValues &&
         node.index() < kSvdV;
}

Expr smallest_gap(Expr svd) { return 1e-6 * max(part(svd, kSvdValues), 1e-6); }

Expr series(Expr svd, int i) {
  const Matrix f(kMatrix3, expand_singular_values(svd.operands()));
  Matrix u(kMatrix3);
  Matrix v(kMatrix3);
  for (int k = 0; k < 9; ++k) {
    u[k] = part(svd, kSvdU + k);
    v[k] = part(svd, kSvdV + k);
  }
  const Matrix d = transpose(u) * f.map([](Expr e) { return e - operation(Op::detached, {e}); }) * v;
  const Expr s = part(svd, kSvdValues + i);
  Expr sum = s + d(i, i);
  for (int j = 0; j < 3; ++j) {
    if (j == i) continue;
    const Expr other = part(svd, kSvdValues + j);
    const Expr flip = d(i, j) + d(j, i);
    const Expr twist = d(i, j) - d(j, i);
    sum += flip * flip * (0.25 / (s - other)) + twist * twist * (0.25 / max(s + other, smallest_gap(svd)));
  }
  return sum;
}

}  // namespace

std::vector<Expr> expand_singular_values(std::span<const Expr> roots) {
  return rewrite(roots, [](Expr node) -> std::optional<Expr> {
    if (is_singular_value(node)) return series(node.operand(0), node.index() - kSvdValues);
    if (node.op() != Op::spectral) return std::nullopt;
    const Matrix a(kMatrix3, expand_singular_values(node.operands()));
    const Matrix at = a.map([](Expr e) { return operation(Op::detached, {e}); });
    return spectral_series(Spectral{node.index() / 9}, a, at)[node.index() % 9];
  });
}

std::vector<Expr> collapse_expansion(std::span<const Expr> roots) {
  return rewrite(roots, [](Expr node) {
    return node.op() == Op::detached ? std::optional(collapse_expansion(node.operands())[0]) : std::nullopt;
  });
}

std::vector<Expr> separate_singular_values(std::span<const Expr> roots) {
  return rewrite(roots, [](Expr node) -> std::optional<Expr> {
    if (!is_singular_value(node)) return std::nullopt;
    const Expr svd = node.operand(0);
    const Expr middle = part(svd, kSvdValues + 1);
    if (node == middle) return node;
    return node.index() == kSvdValues ? max(node, middle + smallest_gap(svd))
                                      : min(node, middle - smallest_gap(svd));
  });
}

}  // namespace yasps

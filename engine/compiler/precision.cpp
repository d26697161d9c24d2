// Marks the nodes for single precision in two passes: first what must stay exact, and then what follows from
// a projection or an SVD.

#include "engine/compiler/precision.h"

#include <algorithm>

namespace yasps {

NodeMap<bool> find_single_nodes(std::span<const Expr> hessian, std::span<const Expr> exact) {
  NodeMap<bool> is_exact;
  for (const Expr node : post_order(exact)) is_exact[node] = true;
  const std::vector<Expr> nodes = post_order(hessian);
  std::vector<Expr> projected;
  for (const Expr node : nodes) {
    if (node.op() == Op::project) std::ranges::copy(node.operands(), std::back_inserter(projected));
  }
  // Whatever a projection is given stays exact too, except for the SVD of its frame.
  for (const Expr node : post_order(projected)) {
    if (node.op() != Op::svd && node.op() != Op::part) is_exact[node] = true;
  }

  NodeMap<bool> is_single;
  for (const Expr node : nodes) {
    if (is_exact.contains(node)) continue;
    switch (node.op()) {
      case Op::svd:
      case Op::project: is_single[node] = true; break;
      case Op::part:
      case Op::add:
      case Op::subtract:
      case Op::multiply:
      case Op::negate:
        if (std::ranges::any_of(node.operands(),
                                [&](Expr e) { return !e.is_constant() && is_single.contains(e); }))
          is_single[node] = true;
        break;
      default: break;
    }
  }
  return is_single;
}

}  // namespace yasps

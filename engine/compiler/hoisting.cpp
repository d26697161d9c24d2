// Estimates what hoisting would save, by a rough count of operations.

#include "engine/compiler/hoisting.h"

#include <algorithm>

#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// In multiplications for each instance. A smaller saving does not repay another kernel.
constexpr int kLeastSaving = 40;

// The rough cost of a node, in multiplications.
int cost_of(Expr node) {
  switch (node.op()) {
    case Op::part: return 0;
    case Op::divide:
    case Op::sqrt: return 10;
    case Op::spectral: return 200;
    case Op::svd:
    case Op::project: return 1000;
    default: return node.op() >= Op::power && node.op() <= Op::tanh ? 40 : 1;
  }
}

// Whether a node's value can be stored as a number. Conditions and the results of whole routines cannot.
bool is_number(Expr node) {
  return (node.op() < Op::less || node.op() > Op::opposite) && node.op() != Op::svd &&
         node.op() != Op::project;
}

}  // namespace

std::vector<Expr> worth_hoisting(std::span<const Expr> formula, const std::function<bool(Expr)>& is_steady,
                                 int load_cost) {
  const std::vector<Expr> nodes = post_order(formula);
  NodeMap<bool> moves;
  for (const Expr node : nodes) {
    const std::vector<Expr> operands = node.operands();
    moves[node] = node.op() == Op::input
                      ? !is_steady(node)
                      : std::ranges::any_of(operands, [&](Expr e) { return moves.get(e); });
  }
  // If the whole formula is steady, it is evaluated only when its inputs change anyway.
  if (std::ranges::none_of(formula, [&](Expr e) { return moves.get(e); })) return {};

  const auto is_hoisted = [&](Expr node) {
    return !moves.get(node) && node.op() != Op::input && is_number(node);
  };
  const auto cost = [&](Expr node) { return node.op() == Op::input ? load_cost : cost_of(node); };
  std::vector<Expr> hoisted;
  // The saving is the cost of the whole formula, less that of the formula with loads in place of the hoisted
  // nodes.
  int saving = 0;
  for (const Expr node : nodes) saving += cost(node);
  for (const Expr node : post_order(formula, is_hoisted)) {
    if (is_hoisted(node)) hoisted.push_back(node);
    saving -= is_hoisted(node) ? load_cost : cost(node);
  }
  return saving >= kLeastSaving ? hoisted : std::vector<Expr>{};
}

}  // namespace yasps

#include "engine/compiler/hoisting.h"

#include <algorithm>

#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// A smaller saving does not repay another kernel.
constexpr int kLeastSaving = 40;

// In multiplications, roughly.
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
  // A formula that is steady throughout is evaluated only when it changes anyway.
  if (std::ranges::none_of(formula, [&](Expr e) { return moves.get(e); })) return {};

  const auto is_hoisted = [&](Expr node) {
    return !moves.get(node) && node.op() != Op::input && is_number(node);
  };
  const auto cost = [&](Expr node) { return node.op() == Op::input ? load_cost : cost_of(node); };
  std::vector<Expr> hoisted;
  int saving = 0;
  for (const Expr node : nodes) saving += cost(node);
  for (const Expr node : post_order(formula, is_hoisted)) {
    if (is_hoisted(node)) hoisted.push_back(node);
    saving -= is_hoisted(node) ? load_cost : cost(node);
  }
  return saving >= kLeastSaving ? hoisted : std::vector<Expr>{};
}

}  // namespace yasps

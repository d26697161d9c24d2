#include "engine/symbolic/traversal.h"

namespace yasps {

std::vector<Expr> post_order(std::span<const Expr> roots, const std::function<bool(Expr)>& is_leaf) {
  struct Visit {
    Expr node;
    int next;
    int arity;
  };
  std::vector<Expr> order;
  std::vector<Visit> stack;  // a long sum is as deep as it is long, so this cannot recurse
  NodeMap<bool> seen;
  const auto enter = [&](Expr node) {
    if (node.is_constant() || seen.contains(node)) return;
    seen[node] = true;
    stack.push_back({node, 0, is_leaf && is_leaf(node) ? 0 : node.arity()});
  };
  for (const Expr root : roots) {
    enter(root);
    while (!stack.empty()) {
      Visit& top = stack.back();
      if (top.next < top.arity) {
        enter(top.node.operand(top.next++));
      } else {
        order.push_back(top.node);
        stack.pop_back();
      }
    }
  }
  return order;
}

std::vector<Expr> inputs_of(std::span<const Expr> roots) {
  std::vector<Expr> nodes = post_order(roots);
  std::erase_if(nodes, [](Expr node) { return node.op() != Op::input; });
  return nodes;
}

namespace {

// `before` may replace a node with all that is under it, and `after` one whose operands have been rebuilt.
// Either may be empty.
std::vector<Expr> rebuilt(std::span<const Expr> roots, const std::function<std::optional<Expr>(Expr)>& before,
                          const std::function<std::optional<Expr>(Expr, const std::vector<Expr>&)>& after) {
  NodeMap<Expr> image;
  const auto image_of = [&](Expr e) { return e.is_constant() ? e : image.get(e); };
  const auto is_replaced = [&](Expr node) {
    const auto replacement = before ? before(node) : std::nullopt;
    if (replacement) image[node] = *replacement;
    return replacement.has_value();
  };
  for (const Expr node : post_order(roots, is_replaced)) {
    if (image.contains(node)) continue;
    std::vector<Expr> operands = node.operands();
    for (Expr& operand : operands) operand = image_of(operand);
    if (const auto replacement = after ? after(node, operands) : std::nullopt) {
      image[node] = *replacement;
    } else {
      image[node] = operands.empty() ? node : operation(node.op(), operands, node.index());
    }
  }
  std::vector<Expr> result(roots.begin(), roots.end());
  for (Expr& root : result) root = image_of(root);
  return result;
}

}  // namespace

std::vector<Expr> rewrite(std::span<const Expr> roots,
                          const std::function<std::optional<Expr>(Expr)>& replace) {
  return rebuilt(roots, replace, {});
}

std::vector<Expr> rebuild(std::span<const Expr> roots,
                          const std::function<std::optional<Expr>(Expr, const std::vector<Expr>&)>& replace) {
  return rebuilt(roots, {}, replace);
}

std::vector<Expr> substitute(std::span<const Expr> roots, std::span<const Expr> from,
                             std::span<const Expr> to) {
  NodeMap<Expr> replacement;
  for (std::size_t i = 0; i < from.size(); ++i) replacement[from[i]] = to[i];
  return rewrite(roots, [&](Expr node) {
    return replacement.contains(node) ? std::optional(replacement.get(node)) : std::nullopt;
  });
}

}  // namespace yasps

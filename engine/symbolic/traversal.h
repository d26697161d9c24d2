#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

// The nodes under `roots`, each once and after its operands; numbers are left out. The operands of a node
// for which `is_leaf` holds are not visited.
std::vector<Expr> post_order(std::span<const Expr> roots, const std::function<bool(Expr)>& is_leaf = {});

// The inputs under `roots`, in order of first use.
std::vector<Expr> inputs_of(std::span<const Expr> roots);

// Rebuilds `roots`, in any graph, with each node for which `replace` has an answer replaced.
std::vector<Expr> rewrite(std::span<const Expr> roots,
                          const std::function<std::optional<Expr>(Expr)>& replace);

// The same from the leaves up: `replace` is given each node with its operands as they have been rebuilt.
std::vector<Expr> rebuild(std::span<const Expr> roots,
                          const std::function<std::optional<Expr>(Expr, const std::vector<Expr>&)>& replace);

std::vector<Expr> substitute(std::span<const Expr> roots, std::span<const Expr> from,
                             std::span<const Expr> to);

// A value for some nodes of one graph. Numbers and other nodes read as T's default.
template <class T>
class NodeMap {
 public:
  T& operator[](Expr node) { return values_[node.id()]; }
  bool contains(Expr node) const { return values_.contains(node.id()); }
  T get(Expr node) const {
    const auto found = values_.find(node.id());
    return found == values_.end() ? T{} : found->second;
  }

 private:
  std::unordered_map<int, T> values_;
};

}  // namespace yasps

#include "engine/symbolic/expr.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/symbolic/matrix_functions.h"
#include "engine/symbolic/numeric.h"

namespace yasps {
namespace {

std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 31)) * 0x9e3779b97f4a7c15ULL;
  return bits ^ (bits >> 29);
}

bool commutes(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::equal || op == Op::both || op == Op::either;
}

bool is_negated(Expr e) { return e.op() == Op::negate; }

Expr integer_power(Expr base, int exponent) {
  if (exponent < 0) return 1 / integer_power(base, -exponent);
  if (exponent == 0) return 1;
  if (exponent == 1) return base;
  const Expr even = integer_power(base * base, exponent / 2);
  return exponent % 2 == 0 ? even : even * base;
}

std::optional<Expr> simplify_sum(Expr a, Expr b) {
  if (a.is(0)) return b;
  if (b.is(0)) return a;
  if (is_negated(b)) return a - b.operand(0);
  if (is_negated(a)) return b - a.operand(0);
  return std::nullopt;
}

std::optional<Expr> simplify_difference(Expr a, Expr b) {
  if (a == b) return Expr(0);
  if (b.is(0)) return a;
  if (a.is(0)) return -b;
  if (is_negated(b)) return a + b.operand(0);
  if (is_negated(a)) return -(a.operand(0) + b);
  return std::nullopt;
}

// Signs move outward and numbers to the left, so that more products are found to be equal.
std::optional<Expr> simplify_product(Expr a, Expr b) {
  if (b.is_constant()) return b * a;
  if (a.is(0)) return Expr(0);
  if (a.is(1)) return b;
  if (a.is_constant() && a.value() < 0) return -(-a * b);
  if (is_negated(a)) return -(a.operand(0) * b);
  if (is_negated(b)) return -(a * b.operand(0));
  if (a.is_constant() && b.op() == Op::multiply && b.operand(0).is_constant()) {
    return a * b.operand(0) * b.operand(1);
  }
  // This gives norm(v)^2 finite derivatives at v = 0.
  if (a == b && a.op() == Op::sqrt) return a.operand(0);
  return std::nullopt;
}

std::optional<Expr> simplify_quotient(Expr a, Expr b) {
  if (a.is(0)) return Expr(0);
  int exponent = 0;
  if (b.is_constant() && std::frexp(std::fabs(b.value()), &exponent) == 0.5) return 1 / b.value() * a;
  if (is_negated(a)) return -(a.operand(0) / b);
  if (is_negated(b)) return -(a / b.operand(0));
  return std::nullopt;
}

std::optional<Expr> simplify_power(Expr a, Expr b) {
  constexpr double kLargestExpanded = 32;
  if (b.is(0.5)) return sqrt(a);
  if (b.is_constant() && b.value() == std::round(b.value()) && std::fabs(b.value()) <= kLargestExpanded) {
    return integer_power(a, static_cast<int>(b.value()));
  }
  return std::nullopt;
}

// `decisive` is the truth value that settles the result: 0 for `both`, 1 for `either`.
std::optional<Expr> simplify_logic(Expr a, Expr b, double decisive) {
  if (a.is(decisive) || b.is(decisive)) return Expr(decisive);
  if (a.is_constant() || a == b) return b;
  if (b.is_constant()) return a;
  const auto negates = [](Expr p, Expr q) { return p.op() == Op::opposite && p.operand(0) == q; };
  if (negates(a, b) || negates(b, a)) return Expr(decisive);
  return std::nullopt;
}

std::optional<Expr> simplify_select(Expr condition, Expr a, Expr b) {
  if (condition.is_constant()) return condition.is(0) ? b : a;
  if (a == b) return a;
  if (condition.op() == Op::opposite) return operation(Op::select, {condition.operand(0), b, a});
  const auto repeats = [&](Expr e) { return e.op() == Op::select && e.operand(0) == condition; };
  if (repeats(a)) return operation(Op::select, {condition, a.operand(1), b});
  if (repeats(b)) return operation(Op::select, {condition, a, b.operand(2)});
  return std::nullopt;
}

std::optional<Expr> simplify(Op op, std::span<const Expr> x) {
  switch (op) {
    case Op::add: return simplify_sum(x[0], x[1]);
    case Op::subtract: return simplify_difference(x[0], x[1]);
    case Op::multiply: return simplify_product(x[0], x[1]);
    case Op::divide: return simplify_quotient(x[0], x[1]);
    case Op::power: return simplify_power(x[0], x[1]);
    case Op::both: return simplify_logic(x[0], x[1], 0);
    case Op::either: return simplify_logic(x[0], x[1], 1);
    case Op::select: return simplify_select(x[0], x[1], x[2]);
    case Op::negate:
    case Op::opposite: return x[0].op() == op ? std::optional(x[0].operand(0)) : std::nullopt;
    default: return std::nullopt;
  }
}

Expr as_condition(Expr truth) {
  if (truth.op() == Op::select) {
    if (truth.operand(1).is(1) && truth.operand(2).is(0)) return truth.operand(0);
    if (truth.operand(1).is(0) && truth.operand(2).is(1)) return operation(Op::opposite, {truth.operand(0)});
  }
  return operation(Op::opposite, {operation(Op::equal, {truth, 0})});
}

Expr as_truth(Expr condition) { return operation(Op::select, {condition, 1, 0}); }

}  // namespace

std::vector<Expr> Expr::operands() const {
  std::vector<Expr> result(arity());
  for (int i = 0; i < arity(); ++i) result[i] = operand(i);
  return result;
}

Expr Graph::node(Op op, std::span<const Expr> operands, int index) {
  std::uint64_t hash = 0;
  for (const Expr& operand : operands) {
    if (!operand.is_constant() && operand.graph() != this) {
      throw ModelError("values from different scenes cannot be combined");
    }
    const std::uint64_t bits =
        operand.is_constant() ? ~std::bit_cast<std::uint64_t>(operand.value()) : operand.id() + 1UL;
    hash = commutes(op) ? hash + scramble(bits) : scramble(hash + bits);
  }
  hash = scramble(hash + (static_cast<std::uint64_t>(index) << 8) + static_cast<std::uint64_t>(op));

  // The first order seen is kept, so generated source does not depend on what else is in the graph.
  for (auto [match, end] = by_hash_.equal_range(hash); match != end; ++match) {
    const Node& known = nodes_[match->second];
    if (known.op != op || known.index != index || known.arity != count_of(operands)) continue;
    const auto first = operands_.begin() + known.first_operand;
    if (std::equal(operands.begin(), operands.end(), first) ||
        (commutes(op) && std::equal(operands.rbegin(), operands.rend(), first))) {
      return {*this, match->second};
    }
  }
  if (size() == kMaxNodes) {
    throw ModelError("the formula is too large: with its derivatives it has over ", kMaxNodes,
                     " operations; split it into several energies");
  }
  if (op == Op::input) symbols_ = std::max(symbols_, index + 1);
  nodes_.push_back({op, index, count_of(operands_), count_of(operands)});
  operands_.insert(operands_.end(), operands.begin(), operands.end());
  by_hash_.emplace(hash, size() - 1);
  return {*this, size() - 1};
}

Expr operation(Op op, std::span<const Expr> operands, int index) {
  const auto variable =
      std::find_if(operands.begin(), operands.end(), [](Expr e) { return !e.is_constant(); });
  if (variable == operands.end()) {
    if (op == Op::spectral)
      return spectral_value(Spectral{index / 9}, {kMatrix3, {operands.begin(), operands.end()}})[index % 9];
    std::array<double, 3> x{};
    for (std::size_t i = 0; i < std::min(operands.size(), x.size()); ++i) x[i] = operands[i].value();
    return calculate(op, x[0], x[1], x[2]);
  }
  if (const auto simpler = simplify(op, operands)) return *simpler;
  return variable->graph()->node(op, operands, index);
}

Expr operation(Op op, std::initializer_list<Expr> operands, int index) {
  return operation(op, std::span(operands.begin(), operands.size()), index);
}

Expr compare(Op comparison, Expr a, Expr b) { return as_truth(operation(comparison, {a, b})); }
Expr both(Expr a, Expr b) { return as_truth(operation(Op::both, {as_condition(a), as_condition(b)})); }
Expr either(Expr a, Expr b) { return as_truth(operation(Op::either, {as_condition(a), as_condition(b)})); }
Expr select(Expr truth, Expr a, Expr b) { return operation(Op::select, {as_condition(truth), a, b}); }

}  // namespace yasps

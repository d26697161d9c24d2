#include "engine/symbolic/enclosure.h"

#include <algorithm>

#include "engine/base/portable.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// 1 / gap while the gap is positive.
Expr reciprocal_of_positive(Expr gap) { return select(less(0, gap), 1 / gap, kInfinity); }

// A condition's "radius" is 1 where it may change and 0 where it cannot.
Expr radius_of(Expr node, const NodeMap<Expr>& radius) {
  const Expr a = node.operand(0);
  const Expr b = node.arity() > 1 ? node.operand(1) : Expr();
  const Expr ra = radius.get(a);
  const Expr rb = radius.get(b);
  // The sum bounds both ends of a monotone function, and passes on a NaN from either.
  const auto monotone = [&] { return abs(operation(node.op(), {a + ra}) - operation(node.op(), {a - ra})); };
  switch (node.op()) {
    case Op::add:
    case Op::subtract: return ra + rb;
    case Op::multiply: return abs(a) * rb + ra * (abs(b) + rb);
    case Op::divide: return (ra + abs(node) * rb) * reciprocal_of_positive(abs(b) - rb);
    case Op::negate:
    case Op::sin:
    case Op::cos:
    case Op::tanh: return ra;
    case Op::tan: return ra * pow(reciprocal_of_positive(abs(cos(a)) - ra), 2);
    case Op::atan2: return (ra + rb) * reciprocal_of_positive(sqrt(a * a + b * b) - ra - rb);
    case Op::power: {
      const Expr log_radius = log(a + ra) - log(a - ra);
      return abs(node) * (exp(abs(log(a)) * rb + log_radius * (abs(b) + rb)) - 1);
    }
    case Op::sqrt:
    case Op::exp:
    case Op::log:
    case Op::asin:
    case Op::acos:
    case Op::floor: return monotone();
    case Op::less:
    case Op::less_equal:
    case Op::equal: return 1 - less(ra + rb, abs(a - b));
    case Op::both:
    case Op::either:
    case Op::opposite: return either(ra, rb);
    case Op::select: {
      const Expr c = node.operand(2);
      return select(ra, abs(b - c) + rb + radius.get(c), operation(Op::select, {a, rb, radius.get(c)}));
    }
    case Op::linearized: return ra;
    case Op::frozen:
    case Op::detached: return 0;
    default: return kInfinity;
  }
}

}  // namespace

std::vector<Expr> enclosure_radius(std::span<const Expr> outputs, std::span<const Expr> inputs,
                                   std::span<const Expr> radii) {
  NodeMap<Expr> radius;
  for (std::size_t i = 0; i < inputs.size(); ++i) radius[inputs[i]] = radii[i];
  for (const Expr node : post_order(outputs)) {
    if (std::ranges::any_of(node.operands(), [&](Expr e) { return !radius.get(e).is(0); })) {
      radius[node] = radius_of(node, radius);
    }
  }
  std::vector<Expr> result;
  for (const Expr output : outputs) result.push_back(radius.get(output));
  return result;
}

}  // namespace yasps

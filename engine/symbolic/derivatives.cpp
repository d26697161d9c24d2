#include "engine/symbolic/derivatives.h"

#include <algorithm>

#include "engine/base/portable.h"
#include "engine/symbolic/svd_expansion.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// The derivative of a node by its i-th operand. Nodes that are piecewise constant have none.
Expr partial(Expr node, int i) {
  const Expr a = node.operand(0);
  const Expr b = node.arity() > 1 ? node.operand(1) : Expr();
  switch (node.op()) {
    case Op::linearized:
    case Op::add: return 1;
    case Op::subtract: return i == 0 ? 1 : -1;
    case Op::multiply: return i == 0 ? b : a;
    case Op::divide: return i == 0 ? 1 / b : -node * (1 / b);
    case Op::negate: return -1;
    case Op::power: return i == 0 ? b * pow(a, b - 1) : node * log(a);
    case Op::sqrt: return 0.5 * (1 / node);
    case Op::exp: return node;
    case Op::log: return 1 / a;
    case Op::sin: return cos(a);
    case Op::cos: return -sin(a);
    case Op::tan: return 1 + node * node;
    case Op::asin: return 1 / sqrt(1 - a * a);
    case Op::acos: return -(1 / sqrt(1 - a * a));
    case Op::atan2: return (i == 0 ? b : -a) * (1 / (a * a + b * b));
    case Op::tanh: return 1 - node * node;
    default: return 0;
  }
}

std::vector<Expr> forward(const std::vector<Expr>& order, NodeMap<Expr> tangent,
                          std::span<const Expr> outputs) {
  for (const Expr node : order) {
    Expr sum;
    if (node.op() == Op::select) {
      sum = operation(Op::select,
                      {node.operand(0), tangent.get(node.operand(1)), tangent.get(node.operand(2))});
    } else {
      for (int i = 0; i < node.arity(); ++i) {
        const Expr change = tangent.get(node.operand(i));
        if (!change.is(0)) sum += partial(node, i) * change;
      }
    }
    if (!sum.is(0)) tangent[node] = sum;
  }
  std::vector<Expr> result;
  for (const Expr output : outputs) result.push_back(tangent.get(output));
  return result;
}

Matrix forward_jacobian(std::span<const Expr> outputs, std::span<const Expr> variables) {
  const std::vector<Expr> order = post_order(outputs);
  Matrix result(Shape{count_of(outputs), count_of(variables)});
  for (int j = 0; j < result.cols(); ++j) {
    NodeMap<Expr> seed;
    seed[variables[j]] = 1;
    const std::vector<Expr> column = forward(order, std::move(seed), outputs);
    for (int i = 0; i < result.rows(); ++i) result(i, j) = column[i];
  }
  return result;
}

// An adjoint that counts only while `guard` holds. Keeping the guard outside the products stops an
// infinite partial in a branch that is not taken from turning zero into NaN.
struct Adjoint {
  Expr guard;
  Expr value;

  Expr guarded() const { return operation(Op::select, {guard, value, 0}); }
  void add(const Adjoint& other) {
    if (other.value.is(0)) return;
    if (value.is(0)) {
      *this = other;
    } else if (guard == other.guard) {
      value += other.value;
    } else {
      *this = {operation(Op::either, {guard, other.guard}), guarded() + other.guarded()};
    }
  }
};

std::vector<Expr> reverse(Expr function, std::span<const Expr> variables) {
  const std::vector<Expr> order = post_order({&function, 1});
  NodeMap<bool> varies;
  for (const Expr variable : variables) varies[variable] = true;
  for (const Expr node : order) {
    if (std::ranges::any_of(node.operands(), [&](Expr e) { return varies.get(e); })) varies[node] = true;
  }
  NodeMap<Adjoint> adjoints;
  adjoints[function] = {1, 1};
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    const Adjoint adjoint = adjoints.get(*node);
    if (adjoint.value.is(0)) continue;
    for (int i = 0; i < node->arity(); ++i) {
      if (!varies.get(node->operand(i))) continue;
      if (node->op() != Op::select) {
        adjoints[node->operand(i)].add({adjoint.guard, adjoint.value * partial(*node, i)});
      } else if (i > 0) {
        const Expr taken = i == 1 ? node->operand(0) : operation(Op::opposite, {node->operand(0)});
        adjoints[node->operand(i)].add({operation(Op::both, {adjoint.guard, taken}), adjoint.value});
      }
    }
  }
  std::vector<Expr> gradient;
  for (const Expr variable : variables) gradient.push_back(adjoints.get(variable).guarded());
  return gradient;
}

}  // namespace

Matrix jacobian(std::span<const Expr> outputs, std::span<const Expr> variables) {
  const Matrix result = forward_jacobian(expand_singular_values(outputs), variables);
  return {result.shape(), collapse_expansion(result.entries())};
}

std::vector<Expr> directional_derivative(std::span<const Expr> outputs, std::span<const Expr> variables,
                                         std::span<const Expr> direction) {
  const std::vector<Expr> expanded = expand_singular_values(outputs);
  NodeMap<Expr> seed;
  for (std::size_t i = 0; i < variables.size(); ++i) seed[variables[i]] = direction[i];
  return collapse_expansion(forward(post_order(expanded), std::move(seed), expanded));
}

std::vector<Expr> gradient_of(Expr function, std::span<const Expr> variables) {
  return collapse_expansion(reverse(expand_singular_values({&function, 1})[0], variables));
}

std::vector<Expr> gradient_of_slope(Expr function, std::span<const Expr> moving,
                                    std::span<const Expr> direction, std::span<const Expr> variables) {
  const std::vector<Expr> expanded = expand_singular_values({&function, 1});
  NodeMap<Expr> seed;
  for (std::size_t i = 0; i < moving.size(); ++i) seed[moving[i]] = direction[i];
  const Expr slope = forward(post_order(expanded), std::move(seed), expanded)[0];
  return separate_singular_values(collapse_expansion(reverse(slope, variables)));
}

Derivatives differentiate(Expr function, std::span<const Expr> variables) {
  const std::vector<Expr> gradient = reverse(expand_singular_values({&function, 1})[0], variables);
  Matrix hessian = forward_jacobian(gradient, variables);
  for (int i = 0; i < hessian.rows(); ++i) {
    for (int j = 0; j < i; ++j) hessian(i, j) = hessian(j, i);
  }
  return {Matrix::vector(collapse_expansion(gradient)),
          {hessian.shape(), separate_singular_values(collapse_expansion(hessian.entries()))}};
}

}  // namespace yasps

// Differentiates a formula by the inputs whose adjoints are wanted, and lays those out in a row.

#include "engine/compiler/reverse_kernel.h"

#include <algorithm>
#include <numeric>

#include "engine/base/portable.h"
#include "engine/compiler/evaluator.h"
#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// An input of the kernel whose adjoint is wanted.
struct Variable {
  Expr node;
  Quantity quantity;
  Reference reference;
};

template <class T>
int place_in(std::vector<T>& items, const T& item) {
  const auto place = static_cast<int>(std::ranges::find(items, item) - items.begin());
  if (place == count_of(items)) items.push_back(item);
  return place;
}

// Fills in the kernel's outflows and width, and returns its row.
std::vector<Expr> arrange(std::span<const Variable> variables, std::span<const Expr> adjoints,
                          ReverseKernel& result) {
  std::vector<Quantity> quantities;
  std::vector<std::array<int, 3>> places;
  std::vector<Expr> terms;
  for (std::size_t k = 0; k < variables.size(); ++k) {
    if (adjoints[k].is(0)) continue;
    const int own = place_in(quantities, variables[k].quantity);
    if (own == count_of(result.outflows)) result.outflows.push_back({variables[k].quantity});
    Outflow& outflow = result.outflows[own];
    places.push_back({own, place_in(outflow.routes, variables[k].reference.route),
                      place_in(outflow.components, variables[k].reference.component)});
    terms.push_back(adjoints[k]);
  }
  for (Outflow& outflow : result.outflows) {
    outflow.first = result.width;
    result.width += count_of(outflow.routes) * count_of(outflow.components);
  }
  // A value that is read both plainly and under constant() has two terms.
  std::vector<Expr> row(result.width);
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const auto [own, route, component] = places[k];
    const Outflow& outflow = result.outflows[own];
    row[outflow.first + route * count_of(outflow.components) + component] += terms[k];
  }
  return row;
}

// Singular vectors appear only in formulas that are themselves derivatives. They have none of their own.
void require_no_singular_vectors(std::span<const Expr> formula, const std::string& label) {
  for (const Expr node : post_order(formula)) {
    if (node.op() == Op::part && (node.index() < kSvdValues || node.index() >= kSvdV))
      throw ModelError("'", label,
                       "' holds the derivative of singular values, which cannot be differentiated");
  }
}

// An entry whose adjoint is zero is left out, so that a slope which is infinite there does no harm.
Expr weighted_sum(std::span<const Expr> weights, std::span<const Expr> values) {
  Expr sum;
  for (std::size_t k = 0; k < values.size(); ++k) sum += select(weights[k], weights[k] * values[k], 0);
  return sum;
}

}  // namespace

ReverseKernel reverse_kernel(Jit& jit, const Attribute::Piece& piece, const std::string& label,
                             Tangents* tangents, const std::function<bool(Quantity)>& wanted) {
  Scene& scene = piece.domain->scene();
  KernelBuilder builder(*piece.domain, 2);
  const std::vector<Expr> formula = builder.import_whole(piece.formula.entries());
  ReverseKernel result;
  result.kernel.domain = piece.domain;
  if (plain_view(scene, piece.formula)) {
    const Reference& shown = builder.input(formula[0]).reference;
    const Quantity quantity{shown.attribute, tangents != nullptr};
    std::vector<int> components(formula.size());
    std::iota(components.begin(), components.end(), 0);
    if (wanted(quantity)) result.outflows.push_back({quantity, {shown.route}, components, 0});
    result.width = count_of(formula);
    return result;
  }

  std::vector<Variable> variables;
  std::vector<Expr> moving;
  std::vector<Expr> direction;
  Expr moves;
  for (const Expr node : inputs_of(formula)) {
    const KernelBuilder::Input input = builder.input(node);
    const Reference& reference = input.reference;
    if (wanted({reference.attribute, false}))
      variables.push_back({node, {reference.attribute, false}, reference});
    if (tangents == nullptr || input.lagged || !tangents->varies(*reference.attribute)) continue;
    const Attribute& tangent = tangents->of(*reference.attribute);
    moving.push_back(node);
    direction.push_back(
        builder.import_whole({scene.symbol({&tangent, reference.route, reference.component})})[0]);
    moves = either(moves, direction.back());
    if (wanted({reference.attribute, true}))
      variables.push_back({direction.back(), {reference.attribute, true}, reference});
  }
  if (variables.empty()) return result;
  require_no_singular_vectors(formula, label);

  std::vector<Expr> nodes;
  for (const Variable& variable : variables) nodes.push_back(variable.node);
  const Expr function = weighted_sum(builder.row_argument(0, count_of(formula)), formula);
  std::vector<Expr> adjoints = tangents == nullptr ? gradient_of(function, nodes)
                                                   : gradient_of_slope(function, moving, direction, nodes);
  // An instance that does not move has no slope, even if its formula is not finite.
  for (std::size_t k = 0; tangents != nullptr && k < adjoints.size(); ++k) {
    if (!variables[k].quantity.is_tangent) adjoints[k] = select(moves, adjoints[k], 0);
  }
  result.kernel = builder.finish(jit, label, {{1, arrange(variables, adjoints, result)}});
  return result;
}

}  // namespace yasps

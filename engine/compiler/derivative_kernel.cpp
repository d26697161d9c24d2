// Turns the symbolic derivatives of local_derivatives.h into kernels, and decides which variants of a kernel
// an energy gets.

#include "engine/compiler/derivative_kernel.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/compiler/local_derivatives.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// Lists the ports that `formula` reads, and returns three variables for each. An entry of a port that the
// formula does not read gets a new, unused input, so that derivatives always come in whole blocks.
std::vector<Expr> find_ports(const KernelBuilder& builder, const std::vector<Expr>& formula,
                             const Varies& varies, std::vector<Port>& ports) {
  std::vector<Expr> variables;
  for (const Expr node : inputs_of(formula)) {
    const KernelBuilder::Input& input = builder.input(node);
    if (input.kind != KernelBuilder::Input::Kind::attribute || input.lagged ||
        !varies(*input.reference.attribute))
      continue;
    const Port port{input.reference.attribute, input.reference.route, input.reference.component / 3};
    const auto place = static_cast<int>(std::ranges::find(ports, port) - ports.begin());
    if (place == count_of(ports)) {
      if (place == kMaxPorts) {
        throw ModelError("the formula reads more than ", 3 * kMaxPorts,
                         " values that depend on DOFs; use sum or mean");
      }
      ports.push_back(port);
      for (int k = 0; k < 3; ++k) variables.push_back(node.graph()->new_input());
    }
    variables[3 * place + input.reference.component % 3] = node;
  }
  return variables;
}

std::vector<Expr> block_of(const Matrix& matrix, int i, int j, double scale) {
  std::vector<Expr> block(9);
  for (int k = 0; k < 9; ++k) block[k] = scale * matrix(3 * i + k / 3, 3 * j + k % 3);
  return block;
}

std::vector<Expr> padded_to_blocks(std::vector<Expr> entries) {
  entries.resize((entries.size() + 2) / 3 * 3);
  return entries;
}

// Builds the kernels for the Hessian of `function`, and for its gradient too if that is asked for.
DerivativeKernel derive(Jit& jit, KernelBuilder& builder, Expr function, const std::string& label,
                        const Varies& varies, DerivativeOptions options, bool with_gradient) {
  DerivativeKernel result;
  const std::vector<Expr> variables = find_ports(builder, {function}, varies, result.ports);
  if (variables.empty()) return result;
  const Derivatives derivatives = local_derivatives(
      function, variables, options.projects ? std::optional(builder.number_argument(kMode)) : std::nullopt);
  std::vector<Expr> blocks;
  for (int i = 0; i < count_of(result.ports); ++i) {
    for (int j = i; j < count_of(result.ports); ++j) {
      const std::vector<Expr> block = block_of(derivatives.hessian, i, j, i == j ? 0.5 : 1);
      if (std::ranges::all_of(block, [](Expr e) { return e.is(0); })) continue;
      result.pairs.emplace_back(i, j);
      blocks.insert(blocks.end(), block.begin(), block.end());
    }
  }
  const Domain& domain = builder.domain();
  result.fused = options.fused && std::ranges::any_of(result.ports, [](const Port& port) {
                   return !port.attribute->holds_values();
                 });
  result.merged = !jit.device().is_cuda() && !result.fused && !domain.is_dynamic() && result.pairs.size() > 1;
  const KernelBuilder::Output gradient{kGradient,
                                       with_gradient ? derivatives.gradient.entries() : std::vector<Expr>{}};
  const KernelBuilder::Output hessian{kHessian, blocks,
                                      result.fused ? "lift" : (result.merged ? "merge" : "")};
  // A Hessian that reads nothing which changes in a solve, as that of a quadratic energy does, gets a kernel
  // of its own, which seldom has to run.
  const std::vector<Expr> inputs = inputs_of(blocks);
  if (with_gradient && !result.fused && !domain.is_dynamic() &&
      std::ranges::all_of(inputs, [&](Expr input) { return builder.is_steady(input); })) {
    result.kernel = builder.finish(jit, label, {gradient});
    result.steady_hessian = builder.finish(jit, label + ".hessian", {hessian});
  } else {
    result.kernel = builder.finish(jit, label, {gradient, hessian});
    if (with_gradient && !domain.is_dynamic())
      result.gradient_alone = builder.finish(jit, label + ".gradient", {gradient});
    if (options.with_single && !domain.is_dynamic() && !result.fused &&
        std::ranges::any_of(post_order(blocks), [](Expr node) { return node.op() == Op::project; }))
      result.single =
          builder.finish(jit, label + ".single", {gradient, {kHessian, blocks, hessian.routine, true}});
  }
  return result;
}

}  // namespace

DerivativeKernel energy_kernel(Jit& jit, const Attribute& energy, const Varies& varies,
                               DerivativeOptions options) {
  KernelBuilder builder(energy.domain(), kKernelArguments);
  const Expr function = builder.import(energy.value().entries())[0];
  return derive(jit, builder, function, energy.path() + ".derivatives", varies, options, true);
}

DerivativeKernel curvature_kernel(Jit& jit, const Attribute::Piece& piece, const std::string& label,
                                  const Varies& varies) {
  KernelBuilder builder(*piece.domain, kKernelArguments);
  const Matrix values = Matrix::vector(padded_to_blocks(builder.import(piece.formula.entries())));
  const Expr function = dot(Matrix::vector(builder.row_argument(kWeights, values.size())), values);
  return derive(jit, builder, function, label + ".curvature", varies, {}, false);
}

DerivativeKernel jacobian_kernel(Jit& jit, const Attribute::Piece& piece, const std::string& label,
                                 const Varies& varies) {
  KernelBuilder builder(*piece.domain, 1);
  const std::vector<Expr> values = padded_to_blocks(builder.import(piece.formula.entries()));
  DerivativeKernel result;
  const std::vector<Expr> variables = find_ports(builder, values, varies, result.ports);
  if (variables.empty()) return result;
  const Matrix derivatives = jacobian(values, variables);
  std::vector<Expr> blocks;
  for (int i = 0; i < derivatives.rows() / 3; ++i) {
    for (int j = 0; j < count_of(result.ports); ++j)
      std::ranges::copy(block_of(derivatives, i, j, 1), std::back_inserter(blocks));
  }
  result.kernel = builder.finish(jit, label + ".jacobian", {{0, blocks}});
  return result;
}

}  // namespace yasps

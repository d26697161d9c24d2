// Copies formulas into a kernel's own graph, and lists the attributes and connectivities that they read.

#include "engine/compiler/kernel_builder.h"

#include "engine/base/portable.h"
#include "engine/compiler/emitter.h"
#include "engine/compiler/hoisting.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// Of one number in an array, in multiplications.
constexpr int kLoadCost = 4;

}  // namespace

Expr KernelBuilder::add_input(const Input& input) {
  const Expr node = graph_.new_input();
  inputs_[node.index()] = input;
  return node;
}

std::vector<Expr> KernelBuilder::copy(const std::vector<Expr>& formula, bool lagged) {
  return rewrite(formula, [&](Expr node) -> std::optional<Expr> {
    if (node.op() == Op::frozen) return copy(node.operands(), true)[0];
    if (node.op() != Op::input) return std::nullopt;
    Reference reference = domain_->scene().reference(node);
    const Domain& source = reference.attribute->domain();
    if (source.is_uniform()) reference.route.clear();
    if (source.is_ambient() &&
        (reference.route.empty() || &reference.route.back().connectivity->to() != &source))
      reference.route = domain_->route_to(source);
    const bool lags = lagged && reference.attribute->kind() != Attribute::Kind::constant;
    const auto [entry, is_new] = imported_.try_emplace({reference, lags});
    if (is_new) entry->second = add_input({.reference = reference, .lagged = lags});
    return entry->second;
  });
}

bool KernelBuilder::is_steady(const Attribute& attribute) {
  if (const auto known = steady_.find(&attribute); known != steady_.end()) return known->second;
  bool steady = attribute.kind() != Attribute::Kind::data &&
                (attribute.source() == nullptr || is_steady(*attribute.source()));
  for (const Attribute::Piece& piece : attribute.pieces()) {
    for (const Expr node : inputs_of(piece.formula.entries()))
      steady = steady && is_steady(*domain_->scene().reference(node).attribute);
  }
  return steady_[&attribute] = steady;
}

bool KernelBuilder::is_steady(Expr node) {
  const Input& given = input(node);
  return given.kind == Input::Kind::attribute
             ? is_steady(*given.reference.attribute)
             : given.kind != Input::Kind::row || given.argument >= caller_arguments_;
}

std::vector<Expr> KernelBuilder::hoist(const std::vector<Expr>& formula, bool uniform) {
  const auto steady = [&](Expr node) {
    const Input& given = input(node);
    return given.kind == Input::Kind::attribute && is_steady(node) &&
           (!uniform || given.reference.attribute->domain().is_uniform());
  };
  const std::vector<Expr> parts = worth_hoisting(formula, steady, uniform ? 1 : kLoadCost);
  if (parts.empty()) return formula;
  const int argument = caller_arguments_ + count_of(hoisted_);
  hoisted_.push_back({parts, uniform});
  std::vector<Expr> stored = row_argument(argument, count_of(parts));
  for (const Expr node : stored)
    inputs_[node.index()].kind = uniform ? Input::Kind::uniform_row : Input::Kind::row;
  return substitute(formula, parts, stored);
}

std::vector<Expr> KernelBuilder::import(const std::vector<Expr>& formula) {
  std::vector<Expr> result = copy(formula, false);
  if (domain_->is_uniform()) return result;
  // The instances of a dynamic primitive change about as often as they are evaluated.
  return hoist(domain_->is_dynamic() ? result : hoist(result, false), true);
}

std::vector<Expr> KernelBuilder::row_argument(int argument, int size) {
  std::vector<Expr> row(size);
  for (int k = 0; k < size; ++k) {
    row[k] = add_input(
        {.kind = Input::Kind::row, .reference = {nullptr, {}, k}, .argument = argument, .row_size = size});
  }
  return row;
}

Expr KernelBuilder::number_argument(int argument) {
  return add_input({.kind = Input::Kind::number, .argument = argument});
}

GeneratedKernel KernelBuilder::finish(Jit& jit, const std::string& label, std::vector<Output> outputs) {
  std::erase_if(outputs, [](const Output& output) { return output.values.empty(); });
  const Backend backend = jit.device().backend();
  GeneratedKernel kernel;
  kernel.domain = domain_;
  if (outputs.empty()) return kernel;
  for (Hoisted& part : hoisted_) {
    if (!part.result) {
      GeneratedKernel prelude;
      prelude.domain = part.uniform ? &domain_->scene() : domain_;
      prelude.code =
          &jit.request(label + ".hoisted", emit_kernel(*this, {{0, part.values}}, 1, backend, prelude));
      part.result = std::make_shared<HoistedValues>(
          HoistedValues{std::move(prelude), count_of(part.values), Buffer<double>(jit.device())});
    }
    kernel.hoisted.push_back(part.result);
  }
  kernel.code = &jit.request(
      label, emit_kernel(*this, outputs, caller_arguments_ + count_of(hoisted_), backend, kernel));
  return kernel;
}

}  // namespace yasps

#include "engine/compiler/kernel_builder.h"

#include "engine/compiler/emitter.h"
#include "engine/symbolic/traversal.h"

namespace yasps {

Expr KernelBuilder::add_input(const Input& input) {
  const Expr node = graph_.new_input();
  inputs_[node.index()] = input;
  return node;
}

std::vector<Expr> KernelBuilder::import(const std::vector<Expr>& formula, bool lagged) {
  return rewrite(formula, [&](Expr node) -> std::optional<Expr> {
    if (node.op() == Op::frozen) return import(node.operands(), true)[0];
    if (node.op() != Op::input) return std::nullopt;
    Reference reference = domain_->scene().reference(node);
    if (reference.attribute->domain().is_uniform()) reference.route.clear();
    const bool lags = lagged && reference.attribute->kind() != Attribute::Kind::constant;
    const auto [entry, is_new] = imported_.try_emplace({reference, lags});
    if (is_new) entry->second = add_input({.reference = reference, .lagged = lags});
    return entry->second;
  });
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

void KernelBuilder::add_output(int argument, std::vector<Expr> values, bool lifted) {
  if (!values.empty()) outputs_.push_back({argument, std::move(values), lifted});
}

GeneratedKernel KernelBuilder::finish(Jit& jit, const std::string& label) const {
  GeneratedKernel kernel;
  kernel.domain = domain_;
  kernel.code = &jit.request(label, emit_kernel(*this, jit.device().backend(), kernel));
  return kernel;
}

}  // namespace yasps

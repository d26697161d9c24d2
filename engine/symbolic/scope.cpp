#include "engine/symbolic/scope.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/base/portable.h"
#include "engine/symbolic/builtins.h"

namespace yasps {
namespace {

constexpr int kMaxEvaluationDepth = 1000;
constexpr long kMaxSteps = 2'000'000;

}  // namespace

void Scope::define(const std::string& name, Matrix value) { values_[name] = {nullptr, std::move(value)}; }

void Scope::define_lazily(const std::string& name, std::function<Matrix()> make) {
  values_[name] = {std::move(make), std::nullopt};
}

void Scope::define_formula(const std::string& name, const Formula& formula) {
  define_lazily(name, [this, &formula] { return evaluate(formula); });
}

void Scope::define_formulas(const Bindings& bindings) {
  for (const auto& [name, formula] : bindings) define_formula(name, formula);
}

void Scope::define_function(const std::string& name, const FunctionDefinition& function) {
  functions_[name] = &function;
}

void Scope::define_connectivity(const std::string& name, Gather gather) {
  connectivities_[name] = std::move(gather);
}

bool Scope::was_used(const std::string& name) const {
  return values_.contains(name) && values_.at(name).used;
}

template <class Table>
std::vector<std::string> Scope::names_in(Table Scope::*table) const {
  std::vector<std::string> names;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    for (const auto& entry : scope->*table) {
      if (std::ranges::find(names, entry.first) == names.end()) names.push_back(entry.first);
    }
  }
  return names;
}

Matrix Scope::value_of(const std::string& name, const SourceLocation& where) const {
  bool circular = false;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->values_.find(name);
    if (found == scope->values_.end()) continue;
    Entry& entry = found->second;
    if (entry.in_progress) {
      circular = true;
      continue;
    }
    entry.used = true;
    if (!entry.value) {
      entry.in_progress = true;
      entry.value = located(where, entry.make);
      entry.in_progress = false;
    }
    return *entry.value;
  }
  if (circular) throw InputError(where, "'", name, "' is defined in terms of itself");
  if (const auto number = builtin_constant(name)) return *number;
  if (std::ranges::count(names_in(&Scope::connectivities_), name) > 0) {
    throw InputError(where, "'", name, "' is a connectivity; use it as in join(", name, ", x)");
  }
  std::vector<std::string> known = names_in(&Scope::values_);
  known.emplace_back("pi");
  throw InputError(where, "unknown name '", name, "'; ", suggestion(name, known));
}

Matrix Scope::evaluate(const Formula& formula) const {
  if (formula.kind == Formula::Kind::number) return formula.number;
  if (work_->depth == 0) work_->steps = 0;
  if (work_->depth == kMaxEvaluationDepth) {
    throw InputError(formula.where, "names and functions are nested more than ", kMaxEvaluationDepth,
                     " deep; a function may not call itself");
  }
  ++work_->depth;
  const std::unique_ptr<Work, void (*)(Work*)> leave(work_.get(), [](Work* work) { --work->depth; });
  Matrix value = located(formula.where, [&] { return evaluate_node(formula); });
  if (formula.kind == Formula::Kind::call && (work_->steps += value.size()) > kMaxSteps) {
    throw InputError(formula.where, "the formula is too large: it takes over ", kMaxSteps,
                     " steps to expand");
  }
  return value;
}

Matrix Scope::evaluate_as(const Formula& formula, Shape shape) const {
  Matrix value = evaluate(formula);
  if (value.shape() == shape) return value;
  if (value.size() == shape.size() && value.shape().is_vector() && shape.is_vector())
    return reshape(value, shape);
  throw InputError(formula.where, "expected ", shape.name(), ", not ", value.shape().name());
}

Matrix Scope::evaluate_node(const Formula& formula) const {
  if (formula.kind == Formula::Kind::name) {
    return formula.name.find('.') == std::string::npos ? value_of(formula.name, formula.where)
                                                       : read(formula, std::nullopt);
  }
  if (formula.name == "[]" && formula.arguments.size() > 1 && formula.arguments[0].name.ends_with(".x"))
    return read_row(formula);
  if (formula.kind == Formula::Kind::list) return evaluate_list(formula);
  if (formula.name == "(chain)" || formula.name == "(comparison)") return evaluate_chain(formula);
  const bool gathers = formula.name == "join" || formula.name == "sum" || formula.name == "mean";
  if (gathers && (formula.arguments.size() != 1 || formula.name == "join")) return evaluate_gather(formula);
  return evaluate_call(formula);
}

Matrix Scope::read(const Formula& name, std::optional<int> row) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (scope->reader_) return scope->reader_(name, row);
  }
  throw InputError(name.where, "'", name.name,
                   "' is a reading, which only `update` and fields may use; keep it in the scene's `state`");
}

Matrix Scope::read_row(const Formula& indexing) const {
  const Expr index = evaluate_as(indexing.arguments[1], kScalar)[0];
  const double row = index.value();
  if (!index.is_constant() || !(row >= 0 && row < 1e9) || row != std::floor(row))
    throw InputError(indexing.arguments[1].where, "a vertex's index must be a whole number from 0 up");
  std::vector<Matrix> arguments{read(indexing.arguments[0], static_cast<int>(row))};
  for (const Formula& more : std::span(indexing.arguments).subspan(2)) arguments.push_back(evaluate(more));
  return arguments.size() == 1 ? arguments[0] : call_builtin("[]", arguments);
}

Matrix Scope::evaluate_list(const Formula& formula) const {
  if (formula.arguments.empty()) throw ModelError("a vector needs at least one entry");
  std::vector<Matrix> rows;
  for (const Formula& entry : formula.arguments) {
    rows.push_back(evaluate(entry));
    if (entry.kind == Formula::Kind::list) continue;
    if (!rows.back().shape().is_vector()) {
      throw InputError(entry.where, "an entry of a list must be a scalar or a vector, not ",
                       rows.back().shape().name());
    }
  }
  return stack_rows(rows);
}

Matrix Scope::evaluate_chain(const Formula& formula) const {
  // a < b < c means a < b and b < c.
  const bool compares = formula.name == "(comparison)";
  Matrix left = evaluate(formula.arguments[0]);
  Matrix all_hold = 1.0;
  for (std::size_t i = 1; i < formula.arguments.size(); ++i) {
    const Formula& link = formula.arguments[i];
    const Matrix right = evaluate(link.arguments[0]);
    located(link.where, [&] {
      const Matrix result = call_builtin(link.name, {left, right});
      if (compares) all_hold = call_builtin("and", {all_hold, result});
      left = compares ? right : result;
    });
    work_->steps += left.size();
  }
  return compares ? all_hold : left;
}

Matrix Scope::evaluate_gather(const Formula& formula) const {
  if (formula.arguments.size() != 2 || formula.arguments[0].kind != Formula::Kind::name) {
    throw ModelError(formula.name, " takes the name of a connectivity and an attribute, as in ", formula.name,
                     "(ends, x)");
  }
  const Formula& name = formula.arguments[0];
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->connectivities_.find(name.name);
    if (found != scope->connectivities_.end()) return found->second(formula.name, formula.arguments[1]);
  }
  throw InputError(name.where, "unknown connectivity '", name.name, "'; ",
                   suggestion(name.name, names_in(&Scope::connectivities_)));
}

Matrix Scope::evaluate_call(const Formula& formula) const {
  std::vector<Matrix> arguments;
  arguments.reserve(formula.arguments.size());
  for (const Formula& argument : formula.arguments) arguments.push_back(evaluate(argument));
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (!scope->functions_.contains(formula.name) && scope->natives_.contains(formula.name))
      return scope->natives_.at(formula.name)(arguments);
    if (!scope->functions_.contains(formula.name)) continue;
    const FunctionDefinition& function = *scope->functions_.at(formula.name);
    if (function.arguments.size() != arguments.size()) {
      throw ModelError(formula.name, " takes ", function.arguments.size(), " arguments (",
                       joined(function.arguments), "), not ", arguments.size());
    }
    Scope given(scope);
    for (std::size_t i = 0; i < arguments.size(); ++i) given.define(function.arguments[i], arguments[i]);
    Scope body(&given);
    body.define_formulas(function.let);
    return body.evaluate(function.value);
  }
  if (!is_builtin(formula.name)) {
    std::vector<std::string> known = builtin_names();
    for (const std::string& name : names_in(&Scope::functions_)) known.push_back(name);
    for (const std::string& name : names_in(&Scope::natives_)) known.push_back(name);
    throw ModelError("unknown function '", formula.name, "'; ", suggestion(formula.name, known));
  }
  return call_builtin(formula.name, arguments);
}

}  // namespace yasps

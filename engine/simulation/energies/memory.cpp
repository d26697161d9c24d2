#include "engine/simulation/energies/memory.h"

#include <algorithm>

namespace yasps {

Attribute& Memory::add(const std::string& name, const SourceLocation& where, const Matrix& initial) {
  const std::string entry = text(name_, "/", name);
  Attribute& state = domain_->add_constant(entry, initial.shape());
  const Attribute& first = domain_->add_computed("initial " + entry, initial);
  context_->evaluator().prepare(first);
  if (pairs_ != nullptr) {
    pairs_->add(entry, state, first);
    return state;
  }
  context_->state().add(entry, state);
  context_->add_initial_value(state, first);
  context_->require_finite(
      state, false, [where, name, describe = describe_](const HostScope&, Clock, int, int row) {
        throw InputError(where, "the initial value of '", name, "' is not finite at ", describe(row));
      });
  return state;
}

void Memory::define(Scope& scope, const std::string& name, const SourceLocation& where,
                    std::function<Matrix()> initial) {
  scope_ = &scope;
  states_[name] = nullptr;
  scope.define_lazily(name, [this, name, where, initial = std::move(initial)] {
    return located(where, [&] { return (states_[name] = &add(name, where, initial()))->value(); });
  });
}

void Memory::define(Scope& scope, const Bindings& state) {
  for (const auto& binding : state)
    define(scope, binding.first, binding.second.where, [&] { return scope.evaluate(binding.second); });
}

void Memory::add_updates(const Scope& scope, const Bindings& update) {
  for (const auto& state : states_) scope_->value_of(state.first);
  if (update.empty()) return;
  std::vector<Expr> entries;
  for (const auto& [name, formula] : update)
    std::ranges::copy(scope.evaluate_as(formula, states_.at(name)->shape()).entries(),
                      std::back_inserter(entries));
  // Updates tend to share their costly parts, so one kernel computes them all.
  if (update.size() > 1) {
    entries = located(update[0].second.where, [&] {
      return domain_->add_computed(name_ + " updates", Matrix::vector(entries)).stored().entries();
    });
  }
  auto first = entries.begin();
  for (const auto& binding : update) {
    Attribute& state = *states_.at(binding.first);
    const Matrix value(state.shape(), {first, first + state.shape().size()});
    first += value.size();
    located(binding.second.where, [&] {
      context_->watch_update(context_->add_update(state, value), [&binding, describe = describe_](int row) {
        return text(binding.second.where.prefix(), "the update of '", binding.first, "' is not finite at ",
                    describe(row));
      });
    });
  }
}

}  // namespace yasps

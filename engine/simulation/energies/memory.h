#pragma once

// The `state` and `update` of an energy or a primitive: what each of its instances remembers from step to
// step. A state is a constant attribute in the registry, and an update is a formula like any other.

#include "engine/simulation/energies/pair_memory.h"

namespace yasps {

class Memory {
 public:
  using Describe = std::function<std::string(int instance)>;

  // `name` is for the entries of the registry, and `describe` says "tet 12 of 'jelly'". A domain of pairs
  // within a distance needs `pairs`.
  Memory(ModelContext& context, Domain& domain, std::string name, Describe describe,
         PairMemory* pairs = nullptr)
      : context_(&context),
        domain_(&domain),
        name_(std::move(name)),
        describe_(std::move(describe)),
        pairs_(pairs) {}

  // Defines a state in `scope`. It is made when first used, so its initial value may read other states.
  void define(Scope& scope, const std::string& name, const SourceLocation& where,
              std::function<Matrix()> initial);
  // The same for formulas in that scope.
  void define(Scope& scope, const Bindings& state);
  // Makes the states that nothing has used, and gives each formula to the state of its name.
  void add_updates(const Scope& scope, const Bindings& update);

 private:
  Attribute& add(const std::string& name, const SourceLocation& where, const Matrix& initial);

  ModelContext* context_;
  Domain* domain_;
  std::string name_;
  Describe describe_;
  PairMemory* pairs_;
  const Scope* scope_ = nullptr;  // in which the states are defined
  std::map<std::string, Attribute*> states_;
};

}  // namespace yasps

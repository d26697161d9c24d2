#pragma once

#include "engine/simulation/elements/element_set.h"

namespace yasps {

// An energy over the cells of solids.
struct SolidFormula {
  const ElementSet* elements;
  Expr energy;
  std::optional<Matrix> positive;
  Matrix gradient;  // F
  Expr volume;
  std::vector<Expr> parameters;  // whose values tell one material from another
  // In a planar scene: the energy in three dimensions, as a function of `depth`, the stretch along z, which
  // is an input with the value 1. It is empty if the formula makes no sense there.
  std::optional<Expr> in_space = {};
  Expr depth = {};
};

// The scopes are those of its formulas, from the outermost in: with the elements' names, with its parameters,
// and with its `let` too.
SolidFormula read_solid_formula(ModelContext& context, const EnergyDefinition& definition,
                                const ElementSet& elements, const Scope& names, const Scope& parameters,
                                const Scope& all);

}  // namespace yasps

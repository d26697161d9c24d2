#include "engine/simulation/solids/solid_formula.h"

namespace yasps {
namespace {

// A planar vector with a z of 0, or a planar matrix with this stretch along z. Any other value is left as it
// is.
Matrix in_three_dimensions(const Matrix& planar, Expr depth) {
  if (planar.shape() == Shape{2, 1}) return Matrix::vector({planar[0], planar[1], 0});
  if (planar.shape() != Shape{2, 2}) return planar;
  return {kMatrix3, {planar[0], planar[1], 0, planar[2], planar[3], 0, 0, 0, depth}};
}

std::optional<Expr> evaluate_in_space(const EnergyDefinition& definition, const Scope& planar,
                                      const Scope& with_state, Expr depth) {
  // A parameter or a state with two entries, or two rows, may or may not lie in the plane.
  for (const bool has_directions : {false, true}) {
    Scope solid(&planar);
    solid.define("dimension", 3);
    solid.define("F", in_three_dimensions(planar.value_of("F"), depth));
    for (const char* name : {"F_previous", "C_base"})
      solid.define_lazily(name, [&planar, name] { return in_three_dimensions(planar.value_of(name), 1); });
    for (const ParameterDefinition& parameter : definition.parameters) {
      if (has_directions && planar.was_used(parameter.name) && parameter.name != "F")
        solid.define(parameter.name, in_three_dimensions(planar.value_of(parameter.name), 1));
    }
    Scope all(&solid);
    all.define_formulas(definition.let);
    for (const auto& state : definition.memory.state) {
      const Matrix value = with_state.value_of(state.first);
      all.define(state.first, has_directions ? in_three_dimensions(value, 1) : value);
    }
    try {
      return all.evaluate_as(definition.energy, kScalar)[0];
    } catch (const InputError&) {  // some shapes do not fit
    }
  }
  return std::nullopt;
}

}  // namespace

SolidFormula read_solid_formula(ModelContext& context, const EnergyDefinition& definition,
                                const ElementSet& elements, const Scope& names, const Scope& parameters,
                                const Scope& all) {
  SolidFormula formula{&elements,
                       all.evaluate_as(definition.energy, kScalar)[0],
                       {},
                       names.value_of("F"),
                       names.value_of("volume")[0],
                       {}};
  if (definition.positive) formula.positive = all.evaluate(*definition.positive);
  for (const ParameterDefinition& parameter : definition.parameters) {
    if (parameters.was_used(parameter.name))
      std::ranges::copy(parameters.value_of(parameter.name).entries(),
                        std::back_inserter(formula.parameters));
  }
  if (context.dimension() == 3) return formula;
  formula.depth = context.scene()
                      .add_constant("depth of " + elements.primitive().path(), kScalar, std::array{1.0})
                      .value()[0];
  formula.in_space = evaluate_in_space(definition, parameters, all, formula.depth);
  return formula;
}

}  // namespace yasps

#include "engine/simulation/energies/body_energies.h"

#include <algorithm>

#include "engine/device/array_scans.h"
#include "engine/simulation/context/tuning.h"
#include "engine/simulation/energies/growth_kernels.h"
#include "engine/simulation/energies/memory.h"
#include "engine/simulation/solids/coarse_solids.h"
#include "engine/simulation/solids/solid_formula.h"

namespace yasps {
namespace {

struct Batch {
  const EnergyDefinition* definition;
  const EnergyUse* first_use;
  EnergyOptions options;
  const ElementKind* kind;
  std::vector<std::vector<int>> selected;
  std::vector<const Instance*> instances;
  std::vector<std::shared_ptr<const ParameterSet>> parameters;
};

EnergyOptions options_of(const EnergyUse& use, const EnergyDefinition& definition) {
  return {use.options.projection == Projection::automatic ? definition.options.projection
                                                          : use.options.projection,
          use.options.assembly == Assembly::automatic ? definition.options.assembly : use.options.assembly};
}

// The group whose DOFs an energy over the body sees, or -1 for any other energy.
int require_elements(const BodyModel& bodies, const Instance& instance, const EnergyUse& use,
                     const ElementKind& kind) {
  const Part* part = ElementSet::carrier_part(bodies, instance);
  if (kind.is_whole_body ? part != nullptr : instance.number > 0 || !kind.list(instance).empty())
    return kind.is_whole_body ? part->group : -1;
  throw InputError(use.where, "'", use.type, "' is an energy over ", kind.description, ", and '",
                   instance.body->name, "' has none; check its `parameterization` and `elements`");
}

std::vector<Batch> make_batches(const ModelContext& context, const BodyModel& bodies) {
  std::vector<Batch> batches;
  std::map<std::tuple<std::string, std::string, EnergyOptions, int, const ElementKind*, bool>, int> batch_of;
  for (int b = 0; b < count_of(context.spec().bodies); ++b) {
    const BodySpec& body = context.spec().bodies[b];
    for (const EnergyUse& use : body.energies) {
      const EnergyDefinition& definition = context.spec().definitions.energies.at(use.type);
      if (definition.dissipative && context.spec().time.is_static()) continue;
      const auto parameters_with = [&](const std::vector<Argument>& own) {
        std::vector<Argument> arguments = use.arguments;
        arguments.insert(arguments.end(), own.begin(), own.end());
        return std::make_shared<const ParameterSet>(context.host(), definition, definition.parameters,
                                                    arguments, count_of(body.instances), use.where);
      };
      const auto shared = parameters_with({});
      const EnergyOptions options = options_of(use, definition);
      const ElementKind& over = element_kind(definition.over);
      if (use.selection && over.is_whole_body)
        throw InputError(use.selection->where, "'", use.type,
                         "' is an energy of the whole body, so it takes no `select`");
      std::vector<std::vector<int>> selected;
      for (int world = 0; use.selection && world < context.world_count(); ++world) {
        if (!context.worlds()[world].repeats)
          selected = select_vertices(context, *use.selection, bodies.instances_of(b, world));
      }
      for (const Instance& instance : bodies.instances_of(b, 0)) {
        const ElementKind& kind = over.on(instance);
        const int group = require_elements(bodies, instance, use, kind);
        const auto [entry, is_new] = batch_of.try_emplace(
            {use.name, use.type, options, group, &kind, use.selection.has_value()}, count_of(batches));
        if (is_new) batches.push_back({&definition, &use, options, &kind});
        if (use.selection) batches[entry->second].selected.push_back(selected[instance.number]);
        const auto& own_arguments = body.instances[instance.number].energy_arguments;
        const auto own = own_arguments.find(use.name);
        batches[entry->second].instances.push_back(&instance);
        batches[entry->second].parameters.push_back(
            own == own_arguments.end() ? shared : parameters_with(own->second));
      }
    }
  }
  // Formulas are live, so every world shares those of the first.
  for (Batch& batch : batches) {
    const std::size_t each = batch.instances.size();
    for (std::size_t k = each; k < each * context.world_count(); ++k) {
      batch.instances.push_back(batch.instances[k - each] + bodies.instances_in(0).size());
      batch.parameters.push_back(batch.parameters[k - each]);
    }
  }
  return batches;
}

// What a parameter that grows is multiplied by in each element. It is -1 where the parameter is stated, and
// null if that is everywhere.
Attribute* add_growth_factor(Primitive& elements, const std::string& name, const SiteRuns& runs) {
  std::vector<double> factors;
  for (const auto& [parameters, sites] : runs)
    factors.insert(factors.end(), sites.points.size(), parameters->is_stated(name) ? -1 : 1);
  if (std::ranges::count(factors, 1) == 0) return nullptr;
  return &elements.add_constant("growth of " + name, kScalar, factors);
}

// Null unless the field is one of this energy.
const Formula* formula_of(const FieldSpec& field, const EnergyUse& use, const EnergyDefinition& definition) {
  if (!field.is_from_definitions)
    return field.energy && field.energy->name == use.name ? &field.value : nullptr;
  const auto found = std::ranges::find(definition.fields, field.name, &Bindings::value_type::first);
  return found == definition.fields.end() ? nullptr : &found->second;
}

}  // namespace

void BodyEnergies::add_growth(Attribute& factor, Expr excess) {
  ModelContext& context = *context_;
  const Expr present = factor.value()[0];
  const Expr grows = both(both(less(0, present), less(present, tuning::kMostGrowth)), less(1, excess));
  const Expr ratio = select(grows, tuning::kGrowthMargin * excess, 1);
  growths_.push_back({&factor, &factor.domain().add_computed("ratio of " + factor.name(), ratio)});
  context.evaluator().prepare(*growths_.back().ratio);
  context.state().add(text("energies/growth ", growths_.size() - 1), factor);
}

bool BodyEnergies::grow_parameters() {
  if (growths_.empty()) return false;
  Evaluator& evaluator = context_->evaluator();
  Clocks& clocks = context_->clocks();
  std::vector<GrowthArrays> arrays;
  for (const auto& [factor, ratio] : growths_)
    arrays.push_back(
        {ratio->domain().count(), evaluator.values(*ratio), owners_of(ratio->domain(), clocks.instances())});
  if (!choose_growing(context_->device(), arrays, clocks.view(), growing_)) return false;
  for (std::size_t k = 0; k < arrays.size(); ++k)
    grow(context_->device(), arrays[k], clocks.view(), context_->is_differentiable(),
         growths_[k].factor->overwrite());
  return true;
}

BodyEnergies::BodyEnergies(ModelContext& context, const BodyModel& bodies)
    : context_(&context), growing_(context.device()) {
  InitialValues values(context, false);
  InitialValues disturbed(context, true);
  for (InitialValues* each : {&values, &disturbed}) each->start_as(bodies.previous(), bodies.rest());
  for (const Batch& batch : make_batches(context, bodies)) {
    const EnergyDefinition& definition = *batch.definition;
    const EnergyUse& use = *batch.first_use;
    ElementSet& elements =
        elements_.emplace_back(context, bodies, *batch.kind, batch.instances, use.name, true, batch.selected);
    if (use.selection && elements.primitive().count() == 0)
      throw InputError(use.selection->where, "none of the ", elements.primitive().name(),
                       " has all its corners in this selection");
    SiteRuns& runs = sites_.emplace_back();
    for (std::size_t i = 0; i < batch.instances.size(); ++i)
      runs.emplace_back(batch.parameters[i], elements.sites()[i]);

    Scope names(&context.scope(definition.built_in));
    elements.define_names(names, definition.built_in);
    Scope parameters(&names);
    std::vector<std::pair<const Formula*, Attribute*>> growing;
    for (const ParameterDefinition& parameter : definition.parameters) {
      parameters.define_lazily(parameter.name, [&] {
        Matrix value = add_parameter(context, elements.primitive(), parameter.name, runs).stored();
        Attribute* factor =
            parameter.excess ? add_growth_factor(elements.primitive(), parameter.name, runs) : nullptr;
        if (factor == nullptr) return value;
        growing.emplace_back(&*parameter.excess, factor);
        return Matrix(abs(factor->value()[0])) * value;
      });
    }
    Scope scope(&parameters);
    scope.define_formulas(definition.let);
    const auto describe = [&elements](int element) { return elements.describe(element); };
    Memory memory(context, elements.primitive(), text("energies/term ", terms_.size()), describe);
    memory.define(scope, definition.memory.state);
    Scope with_energy(&scope);
    Matrix energy;
    try {
      energy = scope.evaluate_as(definition.energy, kScalar);
      if (definition.positive) energy = keep_positive(energy[0], scope.evaluate(*definition.positive));
      with_energy.define("energy", energy);
      memory.add_updates(with_energy, definition.memory.update);
    } catch (const InputError& error) {
      // The library is not where the user can mend anything.
      if (!definition.built_in || error.where().file != definition.where.file) throw;
      throw InputError(use.where, "'", use.type, "' does not suit this body: ", error.cause());
    }
    for (const auto& set : std::span(batch.parameters).first(batch.parameters.size() / context.world_count()))
      set->require_all_used();
    // An excess may read another parameter that grows.
    for (std::size_t k = 0; k < growing.size(); ++k) {
      const Expr excess = scope.evaluate_as(*growing[k].first, kScalar)[0];
      add_growth(*growing[k].second, excess);
    }
    Term& term = terms_.emplace_back(Term{&elements, &elements.primitive().add_computed("energy", energy)});
    term.is_dissipative = definition.dissipative;
    context.add_energy({use.name, definition.built_in ? use.where : definition.energy.where, term.energy,
                        batch.options, describe, true, definition.positive.has_value(),
                        !definition.dissipative});
    if (elements.kind().is_solid)
      term.solid = &solids_.emplace_back(
          context, bodies, read_solid_formula(context, definition, elements, names, parameters, scope),
          values);
    context.allow_readings(with_energy);
    for (const FieldSpec& field : context.spec().fields) {
      if (const Formula* formula = formula_of(field, use, definition))
        term.fields[&field] =
            &elements.primitive().add_computed("field " + field.name, with_energy.evaluate(*formula));
    }
  }
  unlock_solids(values, disturbed);
}

void BodyEnergies::unlock_solids(InitialValues& values, InitialValues& disturbed) {
  std::map<const Instance*, double> all_shear;
  for (const SolidEnergy& solid : solids_) {
    for (const auto& [instance, shear] : solid.shear_moduli()) all_shear[instance] += shear;
  }
  for (const auto& [instance, shear] : all_shear) {
    if (shear > 0 && instance->world == 0 && instance->number == 0) note_if_coarse(*context_, *instance);
  }
  for (Term& term : terms_) {
    const EnergyTerm plain = *std::ranges::find(context_->energies(), term.energy, &EnergyTerm::attribute);
    if (term.solid == nullptr || !plain.is_potential) continue;
    if (const Attribute* energy = term.solid->unlock(plain, all_shear, values, disturbed))
      term.energy = energy;
  }
}

}  // namespace yasps

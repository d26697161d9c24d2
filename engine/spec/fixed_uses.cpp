#include "engine/spec/fixed_uses.h"

#include <algorithm>

namespace yasps {
namespace {

using Hidden = std::set<std::string>;

class NameSearch {
 public:
  explicit NameSearch(const SceneSpec& spec) : spec_(&spec) {}

  std::map<std::string, std::string> run(const Formula& formula, const Hidden& hidden) {
    // A list of work, since a chain of parameters may be long.
    for (visit(formula, hidden, ""); !pending_.empty();) {
      const Pending next = std::move(pending_.back());
      pending_.pop_back();
      visit(*next.formula, next.hidden, next.through);
    }
    return std::move(reached_);
  }

 private:
  struct Pending {
    const Formula* formula;
    Hidden hidden;
    std::string through;
  };

  void visit(const Formula& formula, const Hidden& hidden, const std::string& through) {
    for (const Formula& argument : formula.arguments) visit(argument, hidden, through);
    if (formula.kind == Formula::Kind::call) visit_call(formula.name, through);
    if (formula.kind == Formula::Kind::name && !hidden.contains(formula.name))
      visit_name(formula.name, through);
  }

  void visit_name(const std::string& name, const std::string& through) {
    if (!spec_->defines(name)) {
      if (name == "world") reached_.try_emplace(kWorldName, through);
      if (name == "gravity" && spec_->gravity_formula && followed_.insert(name).second)
        pending_.push_back({&*spec_->gravity_formula, {}, through});
      return;
    }
    const std::string& first = through.empty() ? name : through;
    if (!reached_.try_emplace(name, first).second) return;
    const auto parameter = std::ranges::find(spec_->parameters, name, &Bindings::value_type::first);
    if (parameter != spec_->parameters.end()) pending_.push_back({&parameter->second, {}, first});
  }

  void visit_call(const std::string& name, const std::string& through) {
    const auto found = spec_->definitions.functions.find(name);
    if (found == spec_->definitions.functions.end()) {
      if (name == "random") reached_.try_emplace(kWorldName, through);
      return;
    }
    if (!followed_.insert(name + "()").second) return;
    const FunctionDefinition& function = found->second;
    Hidden own(function.arguments.begin(), function.arguments.end());
    for (const auto& part : function.let) own.insert(part.first);
    pending_.push_back({&function.value, own, through});
    for (const auto& part : function.let) pending_.push_back({&part.second, own, through});
  }

  const SceneSpec* spec_;
  std::vector<Pending> pending_;
  std::set<std::string> followed_;
  std::map<std::string, std::string> reached_;
};

class UseFinder {
 public:
  explicit UseFinder(const SceneSpec& spec) : spec_(spec), uses_(spec.fixed_uses) {}

  FixedUses run() {
    for (const BodySpec& body : spec_.bodies) add_body(body);
    for (const AttachmentSpec& attachment : spec_.attachments) {
      add(attachment.selection);
      add(attachment.onto);
    }
    for (const PrimitiveSpec& primitive : spec_.primitives) {
      add(primitive.dofs);
      for (const auto* values : {&primitive.attributes, &primitive.state}) {
        for (const Argument& value : *values) {
          if (value.listed) add(value);
        }
      }
    }
    return std::move(uses_);
  }

 private:
  void add(const std::optional<Selection>& selection) {
    if (selection && selection->condition)
      note_use(spec_, *selection->condition, FixedUse::Until::ever, uses_);
  }
  void add(const Argument& argument) { note_use(spec_, argument.formula, FixedUse::Until::reset, uses_); }
  void add(const std::vector<Argument>& arguments) {
    for (const Argument& argument : arguments) add(argument);
  }

  // A change in what a position reads would move vertices without CCD.
  void add_parameterization(const std::string& name) {
    const auto found = spec_.definitions.parameterizations.find(name);
    if (found == spec_.definitions.parameterizations.end() || !seen_.insert(name).second) return;
    const ParameterizationDefinition& definition = found->second;
    for (const std::string& part : definition.parts) add_parameterization(part);
    if (definition.built_in) return;
    Hidden own{"X", "center", "node"};
    std::vector<const Formula*> formulas{&definition.position};
    for (const auto* list : {&definition.parameters, &definition.dofs, &definition.vertex_dofs,
                             &definition.node_dofs, &definition.state}) {
      for (const ParameterDefinition& value : *list) {
        own.insert(value.name);
        if (value.fallback) note_use(spec_, *value.fallback, FixedUse::Until::reset, uses_);
      }
    }
    for (const auto& part : definition.let) {
      own.insert(part.first);
      formulas.push_back(&part.second);
    }
    for (const Formula* formula : formulas) note_use(spec_, *formula, FixedUse::Until::reset, uses_, own);
  }

  void add_body(const BodySpec& body) {
    const ParameterizationUse& parameterization = body.parameterization;
    add_parameterization(parameterization.type);
    add(parameterization.arguments);
    add(parameterization.selection);
    if (parameterization.weights)
      note_use(spec_, parameterization.weights->formula, FixedUse::Until::ever, uses_);
    for (const EnergyUse& use : body.energies) add(use.selection);
    if (body.section && body.section->normal)
      note_use(spec_, *body.section->normal, FixedUse::Until::reset, uses_);
    if (body.displacement) add(*body.displacement);
    for (const PinSpec& pin : body.pins) add(pin.selection);
    for (const InstanceSpec& instance : body.instances) {
      add(instance.parameterization_arguments);
      if (instance.mass.densities) add(*instance.mass.densities);
    }
  }

  const SceneSpec& spec_;
  FixedUses uses_;
  std::set<std::string> seen_;
};

}  // namespace

std::map<std::string, std::string> names_reached(const SceneSpec& spec, const Formula& formula,
                                                 const std::set<std::string>& hidden) {
  return NameSearch(spec).run(formula, hidden);
}

void note_use(const SceneSpec& spec, const Formula& formula, FixedUse::Until until, FixedUses& uses,
              const std::set<std::string>& hidden) {
  if (formula.kind == Formula::Kind::number) return;
  for (const auto& [name, through] : names_reached(spec, formula, hidden)) {
    const FixedUse use{until, formula.where, through};
    const auto [entry, is_new] = uses.try_emplace(name, use);
    if (until > entry->second.until) entry->second = use;
  }
}

FixedUses find_fixed_uses(const SceneSpec& spec) { return UseFinder(spec).run(); }

}  // namespace yasps

#include "engine/simulation/constraints/link_set.h"

#include <numeric>

#include "engine/simulation/context/live_formula.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {

void LinkSet::add_sites(const LinkSpec& link, int in_world, std::vector<Vec3> points) {
  Sites sites{std::move(points)};
  sites.row_count = count_of(sites.points);
  sites.rows.resize(sites.row_count);
  std::iota(sites.rows.begin(), sites.rows.end(), 0);
  sites_.emplace_back(
      count_of(sites_) >= in_world
          ? sites_[sites_.size() - in_world].first
          : std::make_shared<const ParameterSet>(context_->host(), *definition_, definition_->parameters,
                                                 link.arguments, 1, link.where),
      std::move(sites));
}

Matrix LinkSet::evaluate(const Formula& formula, const Scope& names) {
  Scope given(&names);
  for (const ParameterDefinition& parameter : definition_->parameters) {
    given.define_lazily(parameter.name, [&] {
      if (!parameters_.contains(parameter.name))
        parameters_[parameter.name] = add_parameter(*context_, *primitive_, parameter.name, sites_).stored();
      return parameters_.at(parameter.name);
    });
  }
  Scope scope(&given);
  scope.define_formulas(definition_->let);
  return scope.evaluate(formula);
}

Expr LinkSet::add_number(const std::string& name, const std::function<double(int instance)>& value) {
  std::vector<double> values;
  for (int instance = 0; instance < primitive_->count(); ++instance) values.push_back(value(instance));
  return primitive_->add_constant(name, kScalar, values).value()[0];
}

Expr LinkSet::add_setting(const std::string& name, const std::function<const Setting*(int instance)>& setting,
                          double fallback) {
  std::vector<const Setting*> settings;
  for (int instance = 0; instance < primitive_->count() / context_->world_count(); ++instance)
    settings.push_back(setting(instance));
  return add_settings(*context_, *primitive_, name, settings, fallback);
}

std::pair<Tie, Expr> LinkSet::holding(const std::function<const LinkSpec&(int instance)>& link, Expr mass,
                                      Expr size) {
  const Expr stiffness = add_setting("stiffness", [&](int k) { return setting_in(link(k).stiffness); });
  const Expr holds =
      is_within(*context_, -kInfinity, add_number("until", [&](int k) { return link(k).end; }));
  const Tie hard = Tie::hard(*context_, mass, tuning::kTiedWithin * size);
  return {select(holds, select(stiffness, Tie::spring(0, stiffness), hard), {}), holds};
}

void LinkSet::tie(const Matrix& values, const std::vector<Tie>& ties, std::span<const TiedParts> parts,
                  const char* name) {
  ties_.emplace(*context_, *primitive_, values, ties, state_name_);
  ties_->set_parts(parts);
  context_->add_energy({name,
                        definition_->built_in ? SourceLocation{} : definition_->hold.where,
                        &primitive_->add_computed("energy", ties_->energy(values)),
                        {},
                        [this](int instance) { return describe(instance, 0); },
                        false});
}

void LinkSet::report_forces(const History& history, const Matrix& wrenches,
                            std::span<const ImpulseLedger::Label> labels) {
  wrenches_ = &primitive_->add_computed("wrenches", wrenches);
  context_->evaluator().prepare(*wrenches_);
  labels_.upload(labels);
  ledger_ = std::make_unique<ImpulseLedger>(*context_, history, state_name_ + "/forces", labels.size());
}

void LinkSet::record_forces() { ledger_->record_rows(labels_, context_->evaluator().values(*wrenches_), 6); }

}  // namespace yasps

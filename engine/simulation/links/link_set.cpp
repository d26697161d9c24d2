#include "engine/simulation/links/link_set.h"

#include <numeric>

namespace yasps {
namespace {

// A hard tie's spring, in units of mass / dt². A stiffer one would need fewer updates of its multiplier, but
// more of both Newton's and the linear iterations.
constexpr double kTieHardness = 1e3;
// Of the size.
constexpr double kTiedWithin = 1e-6;

}  // namespace

void LinkSet::add_sites(const LinkSpec& link, std::vector<Vec3> points) {
  Sites sites{std::move(points)};
  sites.row_count = count_of(sites.points);
  sites.rows.resize(sites.row_count);
  std::iota(sites.rows.begin(), sites.rows.end(), 0);
  sites_.emplace_back(std::make_shared<ParameterSet>(context_->host(), *definition_, definition_->parameters,
                                                     link.arguments, 1, link.where),
                      std::move(sites));
}

Matrix LinkSet::evaluate(const Formula& formula, const Scope& names) {
  Scope given(&names);
  for (const ParameterDefinition& parameter : definition_->parameters) {
    given.define_lazily(parameter.name, [&] {
      if (!parameters_.contains(parameter.name))
        parameters_[parameter.name] = add_parameter(*context_, *primitive_, parameter.name, sites_);
      return parameters_.at(parameter.name);
    });
  }
  Scope scope(&given);
  scope.define_formulas(definition_->let);
  return scope.evaluate(formula);
}

void LinkSet::tie(const Matrix& values, const char* name) {
  ties_.emplace(*context_, *primitive_, values);
  context_->add_energy({name,
                        definition_->built_in ? SourceLocation{} : definition_->hold.where,
                        &primitive_->add_computed("energy", ties_->energy(values)),
                        {},
                        [this](int instance) { return describe(instance, 0); },
                        false});
}

Tie LinkSet::hard(Clock clock, double inertia, double size) {
  return {0, kTieHardness * inertia / (clock.step * clock.step), -kInfinity, kInfinity, kTiedWithin * size};
}

Tie LinkSet::holding(const LinkSpec& link, Clock clock, double mass, double size) {
  if (clock.time > link.end + 1e-6 * clock.step) return {};
  return link.stiffness ? Tie{0, *link.stiffness, -kInfinity, kInfinity} : hard(clock, mass, size);
}

}  // namespace yasps

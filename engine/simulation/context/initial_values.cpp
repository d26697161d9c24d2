#include "engine/simulation/context/initial_values.h"

#include <algorithm>
#include <limits>

#include "engine/symbolic/traversal.h"

namespace yasps {

InitialValues::Formulas::Formulas(InitialValues& values, const Domain& domain, std::span<const Expr> formulas)
    : Formulas(values, domain, formulas, inputs_of(formulas)) {}

InitialValues::Formulas::Formulas(InitialValues& values, const Domain& domain, std::span<const Expr> formulas,
                                  const std::vector<Expr>& inputs)
    : interpreter_(formulas, inputs), numbers_(inputs.size()) {
  for (const Expr node : inputs) {
    auto [attribute, route, component] = domain.scene().reference(node);
    const Domain& source = attribute->domain();
    if (source.is_uniform()) route.clear();
    if (source.is_ambient() && (route.empty() || &route.back().connectivity->to() != &source))
      route = domain.route_to(source);
    Input& input = inputs_.emplace_back(Input{{},
                                              values.values_of(*attribute).data() + component,
                                              source.is_uniform() ? 0 : attribute->shape().size()});
    for (const Hop& hop : route)
      input.route.push_back({values.indices_of(*hop.connectivity), hop.connectivity->arity(), hop.slot});
  }
}

std::span<const double> InitialValues::Formulas::operator()(int instance) {
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    std::size_t row = instance;
    for (const Step& step : inputs_[k].route) row = step.indices[row * step.arity + step.slot];
    numbers_[k] = inputs_[k].values[row * inputs_[k].stride];
  }
  return interpreter_(numbers_);
}

const std::vector<double>& InitialValues::values_of(const Attribute& attribute) {
  if (const auto known = values_.find(&attribute); known != values_.end()) return known->second;
  const Attribute* start =
      starts_.contains(&attribute) ? starts_.at(&attribute) : context_->start_of(attribute);
  std::vector<double> values;
  if (start != nullptr) {
    values = values_of(*start);
  } else if (attribute.holds_values()) {
    values = download(context_->device(), attribute.values(), attribute.size());
  }
  for (const Attribute::Piece& piece : attribute.pieces()) {
    Formulas formulas(*this, *piece.domain, piece.formula.entries());
    for (int instance = 0; instance < piece.domain->count(); ++instance)
      std::ranges::copy(formulas(instance), std::back_inserter(values));
  }
  values.resize(attribute.size(), std::numeric_limits<double>::quiet_NaN());
  if (disturbed_ && attribute.holds_values() && context_->may_change(attribute)) disturb(attribute, values);
  return values_[&attribute] = std::move(values);
}

void InitialValues::disturb(const Attribute& attribute, std::vector<double>& values) const {
  if (&attribute == &context_->clocks().time()) {
    const TimeSpec& time = context_->spec().time;
    std::ranges::fill(values, time.at_frame(time.frames));
    return;
  }
  const std::size_t width = attribute.shape().size();
  for (std::size_t k = 0; k < values.size(); ++k) {
    // No two change in proportion. The last entry of a parameter's row says whether it has been given.
    const double share =
        0.003 + 0.005 * random_in_world(0, count_of(values_), static_cast<double>(k % width));
    const bool may_be_flag = width > 1 && k % width == width - 1;
    values[k] = values[k] == 0 && !may_be_flag ? share : (1 - share) * values[k];
  }
}

const int* InitialValues::indices_of(const Connectivity& connectivity) {
  const auto [entry, is_new] = indices_.try_emplace(&connectivity);
  if (is_new)
    entry->second = download(context_->device(), connectivity.indices(), connectivity.index_count());
  return entry->second.data();
}

}  // namespace yasps

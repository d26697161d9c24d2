#include "engine/simulation/worlds/objective.h"

namespace yasps {

Objective::Objective(ModelContext& context) : context_(&context) {
  const std::optional<FitSpec>& fit = context.spec().fit;
  if (!fit) return;
  Scope scope(&context.scope());
  context.allow_readings(scope);
  const auto value_of = [&](const Formula& formula) {
    return located(formula.where, [&] { return scope.evaluate_as(formula, kScalar); });
  };
  Attribute& sum = context.clocks().worlds().add_constant("loss so far", kScalar);
  context.state().add("fit/loss", sum);
  if (fit->loss) context.evaluator().prepare(updates_.add(sum, sum.value() + value_of(*fit->loss)));
  total_ =
      &sum.domain().add_computed("loss", sum.value() + (fit->final_loss ? value_of(*fit->final_loss) : 0));
  context.evaluator().prepare(*total_);
}

std::vector<WorldError> Objective::add_frame(Readings& readings, const std::uint8_t* chosen) {
  if (updates_.targets.empty()) return {};
  readings.answer_requests();
  return context_->update_worlds(updates_, chosen, [this](int /*place*/) {
    return context_->spec().fit.value().loss.value().where.prefix();
  });
}

}  // namespace yasps

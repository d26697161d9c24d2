#include "engine/simulation/worlds/controller.h"

namespace yasps {

Controller::Controller(ModelContext& context) : context_(&context) {
  Scope scope(&context.scope());
  context.allow_readings(scope);
  for (const auto& entry : context.spec().update) {
    located(entry.second.where, [&] {
      Attribute& state = context.parameters().state(entry.first);
      context.evaluator().prepare(updates_.add(state, scope.evaluate_as(entry.second, state.shape())));
    });
  }
}

std::vector<WorldError> Controller::update(Readings& readings, const std::uint8_t* chosen) {
  if (updates_.targets.empty()) return {};
  readings.answer_requests();
  std::vector<WorldError> errors;
  for (const Fault& fault : context_->faults().find(updates_.values, chosen)) {
    const auto& [name, formula] = *std::next(context_->spec().update.begin(), fault.attribute);
    const double time = context_->clocks().read(fault.instance).time;
    errors.push_back({fault.world, std::make_exception_ptr(
                                       SolverError(text(formula.where.prefix(), "the update of '", name,
                                                        "' is not finite at t = ", time, " s")))});
  }
  context_->assign_together(updates_.targets, updates_.values, chosen);
  return errors;
}

}  // namespace yasps

#include "engine/simulation/worlds/controller.h"

namespace yasps {

Controller::Controller(ModelContext& context) : context_(&context) {
  Scope scope(&context.scope());
  context.allow_readings(scope);
  for (const auto& entry : context.spec().update) {
    located(entry.second.where, [&] {
      Attribute& state = context.parameters().state(entry.first);
      states_.push_back(&state);
      next_.push_back(&state.domain().add_computed("next " + state.name(),
                                                   scope.evaluate_as(entry.second, state.shape())));
      context.evaluator().prepare(*next_.back());
    });
  }
}

std::vector<WorldError> Controller::update(Readings& readings, const std::uint8_t* chosen) {
  if (states_.empty()) return {};
  readings.answer_requests();
  std::vector<WorldError> errors;
  for (const Fault& fault : context_->faults().find(next_, chosen)) {
    const auto& [name, formula] = *std::next(context_->spec().update.begin(), fault.attribute);
    const double time = context_->clocks().read(fault.instance).time;
    errors.push_back({fault.world, std::make_exception_ptr(
                                       SolverError(text(formula.where.prefix(), "the update of '", name,
                                                        "' is not finite at t = ", time, " s")))});
  }
  context_->assign_together(states_, next_, chosen);
  return errors;
}

}  // namespace yasps

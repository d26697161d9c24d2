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
  return context_->update_worlds(updates_, chosen, [this](int place) {
    const auto& [name, formula] = *std::next(context_->spec().update.begin(), place);
    return text(formula.where.prefix(), "the update of '", name, "' ");
  });
}

}  // namespace yasps

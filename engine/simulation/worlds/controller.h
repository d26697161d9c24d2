#pragma once

#include "engine/simulation/report/readings.h"

namespace yasps {

// The scene's `update`, which gives its `state` new values after each step.
class Controller {
 public:
  // Throws InputError for a formula that is wrong.
  explicit Controller(ModelContext& context);

  // For the worlds of the instances that are `chosen` (null means all). Returns those in which a value is not
  // finite, whose state must be restored.
  std::vector<WorldError> update(Readings& readings, const std::uint8_t* chosen);
  const Updates& updates() const { return updates_; }

 private:
  ModelContext* context_;
  Updates updates_;
};

}  // namespace yasps

#pragma once

#include "engine/simulation/report/readings.h"

namespace yasps {

// The loss of the scene's `fit`, for each world. Its sum over the frames so far is part of the state.
class Objective {
 public:
  // Throws InputError for a formula that is wrong.
  explicit Objective(ModelContext& context);

  // After a frame, for the worlds of the instances that are `chosen` (null means all). Returns those whose
  // loss is not finite, whose state must be restored.
  std::vector<WorldError> add_frame(Readings& readings, const std::uint8_t* chosen);
  const Updates& updates() const { return updates_; }
  // That sum, and the final loss as if the run ended here. Null if the scene has no `fit`.
  const Attribute* total() const { return total_; }

 private:
  ModelContext* context_;
  Updates updates_;
  const Attribute* total_ = nullptr;
};

}  // namespace yasps

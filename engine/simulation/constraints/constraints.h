#pragma once

#include "engine/simulation/constraints/handles.h"
#include "engine/simulation/constraints/pins.h"

namespace yasps {

// All pins, scripts, joints, attachments and handles of a scene, through the steps.
class Constraints {
 public:
  Constraints(ModelContext& context, const BodyModel& bodies);

  Pins& pins() { return *pins_; }
  const Pins& pins() const { return *pins_; }
  // Null unless the scene takes them.
  Handles* handles() { return handles_; }
  bool has_ties() const { return !ties_.empty(); }

  // `contact` may be null.
  void begin_step(const ContactModel* contact);
  void follow(const TieMove& move);
  void tighten(const double* growth);
  void end_step();

  // The hard tie that is furthest from holding, as last measured.
  std::string describe_loosest() const;
  void report(Frame& frame) const;

 private:
  std::vector<std::unique_ptr<TieSet>> sets_;
  std::vector<Ties*> ties_;
  Pins* pins_;
  Handles* handles_ = nullptr;
};

}  // namespace yasps

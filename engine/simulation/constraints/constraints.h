#pragma once

#include "engine/simulation/constraints/handles.h"
#include "engine/simulation/constraints/pins.h"

namespace yasps {

class JointSet;

// All pins, scripts, joints, attachments and handles of a scene, through the steps.
class Constraints {
 public:
  Constraints(ModelContext& context, const BodyModel& bodies);

  Pins& pins() { return *pins_; }
  const Pins& pins() const { return *pins_; }
  // Null unless the scene takes them.
  Handles* handles() { return handles_; }
  const std::vector<JointSet*>& joints() const { return joints_; }
  bool has_ties() const { return !ties_.empty(); }

  // `contact` may be null.
  void begin_step(const ContactModel* contact);
  void refresh(const std::uint8_t* chosen);
  void follow(const TieMove& move);
  void tighten(const double* growth);
  void end_step(Averaging averaging);

  // The instances that a pin or a link takes hold of, or lets go of, with this step.
  std::vector<int> switching(Clock clock) const;
  // See JointSet. It may set the model's clock.
  double largest_motor_turn(Clock clock);

  // The hard tie that is furthest from holding, as last measured.
  std::string describe_loosest() const;
  void report(Frame& frame) const;

 private:
  void list_switches(const BodyModel& bodies);

  ModelContext* context_;
  std::multimap<double, std::pair<int, bool>> switches_;  // by time: an instance, and whether it is let go
  std::vector<std::unique_ptr<TieSet>> sets_;
  std::vector<JointSet*> joints_;
  std::vector<Ties*> ties_;
  Pins* pins_;
  Handles* handles_ = nullptr;
};

}  // namespace yasps

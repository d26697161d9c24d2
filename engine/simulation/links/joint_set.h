#pragma once

#include "engine/simulation/links/link_set.h"

namespace yasps {

// A joint between two instances; null is the world.
struct Joint {
  const JointSpec* spec;
  std::array<const Instance*, 2> sides;
  double mass = 0;  // of all that joints connect it to
};

// Throws InputError for a joint whose bodies are missing or cannot take one.
std::vector<Joint> find_joints(const SceneSpec& spec, const BodyModel& bodies);

// Each body carries a copy of the joint's frame, as weights on four of its points. Limits, motors, friction
// and damping are ties on the joint's coordinate.
class JointSet final : public LinkSet {
 public:
  JointSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
           std::vector<Joint> joints);

  void aim(Clock clock) override;
  void end_step(Clock clock) override;
  void transfer(StateArchive archive) override;
  std::string describe(int instance, int tie) const override;
  void report(Frame& frame) const override;

 private:
  // After those of `hold`.
  enum Drive { kLowest, kHighest, kMotor, kFriction, kDamping, kDrives };

  struct Motion {
    double coordinate = 0;
    double velocity = 0;
    double motor_goal = 0;
  };

  Matrix add_frames(const BodyModel& bodies, int side);
  Matrix values_of(const Matrix& first, const Matrix& second);
  Tie motor_tie(int joint, Clock clock, Tie hard_tie);
  double unit() const { return definition_->angular ? kPi / 180 : 1; }

  std::vector<Joint> joints_;
  std::vector<double> sizes_;
  std::vector<Matrix> motor_targets_;
  std::vector<Motion> motions_;  // at the end of the last step
  const Attribute* size_ = nullptr;
  Attribute* last_coordinate_ = nullptr;
  const Attribute* reaction_ = nullptr;
  int held_ = 0;
  bool warned_of_speed_ = false;
};

}  // namespace yasps

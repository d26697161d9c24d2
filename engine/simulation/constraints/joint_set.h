#pragma once

#include "engine/simulation/constraints/link_set.h"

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
  // An angle is told from its whole turns by being within half a turn of the last step's.
  static constexpr double kLargestTurn = kPi / 2;

  JointSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
           std::vector<Joint> joints, std::string state_name);

  std::string describe(int instance, int tie) const override;
  void report(Frame& frame) const override;

  // What the joints hold, as motions of rigid bodies. Each joint has its point, and then a force and a torque
  // for each of its values, which are zero unless it holds exactly. Only a scene with restitution has them.
  struct Axes {
    int joints;
    int each;
    const TiedParts* parts;
    const Vec3* vectors;
  };
  Axes axes() const;

  // The furthest that a motor which follows exactly is to turn in the present step, in radians.
  double largest_motor_turn() const;
  // Once, if that is more than it can.
  void warn_of_lag();

 private:
  // After those of `hold`.
  enum Drive { kLowest, kHighest, kMotor, kFriction, kDamping, kDrives };

  // The entries of `motions_`: where the joint was, and what its motor wanted, at the end of the last step.
  enum Motion { kCoordinate, kVelocity, kMotorGoal, kMotions };

  Matrix add_frames(const BodyModel& bodies, int side);
  Matrix values_of(const Matrix& first, const Matrix& second);
  Expr add_setting(const std::string& name, const std::function<double(const JointSpec&)>& value);
  std::array<Tie, kDrives> drives(Expr mass);
  Expr add_motor_target();
  Tie motor_tie(const Tie& hard, Expr lowest, Expr highest);
  void add_history(const BodyModel& bodies, std::span<const TiedParts> parts);
  double unit() const { return definition_->angular ? kPi / 180 : 1; }

  std::vector<Joint> joints_;
  Expr size_;
  Attribute* motions_ = nullptr;
  Attribute* moves_ = nullptr;  // of the coordinate, in the last two steps; null with only one scheme
  Expr base_;                   // of the coordinate, and the length of the step from there; see History
  Expr step_;
  const Attribute* axes_ = nullptr;
  const Attribute* motor_turns_ = nullptr;
  int held_ = 0;
  bool warned_of_speed_ = false;
};

}  // namespace yasps

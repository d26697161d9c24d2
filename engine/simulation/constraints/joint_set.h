#pragma once

#include "engine/simulation/constraints/link_set.h"

namespace yasps {

// A joint between two instances; null is the world.
struct Joint {
  const JointSpec* spec;
  std::array<const Instance*, 2> sides;
  int place;        // among the scene's joints
  double mass = 0;  // of all that joints connect it to
};

// Throws InputError for a joint whose bodies are missing or cannot take one.
std::vector<Joint> find_joints(const ModelContext& context, const BodyModel& bodies, int world);

// Each body carries a copy of the joint's frame, as weights on four of its points. Limits, motors, friction
// and damping are ties on the joint's coordinate.
class JointSet final : public LinkSet {
 public:
  // The entries of `motions_`: where the joint was, and what its motor wanted, at the end of the last step.
  enum Motion { kCoordinate, kVelocity, kMotorGoal, kMotions };

  // An angle is told from its whole turns by being within half a turn of the last step's.
  static constexpr double kLargestTurn = kPi / 2;

  JointSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
           std::vector<Joint> joints, std::string state_name);

  std::string describe(int instance, int tie) const override;
  void report(Segment worlds, std::span<Frame> frames) const override;

  // What the joints hold, as motions of rigid bodies. Each joint has its point, and then a force and a torque
  // for each of its values, which are zero unless it holds exactly. Only a scene with restitution has them.
  struct Axes {
    int joints;
    int each;
    const TiedParts* parts;
    const Vec3* vectors;
  };
  Axes axes() const;
  // For each joint, what its free side takes in a rebound, over the step. It is added to the reaction.
  Wrench* overwrite_rebounds() { return reinterpret_cast<Wrench*>(rebounds_->overwrite()); }

  // For each joint, how far its motor is to turn in the present step, in radians, if that follows exactly.
  // Null if there is none that turns.
  const Attribute* motor_turns() const { return motor_turns_; }
  // Once, if that is more than it can.
  void warn_of_lag();

  // World after world.
  const std::vector<Joint>& joints() const { return joints_; }
  // Where the readings of the joints are, for the loops.
  struct Readout {
    int in_world;
    const double* values;  // of the ties
    int width;
    int coordinate;  // its place among those
    const double* motions;
    double unit;  // of the scene, in radians or metres
    LedgerView forces;

    YASPS_HD double coordinate_of(int joint) const { return values[joint * width + coordinate] / unit; }
    YASPS_HD double velocity_of(int joint) const { return motions[joint * kMotions + kVelocity] / unit; }
    YASPS_HD double motor_force_of(int joint) const {
      return forces.total(Key{2} * joint + 1, Key{2} * joint + 2).force.x;
    }
  };
  Readout readout() const;

  // What it takes to set the joints from outside, in radians or metres.
  struct Placing {
    Vec3 point;
    Vec3 axis;
    double lowest;
    double highest;
  };
  const Placing* placings() const { return context_->evaluator().values_as<Placing>(*placings_); }
  bool is_angular() const { return definition_->angular; }
  bool has_coordinate() const { return definition_->coordinate.has_value(); }
  // Their past, to be overwritten. `moves` may be null.
  struct Past {
    int joints;
    const TiedParts* parts;
    double* motions;
    double* moves;
  };
  Past overwrite_past() {
    return {primitive_->count(), ties_->parts(), motions_->overwrite(),
            moves_ == nullptr ? nullptr : moves_->overwrite()};
  }

 private:
  // After those of `hold`.
  enum Drive { kLowest, kHighest, kMotor, kFriction, kDamping, kDrives };

  Matrix add_frames(const BodyModel& bodies, int side);
  Matrix values_of(const Matrix& first, const Matrix& second);
  Expr add_joint_setting(const std::string& name, Setting JointSpec::*setting);
  std::array<Tie, kDrives> drives(Expr mass, Expr lowest, Expr highest);
  void add_placings(const Matrix& frame, Expr lowest, Expr highest);
  Expr add_motor_target();
  Tie motor_tie(const Tie& hard, Expr lowest, Expr highest);
  void add_history(const BodyModel& bodies, std::span<const TiedParts> parts);
  double unit() const { return definition_->angular ? context_->spec().angle_unit() : 1; }

  std::vector<Joint> joints_;
  Expr size_;
  Expr holds_;  // it has not yet let go
  Attribute* motions_ = nullptr;
  Attribute* moves_ = nullptr;  // of the coordinate, in the last two steps; null with only one scheme
  Expr base_;                   // of the coordinate, and the length of the step from there; see History
  Expr step_;
  const Attribute* axes_ = nullptr;
  Attribute* rebounds_ = nullptr;
  const Attribute* placings_ = nullptr;
  const Attribute* motor_turns_ = nullptr;
  int held_ = 0;
  bool warned_of_speed_ = false;
};

}  // namespace yasps

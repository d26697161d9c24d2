#pragma once

#include "engine/simulation/constraints/link_set.h"

namespace yasps {

// Links that may each have a coordinate. Its limits, motor, friction, damping, spring and armature are ties
// on that coordinate, which follow those that the link holds at zero.
class DrivenSet : public LinkSet {
 public:
  // The entries of `motions_`: where the joint was, and what its motor wanted, at the end of the last step.
  enum Motion { kCoordinate, kVelocity, kMotorGoal, kMotions };

  // An angle is told from its whole turns by being within half a turn of the last step's.
  static constexpr double kLargestTurn = kPi / 2;

  bool is_angular() const { return definition_->angular; }
  bool has_coordinate() const { return definition_->coordinate.has_value(); }

  // For each joint, how far its motor is to turn in the present step, in radians, if that follows exactly.
  // Null if there is none that turns.
  const Attribute* motor_turns() const { return motor_turns_; }
  // Once, if that is more than it can.
  void warn_of_lag();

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
  // An armature turns as fast as its joint. This gives it that speed where the bodies' velocities have been
  // set from outside: for the instances that are `chosen`, or all if that is null.
  void take_velocities(const std::uint8_t* chosen);

  Primitive& primitive() const { return *primitive_; }
  // In radians or metres, as formulas of that primitive.
  Expr coordinate() const { return coordinate_; }
  Expr velocity() const { return motions_->value()[kVelocity]; }
  // At the end of the step.
  Expr motor_force() const { return ties_->force(held_ + kMotor); }
  // The scene's unit of its coordinate, in radians or metres.
  double unit() const { return definition_->angular ? context_->spec().angle_unit() : 1; }

 protected:
  // An instance of the primitive.
  struct Driven {
    const std::string* name;
    const DriveSpec* spec;
    int world;
    double start;  // of its coordinate
  };

  // The places of the ties after those that hold. A set has a spring or an armature only if one of its links
  // does, and then they come last.
  enum Drive { kLowest, kHighest, kMotor, kFriction, kDamping, kUsualDrives };

  using LinkSet::LinkSet;

  // First, once the primitive is made.
  void add_history(const BodyModel& bodies, std::vector<Driven> driven, std::span<const TiedParts> parts);
  int drive_count() const { return kUsualDrives + (has_spring_ ? 1 : 0) + (has_armature_ ? 1 : 0); }
  // Returns the ties on `coordinate`, which act while `holds`. `hard` is one that would hold it exactly.
  std::vector<Tie> drive(Expr coordinate, const Tie& hard, Expr holds);
  // The rate of the coordinate, from the bodies' velocities; see `take_velocities`.
  void set_rate(Expr rate);
  // Once the ties are made. Has each instance report a wrench, and its motor's force.
  void report_wrenches(const BodyModel& bodies, std::vector<Expr> wrench, std::span<const TiedParts> parts);
  // Calls `place` for each link of some worlds, by its index in the first world. That gives its JointState,
  // or null if it has none.
  void report_states(Segment worlds, std::span<Frame> frames,
                     const std::function<JointState*(Frame& frame, int link)>& place) const;
  Expr last_coordinate() const { return motions_->value()[kCoordinate]; }

  int held_ = 0;
  Expr lowest_;
  Expr highest_;
  Expr motor_position_;  // in radians or metres

 private:
  Expr add_drive_setting(const std::string& name, Setting DriveSpec::*setting);
  Expr add_motor_formula(const std::string& name, std::optional<Formula> MotorSpec::*formula, Expr holds);
  Tie motor_tie(const Tie& hard, Expr holds);
  Expr exact_goal(const Tie& hard, Expr velocity, Expr must_keep_up);
  Tie armature_tie();
  bool any_motor(const std::function<bool(const MotorSpec&)>& has) const;

  std::vector<Driven> driven_;  // world after world
  bool has_spring_ = false;
  bool has_armature_ = false;
  Attribute* motions_ = nullptr;
  // In the last two steps: the coordinate's moves, and the velocities before them. They are null with only
  // one scheme, and the second without an armature too.
  Attribute* moves_ = nullptr;
  Attribute* older_velocities_ = nullptr;
  Expr coordinate_;
  Expr base_;  // of the coordinate, and the length of the step from there; see History
  Expr step_;
  Expr velocity_base_;
  std::vector<Attribute*> restarted_;
  std::vector<const Attribute*> restarts_;
  const Attribute* armatures_ = nullptr;
  const Attribute* motor_turns_ = nullptr;
  bool warned_of_speed_ = false;
};

}  // namespace yasps

#pragma once

#include "engine/simulation/constraints/driven_set.h"

namespace yasps {

// A joint between two instances; null is the world.
struct Joint {
  const JointSpec* spec;
  std::array<const Instance*, 2> sides;
  int place;        // among the scene's joints
  double mass = 0;  // of all that joints connect it to

  const Instance& free_side() const { return *sides[sides[1]->is_free() ? 1 : 0]; }
};

// Throws InputError for a joint whose bodies are missing or cannot take one.
std::vector<Joint> find_joints(const ModelContext& context, const BodyModel& bodies, int world);

// Each body carries a copy of the joint's frame, as weights on four of its points.
class JointSet final : public DrivenSet {
 public:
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
  const Attribute& axes_attribute() const { return *axes_; }
  // For each joint, what its free side takes in a rebound, over the step. It is added to the reaction.
  Wrench* overwrite_rebounds() { return reinterpret_cast<Wrench*>(rebounds_->overwrite()); }

  // World after world.
  const std::vector<Joint>& joints() const { return joints_; }
  // Otherwise they only measure a coordinate, and act on it.
  bool holds_anything() const { return held_ > 0; }
  // They have an angle, or hold too few values to fix a whole frame.
  bool lets_turn() const {
    return has_coordinate() ? is_angular() : held_ < context_->dimension() * (context_->dimension() + 1);
  }

  // For a hard tie on a joint's coordinate; see Tie.
  struct Scale {
    double inertia;
    double tolerance;
    double lever;
  };
  Scale scale_of(const Joint& joint) const;

  // What it takes to set the joints from outside, in radians or metres.
  struct Placing {
    Vec3 point;
    Vec3 axis;
    double lowest;
    double highest;
  };
  const Placing* placings() const { return context_->evaluator().values_as<Placing>(*placings_); }

 private:
  // The rows of a side's frame, which are the joint's point and its axes, are `weights` times some of its
  // points, plus `fixed`.
  struct Carrier {
    const Connectivity* corners;
    Matrix weights;
    Matrix fixed;
  };

  Carrier add_carrier(const BodyModel& bodies, int side);
  Matrix moving_part(int side, const Attribute& points) const;
  Matrix frame_of(int side, const Attribute& points) const;
  Matrix values_of(const BodyModel& bodies, const Matrix& first, const Matrix& second);
  Expr rate_of_coordinate(const BodyModel& bodies, const Matrix& any_frame);
  void add_placings(const Matrix& frame);
  void add_reactions(const BodyModel& bodies, const Matrix& any_frame, Expr is_hard,
                     std::span<const TiedParts> parts);

  std::vector<Joint> joints_;
  std::vector<Carrier> carriers_;
  Expr size_;
  Expr start_;
  const Attribute* axes_ = nullptr;
  Attribute* rebounds_ = nullptr;
  const Attribute* placings_ = nullptr;
};

}  // namespace yasps

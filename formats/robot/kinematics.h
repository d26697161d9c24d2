#pragma once

// Where a posture puts a robot's links, in the frame of its file.

#include "formats/robot/robot_model.h"

namespace yasps::robot {

// From a quaternion of any length, with its real part first. Throws InputError if that is zero.
Mat3 rotation_from(std::span<const double> quaternion, const SourceLocation& where);
// The least one that takes the z axis to a unit vector.
Mat3 rotation_from_z(Vec3 direction);

// A rigid motion, with the velocity that it has at the origin.
struct Twist {
  Vec3 spin = {};
  Vec3 velocity = {};

  Vec3 at(Vec3 point) const { return velocity + cross(spin, point); }
};

struct Placed {
  Pose pose;
  Twist twist;
};

struct Arrangement {
  std::vector<Placed> links;
  std::vector<Placed> joints;  // the frame of each one's link, once it and those before it have moved
  std::vector<std::vector<Twist>> freedoms;  // of each joint, for a unit of rate

  Placed link(int index) const { return index == kWorld ? Placed{} : links[index]; }
};

// That in which the file is written.
Posture zero_posture(const Model& model);
// From a coordinate; a ball's quaternion; or a free joint's position and quaternion, as its link's parent
// sees it.
void set_position(const Model& model, const Joint& joint, std::span<const double> numbers,
                  const SourceLocation& where, JointMotion& motion);
// Brings it within the joint's limits, and returns how far that was, in radians or metres.
double keep_within_limits(const Joint& joint, JointMotion& motion);
Arrangement arrange(const Model& model, const Posture& posture);

// The inertia that a force meets along Σ weight × coordinate, for these pairs of a joint and a weight, in the
// zero posture: 1 / (w' M⁻¹ w).
double felt_inertia(const Model& model, const std::vector<std::pair<int, double>>& weights);

// Moves the joints that are not `given` as little as it takes, within their limits, for closures and
// equalities to hold. Returns the name of one that cannot, or nothing.
std::optional<std::string> close_loops(const Model& model, const std::vector<bool>& given, Posture& posture);

}  // namespace yasps::robot

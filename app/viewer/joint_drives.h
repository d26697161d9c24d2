#pragma once

// Lets the user move a joint with a slider. The joint gets a servo whose target is a parameter of the scene,
// so it moves through the contact solve like any other motor, and stalls against what is in its way.

#include "engine/simulation/simulation.h"

namespace yasps {

// A joint that can be driven. Coordinates are in metres, or in the scene's unit of angles.
struct JointSlider {
  std::string name;
  int joint;  // its place in SceneSpec::joints and in Frame::joints
  std::string unit;
  double low;
  double high;
  std::optional<double> target = {};  // with none, the joint does what the scene says
};

// One for each joint with a coordinate, unless that mimics another's.
std::vector<JointSlider> find_joint_sliders(Simulation& simulation);

// The targets of the joints that are driven, by their places.
using JointTargets = std::map<int, double>;

// The motors that stand in for the scene's own on the driven joints.
class JointDrives {
 public:
  // In a static scene, a joint needs this many solves for a whole turn.
  static constexpr int kStaticStrides = 24;

  JointDrives() = default;
  // Sizes a servo for each of these joints, from the bodies as they now stand.
  JointDrives(Simulation& simulation, const JointTargets& targets);

  // Whether it drives exactly these joints.
  bool serves(const JointTargets& targets) const;
  // Gives the motors to a scene that has the same joints, before it is built.
  void install(SceneSpec& spec) const;
  // Sets the motors' targets for the next step, in all worlds of a scene in which they are installed.
  void aim(Simulation& simulation, const JointTargets& targets) const;

 private:
  std::map<int, MotorSpec> motors_;
};

}  // namespace yasps

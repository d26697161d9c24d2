#pragma once

// A robot of a scene, and the bodies and joints that it becomes.

#include "engine/spec/scene_spec.h"
#include "formats/robot/kinematics.h"
#include "formats/robot/link_bodies.h"

namespace yasps::robot {

// The motors, by a joint and one of its freedoms.
using Motors = std::map<std::pair<int, int>, MotorSpec>;

struct Robot {
  struct Mount {
    int robot;  // an earlier one
    int link;
  };

  std::string name;
  SourceLocation where;
  Model model;
  std::vector<LinkBody> bodies = {};        // for each link
  std::vector<std::string> materials = {};  // likewise
  std::vector<bool> is_fixed = {};          // likewise
  int base = 0;                             // the root that carries the most links
  std::optional<Mount> mount = {};          // of the base
  Motors motors = {};

  std::string named(const std::string& own) const { return name + "." + own; }
};

// "turn_x", for a freedom of a ball or a free joint.
std::string freedom_name(const Joint& joint, int freedom);

// Chooses the base and the links that are fixed. `holds_base` is nothing to leave that as the file has it.
void fix_links(Robot& robot, std::optional<bool> holds_base);

// Where a robot starts.
struct Standing {
  Placed frame;  // that of its file, in the world
  Posture posture;

  // In the world.
  Arrangement arrangement(const Robot& robot) const;
};

// Raises each floating tree that starts in one of its file's planes until it is clear, and returns how far
// the furthest went.
double lift_from_planes(const Robot& robot, Posture& posture);

// `carrier` is the body that it is mounted on, if any.
void add_parts(const Robot& robot, const Standing& standing, const std::string& carrier, LayoutSpec& layout);
// With the scene's names.
std::vector<CouplingSpec> couplings_of(const Robot& robot);

}  // namespace yasps::robot

#pragma once

// What acts on MJCF's joints: their own keys, tendons, equalities between them, and actuators.

#include "formats/robot/mjcf_element.h"

namespace yasps::robot {

// All throw InputError.
// `frame` is the one that it is written in.
Joint read_mjcf_joint(const MjcfElement& element, const Pose& frame, const MjcfSettings& settings);
// These need the model's links and joints, and come in this order.
void read_spring_damper(const MjcfElement& element, int joint, Model& model);
void read_tendons(const MjcfDocument& document, Model& model);
// A <joint> or a <tendon> of <equality>.
void read_relation(const MjcfElement& element, const std::string& name, Model& model);
void read_actuators(const MjcfDocument& document, Model& model);

}  // namespace yasps::robot

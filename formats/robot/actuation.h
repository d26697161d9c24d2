#pragma once

#include "formats/robot/robot.h"

namespace yasps::robot {

// Makes motors of the file's actuators, with a formula for the control of each, for the joints and tendons
// that have none yet and are not `limp`. Throws InputError.
void actuate(Robot& robot, const std::vector<Formula>& controls, const std::set<std::string>& limp);

// Bounds a motor's force by these too.
void bound_force(MotorSpec& motor, std::array<double, 2> bounds);

}  // namespace yasps::robot

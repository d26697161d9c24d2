#pragma once

#include "formats/robot/robot.h"

namespace yasps::robot {

// Adds the rules for the links that do not meet: those that move as one or share a joint, those that the file
// excludes, and those that overlap as they stand. The last are listed in a note for each robot.
void add_link_pairs(std::span<const Robot> robots, std::span<const Standing> standings, SceneSpec& spec);

}  // namespace yasps::robot

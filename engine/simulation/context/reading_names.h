#pragma once

// What can be read of a body, an instance or a joint.

#include <string>
#include <vector>

#include "engine/spec/scene_spec.h"

namespace yasps {

// The names of the bodies and their instances, and of the tendons and the joints that have a coordinate.
std::vector<std::string> readable_bodies(const SceneSpec& spec);
std::vector<std::string> readable_joints(const SceneSpec& spec);

// Whether `owner.quantity` in a formula is of a joint, which may have the name of a body.
bool is_joint_reading(const SceneSpec& spec, const std::string& owner, const std::string& quantity);
// In three dimensions. Throws ModelError if there is no such reading.
Shape shape_of_reading(const SceneSpec& spec, const std::string& owner, const std::string& quantity,
                       bool has_vertex);

}  // namespace yasps

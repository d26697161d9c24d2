#pragma once

// Selections, motions and pins.

#include "formats/scene/values.h"

namespace yasps {

// A unit axis and an angle in radians.
std::pair<Vec3, double> read_rotation(const YamlNode& node, const Numbers& numbers);
// In a planar scene: a number, or a vector along z.
double read_about_z(const YamlNode& node, const Numbers& numbers);
Selection read_selection(const YamlNode& node, const Numbers& numbers);
// `mesh` is the body's, and may be null.
MotionSpec read_motion(const YamlNode& node, const std::shared_ptr<const MeshSpec>& mesh,
                       const Numbers& given);
// `pins` as a map of names; a list of pins, or a single one, is named by number.
std::vector<YamlNode::Entry> named_pins(const YamlNode* node);
PinSpec read_pin(const YamlNode::Entry& entry, const std::shared_ptr<const MeshSpec>& mesh,
                 const Numbers& numbers);

}  // namespace yasps

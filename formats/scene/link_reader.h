#pragma once

#include "formats/scene/values.h"

namespace yasps {

// An entry of `joints`, and one of `attachments`.
MotorSpec read_motor(const YamlNode& node, const Numbers& numbers);
// Adds a coupling for each of a scene's `joints` that has a `mimic`. The spec must have all its joints.
void read_mimics(const YamlNode* joints, const Numbers& numbers, SceneSpec& spec);
JointSpec read_joint(const YamlNode::Entry& entry, const Definitions& definitions, const Numbers& numbers);
AttachmentSpec read_attachment(const YamlNode::Entry& entry, const Definitions& definitions,
                               const Numbers& numbers);

}  // namespace yasps

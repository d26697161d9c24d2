#pragma once

#include "formats/scene/values.h"

namespace yasps {

// An entry of `joints`, and one of `attachments`.
JointSpec read_joint(const YamlNode::Entry& entry, const Definitions& definitions, const Numbers& numbers);
AttachmentSpec read_attachment(const YamlNode::Entry& entry, const Definitions& definitions,
                               const Numbers& numbers);

}  // namespace yasps

#pragma once

#include "formats/scene/values.h"

namespace yasps {

PrimitiveSpec read_primitive(const YamlNode::Entry& entry, const Numbers& numbers);

}  // namespace yasps

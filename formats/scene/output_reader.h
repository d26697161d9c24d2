#pragma once

#include "formats/scene/values.h"

namespace yasps {

// The scene's `output`.
void read_output(const YamlNode* map, const Numbers& numbers, SceneSpec& spec);

}  // namespace yasps

#pragma once

#include "formats/scene/values.h"

namespace yasps {

// The scene's `output`.
void read_output(const YamlNode* map, SceneSpec& spec);

}  // namespace yasps

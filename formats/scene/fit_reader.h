#pragma once

#include "formats/scene/values.h"

namespace yasps {

// The scene's `fit`. Its parameters must have been read.
FitSpec read_fit(const YamlNode& node, const SceneSpec& spec, const Numbers& numbers);

}  // namespace yasps

#pragma once

#include "formats/scene/values.h"

namespace yasps {

// The scene's `camera` and `view`.
ViewSpec read_view(const YamlNode* camera, const YamlNode* view, const Numbers& numbers);
// [r, g, b] or [r, g, b, opacity] from 0 to 1, or the same as "#rrggbb".
Color read_color(const YamlNode& node, const Numbers& numbers);

}  // namespace yasps

#pragma once

// The keys that say which worlds there are, and which are written. All throw InputError.

#include "formats/scene/values.h"

namespace yasps {

WorldsSpec read_worlds(const YamlNode& node, const Numbers& numbers);
// A copy in which `worlds: N` is written `worlds: {count: N}`, so that --set can reach its other keys.
YamlNode::Pointer with_worlds_as_map(const YamlNode::Pointer& root);
// From the scene's `output` and `worlds`; either may be null.
void choose_output_worlds(const YamlNode* output, const YamlNode* worlds, const Numbers& numbers,
                          SceneSpec& spec);

}  // namespace yasps

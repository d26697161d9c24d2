#pragma once

#include <string>
#include <vector>

#include "engine/spec/scene_spec.h"

namespace yasps {

// A note for each mesh file that seems to be in millimetres: the scene does not scale it, and it is
// implausibly large or heavy there.
std::vector<std::string> notes_on_units(const SceneSpec& scene,
                                        const std::vector<const MeshSpec*>& unscaled_files);

}  // namespace yasps

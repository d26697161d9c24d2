#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/spec/scene_spec.h"

namespace yasps {

// Reads a scene and the files that it names. Each override is PATH=VALUE. Throws InputError.
SceneSpec read_scene(const std::filesystem::path& path, const std::vector<std::string>& overrides = {});

// The same from text, with paths relative to `folder`.
SceneSpec parse_scene(const std::string& yaml, const std::vector<std::string>& overrides = {},
                      const std::filesystem::path& folder = {});

}  // namespace yasps

#pragma once

#include <span>

#include "engine/spec/scene_spec.h"
#include "formats/scene/document.h"

namespace yasps {

// See SceneSpec::fingerprint. Comments, spacing, the spelling of numbers, the count of frames, outputs and
// the places of files are no part of it.
std::map<std::string, std::string> fingerprint_of(const YamlNode& root,
                                                  std::span<const YamlNode::Pointer> included,
                                                  const SceneSpec& spec);

// The first few differences, in words; empty if there are none.
std::string differences(const std::map<std::string, std::string>& before,
                        const std::map<std::string, std::string>& now);

}  // namespace yasps

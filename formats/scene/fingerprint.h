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

// A checkpoint in which this mesh has `former_groups` is of the same scene.
void accept_former_groups(const SimplexMesh& mesh,
                          const std::map<std::string, std::vector<int>>& former_groups,
                          std::map<std::string, std::string>& fingerprint);

// Saved contacts name cells by their places, so a checkpoint in which the mesh at this path still has its
// repeated cells is of another scene.
void record_repeats(const std::string& path, std::size_t count,
                    std::map<std::string, std::string>& fingerprint);

// The first few differences, in words; empty if there are none.
std::string differences(const std::map<std::string, std::string>& before,
                        const std::map<std::string, std::string>& now);

}  // namespace yasps

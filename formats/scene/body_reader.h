#pragma once

#include "formats/scene/mesh_reader.h"

namespace yasps {

constexpr int kMaxInstances = 1'000'000;

// `scene` must hold the definitions and the contact materials.
BodySpec read_body(const YamlNode::Entry& entry, const SceneSpec& scene, MeshTable& meshes,
                   const Numbers& numbers);

}  // namespace yasps

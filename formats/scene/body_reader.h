#pragma once

#include <functional>

#include "formats/scene/mesh_reader.h"

namespace yasps {

constexpr int kMaxInstances = 1'000'000;

// `scene` must hold the definitions and the contact materials.
// Gives the mesh that a node names or describes.
using MeshSource = std::function<std::shared_ptr<const MeshSpec>(const YamlNode&)>;

BodySpec read_body(const YamlNode::Entry& entry, const SceneSpec& scene, const MeshSource& meshes,
                   const Numbers& numbers);

}  // namespace yasps

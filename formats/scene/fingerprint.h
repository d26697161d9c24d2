#pragma once

#include <span>

#include "engine/spec/scene_spec.h"
#include "formats/mesh/repeated_cells.h"
#include "formats/scene/document.h"

namespace yasps {

// Ends the key that describes the nodes on the edges of a second-order mesh.
constexpr const char* kEdgeNodesKey = ".file's nodes on edges";

// See SceneSpec::fingerprint. Comments, spacing, the spelling of numbers, the count of frames, outputs and
// the places of files are no part of it.
std::map<std::string, std::string> fingerprint_of(const YamlNode& root,
                                                  std::span<const YamlNode::Pointer> included,
                                                  const SceneSpec& spec);

// What stands in a fingerprint for a mesh file that was read as this mesh, with these groups.
std::string description_of(const SimplexMesh& mesh, const VertexGroups& groups);

// A checkpoint that has the description `former` in place of this mesh's is of the same scene.
void accept_former_mesh(const std::string& former, const SimplexMesh& mesh,
                        std::map<std::string, std::string>& fingerprint);

// The first few differences, in words; empty if there are none.
std::string differences(const std::map<std::string, std::string>& before,
                        const std::map<std::string, std::string>& now);

}  // namespace yasps

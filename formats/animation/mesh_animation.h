// From the vertices and coordinates of files to those of a scene's mesh.
#pragma once

#include <map>
#include <mutex>

#include "engine/spec/animation.h"
#include "engine/spec/body_spec.h"
#include "formats/mesh/gltf_asset.h"

namespace yasps {

// How a mesh was made from its source.
struct MeshOrigin {
  // For each vertex, its place among the `listed` ones, before any were picked or welded.
  std::vector<int> sources;
  int listed = 0;
  Transform3 to_mesh;  // turns, centres and scales
  std::shared_ptr<const GltfAsset> gltf;

  struct Animated {
    std::shared_ptr<const Animation> animation;
    std::shared_ptr<const MeshSpec> first_pose;
  };
  // Each world reads its bodies again, and they all share these.
  std::mutex mutex;
  std::map<std::string, Animated> animated;
};

Animation animate_by_clip(const MeshOrigin& origin, const GltfAsset::Clip& clip);

// The frames may have the listed vertices, or the mesh's own. Throws InputError at `where`, now or for a
// later frame.
Animation animate_by_cache(const MeshOrigin& origin, Animation files, const SourceLocation& where);

// With no loop, so that a time past its end gives its last pose.
std::vector<Vec3> pose_of(const Animation& animation, double seconds);

}  // namespace yasps

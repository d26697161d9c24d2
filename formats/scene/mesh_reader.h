#pragma once

#include <map>

#include "formats/scene/values.h"

namespace yasps {

// The most elements that a generator makes.
constexpr long kMaxGeneratedElements = 60'000'000;
// Products of a few coordinates must not overflow.
constexpr double kLargestCoordinate = 1e15;

// The scene's `meshes`, and meshes written in place.
class MeshTable {
 public:
  // The files that are read, notes on them, and how they were read are added to `scene`.
  MeshTable(const YamlNode* named, const Numbers& numbers, SceneSpec& scene);

  // A name from the table, or a mesh.
  std::shared_ptr<const MeshSpec> read(const YamlNode& node);

  // All that `read` has given, by the node that it was given.
  using Known = std::map<const YamlNode*, std::shared_ptr<const MeshSpec>>;
  const Known& known() const { return known_; }
  // Those read so far that come from files and have no `scale`.
  const std::vector<const MeshSpec*>& unscaled_files() const { return unscaled_files_; }

 private:
  std::shared_ptr<const MeshSpec> read_mesh(const YamlNode& node);

  const Numbers* numbers_;
  SceneSpec* scene_;
  std::map<std::string, std::shared_ptr<const MeshSpec>> named_;
  Known known_;
  std::vector<const MeshSpec*> unscaled_files_;
};

// One factor or three, all positive.
Vec3 read_scale(const YamlNode& node, const Numbers& numbers);

}  // namespace yasps

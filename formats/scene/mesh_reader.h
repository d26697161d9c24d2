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
  // The files that are read, and notes on them, are added to `scene`.
  MeshTable(const YamlNode* named, const Numbers& numbers, SceneSpec& scene);

  // A name from the table, or a mesh.
  std::shared_ptr<const MeshSpec> read(const YamlNode& node) const;

 private:
  const Numbers* numbers_;
  SceneSpec* scene_;
  std::map<std::string, std::shared_ptr<const MeshSpec>> named_;
};

// One factor or three, all positive.
Vec3 read_scale(const YamlNode& node, const Numbers& numbers);

}  // namespace yasps

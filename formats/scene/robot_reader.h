#pragma once

#include "formats/scene/values.h"

namespace yasps {

namespace robot {
struct Robot;
}

// The scene's `robots`. Their files are read once; where they stand may differ from world to world.
class RobotTable {
 public:
  // Gives the scene all that is the same in every world: couplings, materials, pairs, notes and the files'
  // fingerprints. It must have its gravity and its contact. The node must outlive this.
  RobotTable(const YamlNode* robots, const Numbers& numbers, SceneSpec& spec);

  // Adds their bodies and joints.
  void lay_out(const Numbers& numbers, const SceneSpec& spec, LayoutSpec& layout) const;

 private:
  const YamlNode* node_;
  std::shared_ptr<const std::vector<robot::Robot>> robots_;
};

}  // namespace yasps

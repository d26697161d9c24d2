#pragma once

#include <filesystem>
#include <string>

#include "engine/spec/rig.h"

namespace yasps {

// What moves the vertices of a glTF file, which are numbered as it lists them.
struct GltfAsset {
  // Each replaces one of the rig's tracks.
  struct Channel {
    Track RigNode::*member;  // null for a morph
    int target;              // a node or a morph
    Track track;
  };
  struct Clip {
    std::string name;
    double duration = 0;
    std::vector<Channel> channels = {};
  };

  Rig rig;  // with no keys
  std::vector<Clip> clips;
  std::vector<std::filesystem::path> buffers;  // the other files that it was read from
};

}  // namespace yasps

#pragma once

// Small robots' files, and a folder to put them in.

#include "engine/base/files.h"
#include "tests/support/fixtures.h"

namespace yasps {

// A link of 1 kg whose shape is a cube of 0.1 m.
inline std::string urdf_link(const std::string& name, const std::string& more = "") {
  return "<link name='" + name +
         "'><inertial><mass value='1'/><inertia ixx='0.01' iyy='0.01' izz='0.01'/></inertial>"
         "<collision><geometry><box size='0.1 0.1 0.1'/></geometry></collision>" +
         more + "</link>\n";
}

inline std::string urdf_joint(const std::string& name, const std::string& type, const std::string& parent,
                              const std::string& child, const std::string& more = "<origin xyz='0.2 0 0'/>") {
  return "<joint name='" + name + "' type='" + type + "'><parent link='" + parent + "'/><child link='" +
         child + "'/>" + more + "</joint>\n";
}

inline std::string urdf_robot(const std::string& parts) {
  return "<robot name='r'>\n" + parts + "</robot>\n";
}

inline std::string mjcf_robot(const std::string& bodies, const std::string& more = "") {
  return "<mujoco>\n<worldbody>\n" + bodies + "\n</worldbody>\n" + more + "</mujoco>\n";
}

class RobotFolder {
 public:
  std::filesystem::path write(const std::string& name, const std::string& content) const {
    create_directories((folder_.path() / name).parent_path());
    write_file_atomically(folder_.path() / name, content);
    return folder_.path() / name;
  }
  // A scene whose robot `r` has this file, and these other keys.
  std::string scene(const std::string& content, const std::string& keys = "",
                    const std::string& name = "robot.xml") const {
    return scene_of(write(name, content), keys);
  }
  static std::string scene_of(const std::filesystem::path& file, const std::string& keys = "") {
    return "angles: radians\ngravity: [0, 0, -9.81]\nrobots:\n  r: {file: '" + file.string() + "', " + keys +
           "}\n";
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace yasps

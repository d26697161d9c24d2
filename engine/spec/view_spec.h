#pragma once

// How a scene is drawn. None of it changes the motion.

#include <array>
#include <optional>
#include <string>

#include "engine/base/error.h"

namespace yasps {

// sRGB and opacity, from 0 to 1.
using Color = std::array<float, 4>;

struct CameraSpec {
  std::optional<Vec3> position;
  std::optional<Vec3> target;
  double field_of_view = 30;  // degrees, from bottom to top
};

struct ViewSpec {
  CameraSpec camera;
  std::array<int, 2> size{1280, 720};  // of PNG frames
  std::string field;                   // that gives the colours
  SourceLocation field_where;
  std::optional<std::array<double, 2>> range;  // of the field; by default each frame's own
  bool wireframe = false;
  bool contacts = false;
  bool pins = false;
  bool ground = true;
  int cut_axis = -1;
  double cut_share = 0.5;  // of the bodies' extent along it
  double timeline_mib = 1024;
};

}  // namespace yasps

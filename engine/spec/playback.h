#pragma once

namespace yasps {

struct Playback {
  bool loops = false;  // otherwise the last pose is held
  double speed = 1;
  double delay = 0;  // for which the first pose is held
};

// Of a point cache, unless the scene states another.
constexpr double kCacheFramesPerSecond = 24;

}  // namespace yasps

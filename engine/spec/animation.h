#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "engine/spec/playback.h"
#include "engine/spec/rig.h"

namespace yasps {

// The positions of a mesh's vertices at even times, which are read only when they are needed.
struct PointCache {
  int frames = 0;
  double seconds_per_frame = 0;
  // It may be called from several threads, and throws InputError.
  std::function<std::vector<Vec3>(int frame)> read;
};

// Moves the vertices of one mesh, in that mesh's frame.
struct Animation {
  std::optional<Rig> rig;  // or else the cache
  PointCache cache = {};
  double duration = 0;  // of one loop
  std::vector<std::filesystem::path> files = {};
  std::string description = {};  // differs between animations that differ
};

YASPS_HD inline ClipTime clip_time(const Playback& playback, double duration, double time) {
  const double seconds = playback.speed * greater(time - playback.delay, 0.0);
  if (!playback.loops || !(duration > 0) || seconds < duration) return {seconds};
  return {std::fmod(seconds, duration), duration};
}

}  // namespace yasps

#pragma once

#include <functional>

#include "engine/simulation/frame.h"
#include "engine/spec/scene_spec.h"
#include "formats/export/frame_spool.h"
#include "formats/export/pose.h"

namespace yasps {

// A vector for each vertex of a surface, at each of some frames.
struct VertexSamples {
  std::span<const int> frames;
  std::function<std::vector<Vec3>(std::size_t sample)> at;
};

// How a vector is spooled.
using SinglePoint = std::array<float, 3>;
inline SinglePoint single_point(Vec3 v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}
std::string single_bytes(std::span<const Vec3> vectors);
// Those that start `offset` bytes into each record. The spool must outlive them.
VertexSamples samples_in(FrameSpool& spool, std::size_t offset, std::size_t vertices);

// A surface that keeps its shape has `fixed_points` and, if it moves as a whole, a map at each of the frames.
// Any other has `points`.
struct SurfaceMotion {
  std::span<const int> frames;
  std::vector<Vec3> fixed_points = {};
  std::vector<AffineMap> maps = {};
  VertexSamples points = {};

  // In the world.
  std::vector<Vec3> at(std::size_t sample) const;
};

// The formats that hold a whole run list it body by body, so frames wait in a binary spool until the run
// ends. A resumed run adds to the same spool.
class MotionSpool {
 public:
  // It keeps the frames up to `last_kept`. The scene and the surfaces must outlive it.
  MotionSpool(const std::filesystem::path& path, int last_kept, const SceneSpec& spec,
              std::span<const Surface> surfaces, std::vector<Vec3> first_positions);

  const SceneSpec& spec() const { return *spec_; }
  std::span<const Surface> surfaces() const { return surfaces_; }
  // Those of frame 0, which decide the bodies' colours and sharp edges.
  std::span<const Vec3> first_positions() const { return first_positions_; }
  const std::vector<int>& frames() const { return places_.frames(); }

  void add(const Frame& frame);
  // Waits until the disk has the frames so far.
  void sync() { places_.sync(); }
  // Of the surface with this index. There must be a frame.
  SurfaceMotion read(std::size_t index);

 private:
  const SceneSpec* spec_;
  std::span<const Surface> surfaces_;
  std::vector<Vec3> first_positions_;
  std::vector<bool> is_scripted_;     // by instance
  std::vector<std::size_t> offsets_;  // of each surface in a frame's record, and of its end
  FrameSpool places_;
};

}  // namespace yasps

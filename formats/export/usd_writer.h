#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "engine/base/files.h"
#include "engine/simulation/frame.h"
#include "engine/spec/scene_spec.h"

namespace yasps {

// The start of the file, by which a later run knows it.
constexpr std::string_view kUsdSignature = "#usda 1.0\n# yasps-sim\n";

// One text layer with a time sample for each frame. The format lists samples prim by prim, so frames wait in
// a binary spool until `write`; a resumed run adds to the same spool.
class UsdWriter {
 public:
  // Keeps the spool's frames up to `last_kept`. The surfaces must outlive it.
  UsdWriter(std::filesystem::path spool, int last_kept, std::span<const Surface> surfaces,
            const SceneSpec& spec);

  void add(const Frame& frame);
  void write(const std::filesystem::path& path) const;

 private:
  std::vector<int> spooled_frames() const;

  std::filesystem::path spool_path_;
  OutputFile spool_;
  std::span<const Surface> surfaces_;
  int dimension_;
  double frames_per_second_;
  bool z_is_up_;
  std::vector<std::size_t> offsets_;  // of each surface in a frame's record, and of its end
};

}  // namespace yasps

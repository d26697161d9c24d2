#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "formats/export/motion_spool.h"

namespace yasps {

// The start of the file, by which a later run knows it.
constexpr std::string_view kUsdSignature = "#usda 1.0\n# yasps-sim\n";

// One text layer with a time sample for each frame. It keeps a spool of velocities beside that of the
// positions.
class UsdWriter {
 public:
  // It keeps the frames up to `last_kept`. The spool must outlive it.
  UsdWriter(MotionSpool& spool, const std::filesystem::path& velocities, int last_kept,
            const CellMesh& cells);

  // Whether frames must come with their fields, for the velocities of vertices.
  bool needs_fields() const { return has_velocities_; }
  void add_velocities(const Frame& frame);
  // Waits until the disk has those.
  void sync() { velocities_.sync(); }
  void write(const std::filesystem::path& path);

 private:
  MotionSpool* spool_;
  std::vector<int> field_rows_;                // by slot; negative if it has none
  std::vector<std::size_t> velocity_offsets_;  // of each surface in a frame's record, and of its end
  bool has_velocities_;
  FrameSpool velocities_;
};

}  // namespace yasps

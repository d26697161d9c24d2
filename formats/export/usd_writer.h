#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "engine/simulation/frame.h"
#include "engine/spec/scene_spec.h"
#include "formats/export/frame_spool.h"

namespace yasps {

struct UsdBody;

// The start of the file, by which a later run knows it.
constexpr std::string_view kUsdSignature = "#usda 1.0\n# yasps-sim\n";

// One text layer with a time sample for each frame. The format lists samples prim by prim, so frames wait in
// binary spools until `write`; a resumed run adds to the same spools.
class UsdWriter {
 public:
  struct Spools {
    std::filesystem::path places;
    std::filesystem::path velocities;
    int last_kept;  // of the frames that they already have
  };

  // The scene and the surfaces must outlive it.
  UsdWriter(const Spools& spools, const SceneSpec& spec, std::span<const Surface> surfaces,
            const CellMesh& cells, std::vector<Vec3> first_positions);

  // Whether frames must come with their fields, for the velocities of vertices.
  bool needs_fields() const { return has_velocities_; }
  void add(const Frame& frame);
  // Waits until the disk has the frames so far.
  void sync();
  void write(const std::filesystem::path& path);

 private:
  // Fills in the motion of the surface with this index.
  void read_motion(std::size_t index, bool is_scripted, UsdBody& body);

  const SceneSpec* spec_;
  std::span<const Surface> surfaces_;
  std::vector<Vec3> first_positions_;
  std::vector<int> field_rows_;  // by slot; negative if it has none
  // Of each surface in a frame's record, and of its end.
  std::vector<std::size_t> place_offsets_;
  std::vector<std::size_t> velocity_offsets_;
  bool has_velocities_;
  FrameSpool places_;
  FrameSpool velocities_;
};

}  // namespace yasps

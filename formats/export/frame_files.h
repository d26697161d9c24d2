#pragma once

#include <optional>

#include "engine/simulation/simulation.h"
#include "formats/export/output_folder.h"
#include "formats/export/usd_writer.h"

namespace yasps {

struct FrameFormats {
  bool obj = false;
  bool vtu = false;
  bool usd = false;
  bool png = false;
  bool pc2 = false;
  bool gltf = false;

  // Those whose files hold all frames, and are written at the end.
  bool needs_spool() const { return usd || pc2 || gltf; }
};

// What a stats.jsonl has from before a run resumes.
struct StatisticsSoFar {
  std::size_t kept_bytes = 0;  // of the whole lines up to the last frame that is kept
  long last_frame = -1;
};
StatisticsSoFar scan_statistics(const std::filesystem::path& folder, int last_kept);

// The files that hold one world's frames.
class FrameFiles {
 public:
  // What they are to have.
  struct Content {
    const SceneSpec* spec;
    FrameFormats formats;
    std::vector<Surface> surfaces;
    const CellMesh* cells;
    std::vector<Vec3> first_positions;  // of frame 0, which decide the bodies' colours and sharp edges
  };

  // They go on after the frame `last_kept`, which is negative in a new run.
  FrameFiles(std::filesystem::path folder, Content content, int last_kept);

  const std::filesystem::path& folder() const { return folder_; }
  bool needs_fields() const { return formats_.vtu || (formats_.usd && usd_->needs_fields()); }
  // `png` is empty for none.
  void write(const Frame& frame, const std::string& png);
  // Waits until all that a checkpoint counts on is on the disk.
  void sync();
  // Writes the files that cover all frames.
  void finish();

 private:
  void export_frame(const Frame& frame);
  void write_index();

  std::filesystem::path folder_;
  const SceneSpec* spec_;
  FrameFormats formats_;
  std::vector<Surface> surfaces_;
  const CellMesh* cells_;
  std::vector<int> vtu_frames_;
  std::size_t indexed_ = 0;
  OutputFile stats_;
  std::optional<MotionSpool> spool_;
  std::optional<UsdWriter> usd_;
};

}  // namespace yasps

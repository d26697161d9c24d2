#pragma once

#include <future>
#include <optional>

#include "engine/simulation/simulation.h"
#include "formats/export/checkpoint.h"
#include "formats/export/json_reports.h"
#include "formats/export/output_folder.h"
#include "formats/export/usd_writer.h"

namespace yasps {

struct FrameFormats {
  bool obj = false;
  bool vtu = false;
  bool usd = false;
  bool png = false;
};

struct RunSetup {
  FrameFormats formats;
  std::vector<Vec3> first_positions;  // of frame 0, which decide the bodies' colours and sharp edges
  bool resumes = false;               // after the simulation's present frame
  bool overwrites = false;
  Warn inform;
};

// Fills a run's output folder. A frame is written on another thread while the next is simulated.
class RunWriter {
 public:
  // Makes room in the folder; see OutputFolder. The folder and the simulation must outlive it.
  RunWriter(const OutputFolder& folder, const Simulation& simulation, RunSetup setup);

  bool exports(int frame) const { return frame % spec_->output.every == 0; }
  // Whether its files need the frame's fields.
  bool needs_fields(int frame) const;
  // Both throw if an earlier write failed. A checkpoint follows every frame before it.
  void write(Frame frame, std::function<std::string()> encode_png = nullptr);
  void write(Checkpoint checkpoint);
  // Waits for the last of those, and writes the files that cover all frames.
  void finish();
  void write_summary(const RunSummary& summary) const;

 private:
  bool writes(const std::filesystem::path& name, int frame) const;
  void in_turn(std::function<void()> job);
  void export_frame(const Frame& frame);
  void write_index();

  const OutputFolder* folder_;
  const SceneSpec* spec_;
  FrameFormats formats_;
  std::vector<Surface> surfaces_;
  CellMesh cells_;
  std::vector<int> vtu_frames_;
  std::size_t indexed_ = 0;
  std::optional<OutputFile> stats_;
  std::optional<UsdWriter> usd_;
  std::future<void> pending_;  // last, so that it ends before what it uses
};

}  // namespace yasps

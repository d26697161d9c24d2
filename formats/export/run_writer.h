#pragma once

#include <future>
#include <map>
#include <set>

#include "formats/export/checkpoint.h"
#include "formats/export/frame_files.h"
#include "formats/export/json_reports.h"

namespace yasps {

// The places of the worlds whose frames are written, ascending.
std::vector<int> exported_worlds(const SceneSpec& spec);

struct RunSetup {
  FrameFormats formats;
  std::optional<int> resumes_after = {};  // this frame
  bool overwrites = false;
  bool has_modes = false;
  bool fits = false;
  Warn inform;
};

// Fills a run's output folder. A frame is written on another thread while the next is simulated.
class RunWriter {
 public:
  struct WorldFrame {
    int world;
    Frame frame;
    std::function<std::string()> encode_png;  // may be null
  };

  // Makes room in the folder; see OutputFolder. The folder and the simulation must outlive it.
  RunWriter(const OutputFolder& folder, const Simulation& simulation, const RunSetup& setup);
  // Before the first frame. `first_positions` are those of each exported world at frame 0.
  void open(const Simulation& simulation, std::map<int, std::vector<Vec3>> first_positions);

  // Whether its files need the frame's fields.
  bool needs_fields(int frame) const;
  // Both throw if an earlier write failed. A checkpoint follows every frame before it.
  void write(std::vector<WorldFrame> frames);
  void write(Checkpoint checkpoint);
  // modes.vtu. The summaries then have the frequencies.
  void write_modes(int world, Frame last, const Modes& modes);
  // Waits for the last of those, and writes the files that cover all frames.
  void finish();
  // That of the run, and those of the worlds that have folders of their own.
  void write_summary(RunSummary summary, Simulation& simulation) const;
  // worlds.jsonl, for a scene that has `worlds`.
  void write_results(Simulation& simulation) const;

 private:
  // Of a world's files, within the folder.
  std::filesystem::path place_of(int world) const;
  bool writes(const std::filesystem::path& path, int frame) const;
  void in_turn(std::function<void()> job);

  const OutputFolder* folder_;
  const SceneSpec* spec_;
  FrameFormats formats_;
  bool has_modes_;
  bool fits_;
  int last_kept_;
  CellMesh cells_;
  std::map<int, std::vector<double>> frequencies_;  // by world
  std::set<std::filesystem::path> places_;
  std::set<std::filesystem::path> body_files_;  // in each of those
  std::map<int, FrameFiles> files_;
  std::future<void> pending_;  // last, so that it ends before what it uses
};

}  // namespace yasps

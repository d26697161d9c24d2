#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/base/files.h"
#include "formats/export/earlier_runs.h"

namespace yasps {

// A run's folder, held by one process at a time. The program's own files are known by their names and their
// first bytes; no other file is ever moved, removed or replaced. The folders of worlds are part of it.
class OutputFolder {
 public:
  static constexpr const char* kStats = "stats.jsonl";
  static constexpr const char* kSummary = "summary.json";
  static constexpr const char* kWorlds = "worlds.jsonl";
  static constexpr const char* kVtuIndex = "frames.pvd";
  static constexpr const char* kModes = "modes.vtu";
  static constexpr const char* kFitLog = "fit.jsonl";
  static constexpr const char* kFitPlot = "fit.svg";
  static constexpr const char* kUsd = "frames.usda";
  static constexpr const char* kGlb = "frames.glb";
  static constexpr const char* kSpool = ".yasps-usd-spool";
  static constexpr const char* kUsdVelocitySpool = ".yasps-usd-velocities";
  static constexpr const char* kCheckpoint = "checkpoint.yasps";
  static constexpr const char* kRefused = "refused.obj";

  // What a run is about to do here.
  struct Plan {
    // Whether it writes the file at this path within the folder; `frame` is negative unless it is one.
    std::function<bool(const std::filesystem::path& name, int frame)> writes;
    std::span<const std::filesystem::path> inputs;  // of its scene
    std::optional<int> resumes_after;               // this frame
    bool shortens_statistics = false;  // it resumes, but ends before the last frame that they have
    bool overwrites = false;           // it deletes what it would otherwise keep in `earlier`
  };

  // Makes it if need be. Throws if another run has it.
  explicit OutputFolder(std::filesystem::path path);

  std::filesystem::path file(const std::filesystem::path& name) const { return path_ / name; }
  static std::string frame_name(int frame, const std::string& extension);
  static std::string world_name(int number);
  // The numbers of the program's own frames in a folder, ascending.
  static std::vector<int> frames(const std::filesystem::path& folder, const std::string& extension);
  // Whether this file is there, and is not the program's.
  static bool is_foreign(const std::filesystem::path& file);
  // That of a run which is on its way to `earlier` does not count.
  bool has_checkpoint() const;

  // Moves an earlier run to `earlier/N`, and says so. For a run that resumes, it removes the frames that will
  // be written again, and moves only those that will not. First it throws InputError if the run would
  // replace a file of the user's, or take away one of its own inputs.
  void make_room(const Plan& plan, const Warn& inform) const;

 private:
  struct Contents;
  // The top one, and those of worlds, as paths within it.
  std::vector<std::filesystem::path> places() const;
  void sort_contents(const Plan& plan, const std::filesystem::path& place, Contents& contents) const;
  void set_run_aside(const Contents& contents, const Plan& plan, const Warn& inform) const;
  void set_tail_aside(const Contents& contents, const Plan& plan, const Warn& inform) const;

  std::filesystem::path path_;
  OutputFile lock_;
  MoveToEarlier run_move_;
  MoveToEarlier tail_move_;  // of frames after the checkpoint
};

}  // namespace yasps

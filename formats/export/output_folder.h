#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/base/files.h"

namespace yasps {

// A run's folder, held by one process at a time. The program's own files are known by their names and their
// first bytes; no other file is ever removed or replaced.
class OutputFolder {
 public:
  static constexpr const char* kStats = "stats.jsonl";
  static constexpr const char* kSummary = "summary.json";
  static constexpr const char* kVtuIndex = "frames.pvd";
  static constexpr const char* kUsd = "frames.usda";
  static constexpr const char* kUsdSpool = ".yasps-usd-spool";
  static constexpr const char* kCheckpoint = "checkpoint.yasps";
  static constexpr const char* kRefused = "refused.obj";

  // Makes it if need be. Throws if another run has it.
  explicit OutputFolder(std::filesystem::path path);

  std::filesystem::path file(const std::string& name) const { return path_ / name; }
  static std::string frame_name(int frame, const std::string& extension);
  // The numbers of the program's own frames, ascending.
  std::vector<int> frames(const std::string& extension) const;
  // Whether this file is there, and is not the program's.
  static bool is_foreign(const std::filesystem::path& file);

  // Whether a run writes the file of this name; `frame` is negative unless it is one.
  using Writes = std::function<bool(const std::filesystem::path& name, int frame)>;
  // Removes what an earlier run left: all of it, or with `last_kept` what came after that frame. First it
  // throws InputError if the run would replace a file of the user's, or remove one of its own `inputs`.
  void clear(std::optional<int> last_kept, const Writes& writes,
             std::span<const std::filesystem::path> inputs) const;

 private:
  std::filesystem::path path_;
  OutputFile lock_;
};

}  // namespace yasps

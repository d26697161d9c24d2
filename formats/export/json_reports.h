#pragma once

#include <string>

#include "engine/simulation/frame.h"

namespace yasps {

struct RunSummary {
  std::string backend;
  std::string device;
  int frames = 0;
  int dofs = 0;
  StepStatistics totals;
  int kernels_compiled = 0;
  int kernels_cached = 0;
  std::size_t peak_memory_bytes = 0;
  std::size_t peak_device_bytes = 0;
  double setup_seconds = 0;
  double compile_seconds = 0;
  double export_seconds = 0;
  std::optional<int> resumed_from;
  std::optional<long> crossings;            // in all frames, if they were counted
  std::vector<std::string> pairs_left_out;  // of that count
  std::string error;                        // that ended the run early
};

// A line of stats.jsonl, and all of summary.json.
std::string frame_json(const Frame& frame);
std::string summary_json(const RunSummary& summary);

}  // namespace yasps

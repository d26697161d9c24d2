#pragma once

#include <string>

#include "engine/simulation/fit.h"

namespace yasps {

// The shapes of a fit's parameters, by their names.
using FitShapes = std::map<std::string, RowShape>;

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
  std::optional<int> worlds;                // if the scene has that key
  std::vector<int> failed_worlds;
  std::optional<std::vector<double>> frequencies;  // in hertz
  std::optional<double> loss;
  FitShapes shapes;
  std::optional<Gradient> gradient;
  std::vector<GradientCheck> gradient_checks;
  std::optional<FitResult> fit;
};

// A line of stats.jsonl, and all of summary.json.
std::string frame_json(const Frame& frame);
std::string summary_json(const RunSummary& summary);
// A line of fit.jsonl.
std::string try_json(const FitTry& tried, const FitShapes& shapes);

// How one world has ended.
struct WorldResult {
  int number;
  std::map<std::string, std::vector<double>> parameters;
  std::string error;
  Frame last_frame;
  std::optional<double> loss = {};
};
// A line of worlds.jsonl.
std::string world_json(const WorldResult& world);

}  // namespace yasps

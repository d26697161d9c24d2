#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/device/device.h"
#include "formats/export/run_writer.h"

namespace yasps {

enum ExitStatus { kDone = 0, kOtherFailure = 1, kBadInput = 2, kSolverFailure = 3, kAfterSignal = 128 };

struct Options {
  std::string scene;
  std::string out;
  std::optional<int> frames;
  Backend backend = Backend::automatic;
  int threads = 0;
  int device = 0;
  std::vector<std::string> overrides;
  FrameFormats formats;
  bool resume = false;
  bool overwrite = false;
  bool view = false;
  bool check = false;
  bool check_derivatives = false;
  bool check_crossings = false;
  int modes = 0;
  bool gradient = false;
  bool check_gradient = false;
  bool fit = false;
  bool list = false;
  bool schema = false;
  std::string dump_kernels;
};

// An exit status if there is nothing to run: help was asked for, or a flag is wrong.
std::variant<Options, ExitStatus> parse_options(int count, const char* const* arguments);

}  // namespace yasps

#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/device/device.h"

namespace yasps {

enum ExitStatus { kDone = 0, kOtherFailure = 1, kBadInput = 2, kSolverFailure = 3 };

struct Options {
  std::string scene;
  std::string out;
  std::optional<int> frames;
  Backend backend = Backend::automatic;
  int threads = 0;
  std::vector<std::string> overrides;
  bool writes_obj = true;
  bool writes_vtu = false;
  bool check = false;
  bool check_derivatives = false;
  bool check_crossings = false;
  bool list = false;
  std::string dump_kernels;
};

// An exit status if there is nothing to run: help was asked for, or a flag is wrong.
std::variant<Options, ExitStatus> parse_options(int count, const char* const* arguments);

}  // namespace yasps

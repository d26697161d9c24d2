#pragma once

#include <string>
#include <vector>

namespace yasps {

struct ProcessResult {
  bool succeeded = false;
  std::string output;  // standard output and error together
};

// Runs a program found on PATH, with exactly these arguments. Throws std::system_error if it cannot start.
ProcessResult run_process(const std::vector<std::string>& arguments);

}  // namespace yasps

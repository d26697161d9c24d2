#pragma once

#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/portable.h"

namespace yasps {

// A parameter that is linear in time between its rows, and is held at its ends.
struct TableSpec {
  std::string name;
  SourceLocation where;
  int width = 1;
  std::vector<double> times = {};   // ascending
  std::vector<double> values = {};  // row after row
};

// The same in the memory of the host or of a device.
struct TableView {
  const double* times;
  const double* values;
  int rows;
  int width;

  YASPS_HD double at(double time, int column) const {
    const int next = lower_bound_index(times, 0, rows, time);
    const double after = values[static_cast<std::size_t>(lesser(next, rows - 1)) * width + column];
    if (next == 0 || next == rows) return after;
    const double before = values[static_cast<std::size_t>(next - 1) * width + column];
    return after + (times[next] - time) / (times[next] - times[next - 1]) * (before - after);
  }
};

}  // namespace yasps

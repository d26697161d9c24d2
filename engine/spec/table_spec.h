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

  // The rows around a time, and the share that the earlier one has in the value.
  struct Place {
    int before;
    int after;
    double share;
  };

  YASPS_HD Place place_of(double time) const {
    const int next = lower_bound_index(times, 0, rows, time);
    if (next == 0 || next == rows) return {lesser(next, rows - 1), lesser(next, rows - 1), 0};
    return {next - 1, next, (times[next] - time) / (times[next] - times[next - 1])};
  }

  YASPS_HD double at(double time, int column) const {
    const Place place = place_of(time);
    const double after = values[static_cast<std::size_t>(place.after) * width + column];
    return after + place.share * (values[static_cast<std::size_t>(place.before) * width + column] - after);
  }
};

}  // namespace yasps

#pragma once

#include "engine/base/stopwatch.h"

namespace yasps {

// Adds the time of a scope to a total. The scope should end by waiting for the device, as reading a result
// does.
class TimedStage {
 public:
  explicit TimedStage(double& total) : total_(&total) {}
  ~TimedStage() { *total_ += stopwatch_.seconds(); }
  TimedStage(const TimedStage&) = delete;
  TimedStage& operator=(const TimedStage&) = delete;

 private:
  double* total_;
  Stopwatch stopwatch_;
};

}  // namespace yasps

#pragma once

// Times the stages of a solve, for the `seconds` in a run's summary.

#include "engine/base/stopwatch.h"

namespace yasps {

// Adds the time of a scope to a total. A GPU works asynchronously, so the scope should end by waiting for the
// device, as reading a result does. Otherwise its time is counted in a later stage.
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

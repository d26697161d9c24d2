#pragma once

#include <exception>

#include "engine/base/stopwatch.h"
#include "engine/device/device.h"

namespace yasps {

// Adds the time that the device takes for a scope to a total.
class TimedStage {
 public:
  TimedStage(Device& device, double& total) : device_(device), total_(total) {}
  ~TimedStage() noexcept(false) {
    if (std::uncaught_exceptions() == 0) device_.synchronize();
    total_ += stopwatch_.seconds();
  }
  TimedStage(const TimedStage&) = delete;
  TimedStage& operator=(const TimedStage&) = delete;

 private:
  Device& device_;
  double& total_;
  Stopwatch stopwatch_;
};

}  // namespace yasps

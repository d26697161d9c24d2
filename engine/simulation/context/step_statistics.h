#pragma once

#include <functional>
#include <vector>

#include "engine/spec/host_scope.h"

namespace yasps {

// One Newton iteration. The energy and the gradient are those at its start.
struct NewtonRecord {
  double energy;
  double gradient_norm;
  double step;         // its largest coordinate, in metres
  double step_length;  // the fraction of it that was taken
  int linear_iterations;
};

using NewtonObserver = std::function<void(const NewtonRecord&)>;

// How far the present step has come.
struct StepProgress {
  // Its end, and its length, which is less than dt if that has been divided. It waits for the device.
  std::function<Clock()> clock;
  long newton_iterations;  // so far
};

using StepMonitor = std::function<void(const StepProgress&)>;

// Work done, summed over steps.
struct StepStatistics {
  long steps = 0;  // that were kept
  long newton_iterations = 0;
  long linear_iterations = 0;
  int unconverged_steps = 0;
  int retried_steps = 0;
  // Seconds. `simulate` is all the stepping, and includes the other four.
  double simulate = 0;
  double assemble = 0;
  double solve = 0;
  double collide = 0;
  double line_search = 0;
  std::vector<NewtonRecord> trace;  // on request; it is not summed

  // Without the seconds.
  StepStatistics counts() const {
    return {steps, newton_iterations, linear_iterations, unconverged_steps, retried_steps};
  }

  StepStatistics& operator+=(const StepStatistics& other) {
    steps += other.steps;
    newton_iterations += other.newton_iterations;
    linear_iterations += other.linear_iterations;
    unconverged_steps += other.unconverged_steps;
    retried_steps += other.retried_steps;
    simulate += other.simulate;
    assemble += other.assemble;
    solve += other.solve;
    collide += other.collide;
    line_search += other.line_search;
    return *this;
  }
};

}  // namespace yasps

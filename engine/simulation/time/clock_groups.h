#pragma once

#include "engine/geometry/simplex_mesh.h"
#include "engine/minimizer/part_runs.h"
#include "engine/simulation/solver/step_problem.h"

namespace yasps {

// Gives the bodies of a world that stay apart clocks of their own, so that a quick one does not shorten the
// steps of a far one, and so does not change its motion.
//
// Before each of the scene's steps, bodies share a clock if a link or a recent contact joins them, or if the
// boxes that they are likely to stay in for a few steps overlap. Bodies on different clocks are at different
// times, so they ignore each other. Afterwards the boxes that they did pass through are compared, and where
// two clocks' overlap, the two become one and take the step again.
class ClockGroups {
 public:
  // Whether the scene has anything to gain, and can be divided.
  static bool suit(const StepProblem& problem);

  explicit ClockGroups(const StepProblem& problem);

  void divide();
  // After each round in which some steps were kept.
  void trace();
  // Once all have finished. Returns a flag for each instance that must start again, in device memory, or
  // null.
  const std::uint8_t* join_those_that_met();

  // Of an instance; it never changes.
  struct Extent {
    double pad;  // around the box of its points; infinite for a plane
    bool is_free;
  };

 private:
  IslandJoiner joiner_of_moving();
  bool is_divided() const;

  StepProblem problem_;
  PartRuns runs_;
  Buffer<Extent> extents_;
  Buffer<Role> roles_;
  Buffer<TiedParts> links_;
  Buffer<Bounds> sums_;
  Buffer<Bounds> boxes_;
  Buffer<std::uint8_t> all_;
  Buffer<std::uint8_t> met_;
  int first_moving_ = 0;
};

}  // namespace yasps

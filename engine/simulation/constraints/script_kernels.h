#pragma once

// The loops behind Pins.

#include "engine/device/buffer.h"
#include "engine/simulation/bodies/pose.h"
#include "engine/simulation/constraints/tie_kernels.h"

namespace yasps {

struct TimeWindow {
  double begin = -kInfinity;
  double end = kInfinity;

  // For a step of this length that ends at `time`.
  YASPS_HD bool is_open(double time, double step) const {
    return begin - kWindowSlack * step <= time && time <= end + kWindowSlack * step;
  }
};

// One pin's hold on one row of a target. They are sorted by that row, and of those that are open the last
// counts.
struct HeldRow {
  int row;
  int goal;
  TimeWindow window;
  bool is_fixed;  // held even while no pin is open
};

// `ranges` has each script's keyframes.
void pose_scripts(const Buffer<Segment>& ranges, const Keyframe* keyframes, double time, Pose* poses);

// Sets the rows' flags in `held` and, where a pin is open, their `width` values in `target_goals`.
void hold_rows(const Buffer<HeldRow>& rows, double time, double step, const Vec3* goals, int width,
               std::uint8_t* held, double* target_goals);

// A goal of a hard pin or of a script, and the point that follows it.
struct ScriptedPoint {
  int slot;
  int goal;
  TimeWindow window;
  double slack;  // by which it may always stray
};

// Each point is to go straight from its position to its goal at the `end` of a step. Its script is at
// `waypoints` after `fraction` of that step.
struct ChordProbe {
  const Vec3* positions;
  const Vec3* waypoints;
  const Vec3* ends;
  double fraction;
  bool in_time;  // otherwise any place on the chord will do
  double time;
  double step;
};

// The furthest that a waypoint is from its chord, over what is allowed. It is infinite if a goal is not
// finite.
double chord_deviation(const Buffer<ScriptedPoint>& points, const ChordProbe& probe);

}  // namespace yasps

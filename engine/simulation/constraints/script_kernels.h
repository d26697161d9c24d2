#pragma once

// The loops behind Pins.

#include "engine/device/buffer.h"
#include "engine/minimizer/held_axes.h"
#include "engine/simulation/bodies/pose.h"
#include "engine/simulation/bodies/schemes.h"
#include "engine/simulation/constraints/tie_kernels.h"
#include "engine/simulation/state/world_rows.h"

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
// counts along each axis.
struct HeldRow {
  int row;
  int goal;
  TimeWindow window;
  bool is_fixed;  // held even while no pin is open
  int instance;
  bool is_script;  // of a static body
  HeldAxes axes;
};

struct KeyedScript {
  Segment keyframes;
  int instance;
};

// `times` are by instance, as `clocks` are below.
void pose_scripts(const Buffer<KeyedScript>& scripts, const Keyframe* keyframes, const double* times,
                  Pose* poses);

// Sets the rows' flags in `held` and, where a pin is open, their `width` values in `target_goals`. `counting`
// gets, for each of their goals, the axes along which it counts.
void hold_rows(const Buffer<HeldRow>& rows, const Clock* clocks, const Vec3* goals, int width, HeldAxes* held,
               double* target_goals, HeldAxes* counting);

// The rows of one target that have goals, as `hold_rows` last left them.
struct HeldGoals {
  const Attribute* target;
  const Attribute* goals;
  const Buffer<HeldRow>* rows;
  const HeldAxes* counting;
};

// A pin's goal, and the node of the minimizer that it holds.
struct HeldNode {
  int goal;
  int node;
};

// Gives each the reaction of its node, along the axes on which it counts.
void share_reactions(const Buffer<HeldNode>& nodes, const HeldAxes* counting, const Vec3* reactions,
                     Vec3* forces);

// Puts the scripted rows of the instances that are `chosen` (null means all) at their goals.
void place_rows(const Buffer<HeldRow>& rows, const std::uint8_t* chosen, const Vec3* goals, Vec3* target);

// A time at which a pin or a link takes hold of an instance, or lets it go.
struct Switch {
  double time;
  int instance;
  bool lets_go;
};

// Has those whose present step holds such a time take it by implicit Euler.
void restart_switched(const Buffer<Switch>& switches, const Clock* clocks, Scheme* schemes);

// Raises each clock's entry of `largest` to the values of its rows.
void raise_by_clock(Device& device, int count, const double* values, Owners owners, const int* clock_of,
                    double* largest);

// A goal of a hard pin or of a script, and the point that follows it.
struct ScriptedPoint {
  int slot;  // negative if it yields; its chord then starts at its goal
  int goal;
  TimeWindow window;
  double slack;  // by which it may always stray
  int instance;
  HeldAxes axes;
};

// Each point is to go straight from its position to its goal at the `end` of a step. Its script is at
// `waypoints` after `fraction` of that step.
struct ChordProbe {
  const Vec3* positions;
  const Vec3* starts;
  const Vec3* waypoints;
  const Vec3* ends;
  double fraction;
  bool in_time;        // otherwise any place on the chord will do
  const Clock* spans;  // by instance
  const int* clock_of;
};

// Raises each clock's entry of `deviations` to the furthest that a waypoint is from its chord, over what is
// allowed. It is infinite if a goal is not finite.
void raise_deviations(const Buffer<ScriptedPoint>& points, const ChordProbe& probe, double* deviations);

}  // namespace yasps

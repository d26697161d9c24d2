#include "engine/simulation/constraints/script_kernels.h"

#include "engine/device/islands.h"
#include "engine/device/parallel.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {

void pose_scripts(const Buffer<KeyedScript>& scripts, const Keyframe* keyframes, const double* times,
                  Pose* poses) {
  const KeyedScript* script = scripts.data();
  for_each(
      scripts.device(), scripts.count(),
      [=] YASPS_HD(int i) {
        const Segment range = script[i].keyframes;
        poses[i] = pose_at(keyframes + range.begin, range.end - range.begin, times[script[i].instance]);
      },
      kHeavyGrain);
}

void hold_rows(const Buffer<HeldRow>& rows, const Clock* clocks, const Vec3* goals, int width, HeldAxes* held,
               double* target_goals, HeldAxes* counting) {
  const HeldRow* all = rows.data();
  const int count = rows.count();
  for_each(rows.device(), count, [=] YASPS_HD(int first) {
    const int row = all[first].row;
    if (first > 0 && all[first - 1].row == row) return;
    const Clock clock = clocks[all[first].instance];
    int end = first;
    while (end < count && all[end].row == row) ++end;
    HeldAxes taken = 0;
    for (int k = end - 1; k >= first; --k) {
      HeldAxes own = 0;
      for (int axis = 0; axis < width && all[k].window.is_open(clock.time, clock.step); ++axis) {
        if (!holds_axis(all[k].axes, axis) || holds_axis(taken, axis)) continue;
        own |= held_axis(axis);
        target_goals[static_cast<std::size_t>(width) * row + axis] = goals[all[k].goal][axis];
      }
      counting[all[k].goal] = own;
      taken |= own;
    }
    const bool has_all = taken == held_axis(width) - held_axis(0);
    held[row] = all[first].is_fixed || has_all ? kWhollyHeld : taken;
  });
}

void share_reactions(const Buffer<HeldNode>& nodes, const HeldAxes* counting, const Vec3* reactions,
                     Vec3* forces) {
  const HeldNode* all = nodes.data();
  for_each(nodes.device(), nodes.count(),
           [=] YASPS_HD(int i) { forces[i] = held_part(counting[all[i].goal], reactions[all[i].node]); });
}

void place_rows(const Buffer<HeldRow>& rows, const std::uint8_t* chosen, const Vec3* goals, Vec3* target) {
  const HeldRow* all = rows.data();
  for_each(rows.device(), rows.count(), [=] YASPS_HD(int i) {
    if (all[i].is_script && (chosen == nullptr || chosen[all[i].instance] != 0))
      target[all[i].row] = goals[all[i].goal];
  });
}

void restart_switched(const Buffer<Switch>& switches, const Clock* clocks, Scheme* schemes) {
  static_assert(static_cast<int>(Scheme::turning_euler) == 1, "many threads may set it, as they do a flag");
  const Switch* all = switches.data();
  for_each(switches.device(), switches.count(), [=] YASPS_HD(int i) {
    const Clock clock = clocks[all[i].instance];
    const double start = clock.time - clock.step;
    // A window's ends are within it.
    const double slack = all[i].lets_go ? -kWindowSlack * clock.step : kWindowSlack * clock.step;
    if (all[i].time > start + slack && all[i].time <= clock.time + slack)
      set_flag(reinterpret_cast<std::uint8_t*>(schemes + all[i].instance));
  });
}

void raise_by_clock(Device& device, int count, const double* values, Owners owners, const int* clock_of,
                    double* largest) {
  for_each(device, count, [=] YASPS_HD(int i) { atomic_raise(largest + clock_of[owners(i)], values[i]); });
}

void raise_deviations(const Buffer<ScriptedPoint>& points, const ChordProbe& probe, double* deviations) {
  const ScriptedPoint* all = points.data();
  for_each(points.device(), points.count(), [=] YASPS_HD(int i) {
    const ScriptedPoint point = all[i];
    if (!point.window.is_open(probe.spans[point.instance].time, probe.spans[point.instance].step)) return;
    const Vec3 start = point.slot < 0 ? probe.starts[point.goal] : probe.positions[point.slot];
    const Vec3 chord = held_part(point.axes, probe.ends[point.goal] - start);
    const Vec3 way = held_part(point.axes, probe.waypoints[point.goal] - start);
    double fraction = probe.fraction;
    if (!probe.in_time && squared_norm(chord) > 0)
      fraction = lesser(greater(dot(way, chord) / squared_norm(chord), 0.0), 1.0);
    atomic_raise(deviations + probe.clock_of[point.instance],
                 is_finite(chord + way) ? norm(way - fraction * chord) /
                                              greater(tuning::kChordDeviation * norm(chord), point.slack)
                                        : kInfinity);
  });
}

}  // namespace yasps

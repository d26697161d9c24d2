#include "engine/simulation/constraints/script_kernels.h"

#include "engine/device/parallel.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {

void pose_scripts(const Buffer<Segment>& ranges, const Keyframe* keyframes, double time, Pose* poses) {
  const Segment* range = ranges.data();
  for_each(
      ranges.device(), ranges.count(),
      [=] YASPS_HD(int i) {
        poses[i] = pose_at(keyframes + range[i].begin, range[i].end - range[i].begin, time);
      },
      kHeavyGrain);
}

void hold_rows(const Buffer<HeldRow>& rows, double time, double step, const Vec3* goals, int width,
               std::uint8_t* held, double* target_goals) {
  const HeldRow* all = rows.data();
  const int count = rows.count();
  for_each(rows.device(), count, [=] YASPS_HD(int first) {
    const int row = all[first].row;
    if (first > 0 && all[first - 1].row == row) return;
    int goal = -1;
    for (int k = first; k < count && all[k].row == row; ++k)
      goal = all[k].window.is_open(time, step) ? all[k].goal : goal;
    held[row] = all[first].is_fixed || goal >= 0 ? 1 : 0;
    for (int axis = 0; goal >= 0 && axis < width; ++axis)
      target_goals[static_cast<std::size_t>(width) * row + axis] = goals[goal][axis];
  });
}

double chord_deviation(const Buffer<ScriptedPoint>& points, const ChordProbe& probe) {
  const ScriptedPoint* all = points.data();
  return reduce(points.device(), points.count(), 0.0, Greatest{}, [=] YASPS_HD(int i) {
    const ScriptedPoint point = all[i];
    if (!point.window.is_open(probe.time, probe.step)) return 0.0;
    const Vec3 chord = probe.ends[point.goal] - probe.positions[point.slot];
    const Vec3 way = probe.waypoints[point.goal] - probe.positions[point.slot];
    if (!is_finite(chord + way)) return kInfinity;
    double fraction = probe.fraction;
    if (!probe.in_time && squared_norm(chord) > 0)
      fraction = lesser(greater(dot(way, chord) / squared_norm(chord), 0.0), 1.0);
    return norm(way - fraction * chord) / greater(tuning::kChordDeviation * norm(chord), point.slack);
  });
}

}  // namespace yasps

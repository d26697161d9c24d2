#pragma once

#include "engine/device/kernel_types.h"
#include "engine/spec/keyframe.h"

namespace yasps {

// Takes a point x to x + turn (x - pivot) + shift, which leaves it exactly where it is if both are zero.
struct Pose {
  Mat3 turn;  // the rotation less the identity
  Vec3 shift;
};

// About one axis the angle itself is interpolated, so that 720 degrees is two turns; otherwise the rotation
// takes the shortest way.
YASPS_HD inline Mat3 rotation_between(const Keyframe& a, const Keyframe& b, double fraction) {
  const Vec3 axis = a.radians == 0 ? b.axis : a.axis;
  if (b.radians == 0 || norm(cross(axis, b.axis)) < 1e-12)
    return rotation_about(axis, (1 - fraction) * a.radians + fraction * b.radians * dot(axis, b.axis));
  // The quaternion of b times the inverse of a.
  const Vec3 u = std::sin(a.radians / 2) * a.axis;
  const Vec3 v = std::sin(b.radians / 2) * b.axis;
  const double real = std::cos(a.radians / 2) * std::cos(b.radians / 2) + dot(u, v);
  const Vec3 imaginary = std::cos(a.radians / 2) * v - std::cos(b.radians / 2) * u - cross(v, u);
  const Mat3 start = rotation_about(a.axis, a.radians);
  if (norm(imaginary) == 0) return start;
  return rotation_about(normalized(imaginary), 2 * fraction * std::atan(norm(imaginary) / real)) * start;
}

// The keyframes ascend in time, and are held at their ends. With none, nothing moves.
YASPS_HD inline Pose pose_at(const Keyframe* frames, int count, double time) {
  if (count == 0) return {};
  int next = 0;
  for (int end = count; next < end;) {
    const int middle = (next + end) / 2;
    if (frames[middle].time <= time) {
      next = middle + 1;
    } else {
      end = middle;
    }
  }
  const Keyframe& a = frames[greater(next - 1, 0)];
  const Keyframe& b = frames[lesser(next, count - 1)];
  const double fraction = &a == &b ? 0 : (time - a.time) / (b.time - a.time);
  return {rotation_between(a, b, fraction) - Mat3::identity(),
          a.translation + fraction * (b.translation - a.translation)};
}

}  // namespace yasps

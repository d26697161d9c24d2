#include "engine/simulation/bodies/script.h"

#include <algorithm>

namespace yasps {
namespace {

// About one axis the angle itself is interpolated, so that 720 degrees is two turns; otherwise the rotation
// takes the shortest way.
Mat3 rotation_between(const Keyframe& a, const Keyframe& b, double share) {
  const Vec3 axis = a.radians == 0 ? b.axis : a.axis;
  if (b.radians == 0 || norm(cross(axis, b.axis)) < 1e-12) {
    return rotation_about(axis, (1 - share) * a.radians + share * b.radians * dot(axis, b.axis));
  }
  // The quaternion of b times the inverse of a.
  const Vec3 u = std::sin(a.radians / 2) * a.axis;
  const Vec3 v = std::sin(b.radians / 2) * b.axis;
  const double real = std::cos(a.radians / 2) * std::cos(b.radians / 2) + dot(u, v);
  const Vec3 imaginary = std::cos(a.radians / 2) * v - std::cos(b.radians / 2) * u - cross(v, u);
  const Mat3 start = rotation_about(a.axis, a.radians);
  if (norm(imaginary) == 0) return start;
  return rotation_about(normalized(imaginary), 2 * share * std::atan(norm(imaginary) / real)) * start;
}

}  // namespace

Script::Script(const HostScope& host, const MotionSpec& motion, const Instance& instance,
               std::vector<Vec3> points)
    : host_(&host),
      motion_(&motion),
      pivot_(instance.spec->translation),
      center_(instance.center),
      points_(std::move(points)) {
  if (motion.formula) formula_ = host.scope().evaluate_as(*motion.formula, {instance.shape->dimension, 1});
}

std::vector<Vec3> Script::at(Clock clock) const {
  std::vector<Vec3> result = points_;
  if (motion_->formula) {
    const std::vector<double> values = host_->evaluate_at(formula_, clock, points_, center_);
    for (std::size_t i = 0; i < result.size(); ++i) {
      for (int axis = 0; axis < formula_.size(); ++axis) result[i][axis] = values[formula_.size() * i + axis];
      if (!is_finite(result[i])) {
        throw InputError(motion_->formula->where, "the motion is not finite at X = ", text_of(points_[i]),
                         ", t = ", clock.time);
      }
    }
  }
  const std::vector<Keyframe>& frames = motion_->keyframes;
  if (frames.empty()) return result;
  const auto next = std::ranges::upper_bound(frames, clock.time, {}, &Keyframe::time);
  const Keyframe& a = next == frames.begin() ? *next : *(next - 1);
  const Keyframe& b = next == frames.end() ? a : *next;
  const double share = &a == &b ? 0 : (clock.time - a.time) / (b.time - a.time);
  const Mat3 turn = rotation_between(a, b, share) - Mat3::identity();
  for (Vec3& point : result)
    point += turn * (point - pivot_) + a.translation + share * (b.translation - a.translation);
  return result;
}

}  // namespace yasps

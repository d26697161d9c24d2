#include "engine/simulation/bodies/script.h"

#include "engine/simulation/bodies/pose.h"

namespace yasps {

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
  const Pose pose = pose_at(motion_->keyframes.data(), count_of(motion_->keyframes), clock.time);
  for (Vec3& point : result) point += pose.turn * (point - pivot_) + pose.shift;
  return result;
}

}  // namespace yasps

#include "app/viewer/render/camera.h"

#include <algorithm>
#include <glm/gtc/matrix_transform.hpp>

namespace yasps {
namespace {

constexpr double kSteepest = 0.499 * kPi;
constexpr Vec3 kEast{1, 0, 0};

glm::dvec3 to_double(Vec3 v) { return {v.x, v.y, v.z}; }

}  // namespace

Camera::Camera(const Stage& stage, double aspect)
    : up_(stage.up),
      planar_(stage.planar),
      azimuth_(planar_ ? 0 : 0.5),
      elevation_(planar_ ? 0 : 0.36),
      slope_(std::tan(stage.view.camera.field_of_view * kPi / 360)) {
  // A floor may be far larger than what happens on it.
  const Vec3 margin = norm(stage.free_bounds.size()) * Vec3{1, 1, 1};
  const Vec3 low = upper(stage.bounds.low, stage.free_bounds.low - margin - 1e3 * norm(margin) * up_);
  frame({low, lower(stage.bounds.high, stage.free_bounds.high + margin)}, aspect);
  // What nothing surrounds needs room to swing.
  if (stage.free_bounds.contains(stage.bounds)) distance_ *= 1.4;
  const CameraSpec& given = stage.view.camera;
  target_ = given.target.value_or(target_);
  if (!given.position || norm(*given.position - target_) == 0) return;
  const Vec3 away = *given.position - target_;
  distance_ = norm(away);
  if (planar_) return;
  azimuth_ = std::atan2(dot(away, kEast), dot(away, cross(kEast, up_)));
  elevation_ =
      std::clamp(std::asin(std::clamp(dot(away, up_) / distance_, -1.0, 1.0)), -kSteepest, kSteepest);
}

Vec3 Camera::backward() const {
  return std::cos(elevation_) * (std::sin(azimuth_) * kEast + std::cos(azimuth_) * cross(kEast, up_)) +
         std::sin(elevation_) * up_;
}

void Camera::frame(const Bounds& bounds, double aspect) {
  constexpr double kFilled = 0.88;
  if (!is_finite(bounds.size())) return;
  target_ = bounds.center();
  double needed = 0;
  for (int k = 0; k < 8; ++k) {
    const Vec3 corner =
        Vec3{(k & 1) != 0 ? bounds.high.x : bounds.low.x, (k & 2) != 0 ? bounds.high.y : bounds.low.y,
             (k & 4) != 0 ? bounds.high.z : bounds.low.z} -
        target_;
    const double extent = std::max(std::fabs(dot(corner, right())) / aspect,
                                   std::fabs(dot(corner, cross(backward(), right()))));
    needed = std::max(needed, extent / (kFilled * slope_) + (planar_ ? 0 : dot(corner, backward())));
  }
  if (needed > 0) distance_ = needed;
}

void Camera::orbit(glm::dvec2 drag) {
  if (planar_) return;
  azimuth_ -= 2.5 * drag.x;
  elevation_ = std::clamp(elevation_ - 1.6 * drag.y, -kSteepest, kSteepest);
}

Vec3 Camera::offset(glm::dvec2 at, double aspect) const {
  return height() / 2 * (at.x * aspect * right() + at.y * cross(backward(), right()));
}

void Camera::pan(glm::dvec2 drag, double aspect) { target_ = target_ - offset(drag, aspect); }

void Camera::zoom(double factor, glm::dvec2 at, double aspect) {
  factor = std::clamp(factor * distance_, 1e-7, 1e9) / distance_;
  target_ += (1 - factor) * offset(at, aspect);
  distance_ *= factor;
}

Ray Camera::ray(glm::dvec2 at, double aspect) const {
  if (planar_) return {eye() + offset(at, aspect), -backward()};
  return {eye(), normalized(target_ + offset(at, aspect) - eye())};
}

glm::mat4 Camera::projection(Vec3 origin, double size, double aspect) const {
  const glm::dmat4 view = glm::lookAt(to_double(eye() - origin), to_double(target_ - origin), to_double(up_));
  const double far = 20 * (distance_ + size + norm(target_ - origin));
  const double half = height() / 2;
  return (planar_ ? glm::ortho(-aspect * half, aspect * half, -half, half, -far, far)
                  : glm::perspective(2 * std::atan(slope_), aspect, 0.03 * distance_, far)) *
         view;
}

}  // namespace yasps

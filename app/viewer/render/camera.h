#pragma once

#include <glm/glm.hpp>

#include "app/viewer/render/stage.h"

namespace yasps {

struct Ray {
  Vec3 from;
  Vec3 direction;  // of unit length
};

// Turns about a target, with the scene's up staying up. A planar scene is seen from +z, without perspective.
// Places on the screen go from -1 to 1, from the bottom left; `aspect` is width over height.
class Camera {
 public:
  Camera() = default;
  // As the scene says, or else so that all of it is seen.
  Camera(const Stage& stage, double aspect);

  void frame(const Bounds& bounds, double aspect);
  void orbit(glm::dvec2 drag);
  void pan(glm::dvec2 drag, double aspect);
  // The point under `at` stays there.
  void zoom(double factor, glm::dvec2 at, double aspect);

  Vec3 eye() const { return target_ + distance_ * backward(); }
  Vec3 target() const { return target_; }
  Vec3 backward() const;
  Vec3 right() const { return normalized(cross(up_, backward())); }
  // The height of the picture at the target.
  double height() const { return 2 * distance_ * slope_; }
  Ray ray(glm::dvec2 at, double aspect) const;
  // For positions measured from `origin`, of a scene this large.
  glm::mat4 projection(Vec3 origin, double size, double aspect) const;

 private:
  Vec3 offset(glm::dvec2 at, double aspect) const;

  Vec3 up_{0, 1, 0};
  bool planar_ = false;
  Vec3 target_;
  double distance_ = 1;
  double azimuth_ = 0;
  double elevation_ = 0;
  double slope_ = 1;  // the tangent of half the field of view
};

}  // namespace yasps

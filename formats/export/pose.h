#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/vec3.h"

namespace yasps {

// p ↦ linear p + translation.
struct AffineMap {
  Mat3 linear;
  Vec3 translation;
};

// p ↦ R stretch p + translation. Each part can be interpolated by itself, which a matrix that turns cannot.
struct Pose {
  Vec3 translation;
  std::array<double, 4> orientation;  // R as a unit quaternion, with its real part first
  Mat3 stretch;                       // symmetric
};

// By polar decomposition. Each quaternion has the sign that is nearer to the one before.
std::vector<Pose> poses_of(std::span<const AffineMap> maps);

Vec3 centroid_of(std::span<const Vec3> points);

// The rotation and translation that take `centered`, whose centroid is the origin, to `points`, if they do so
// within `tolerance` in every coordinate.
std::optional<AffineMap> rigid_map(std::span<const Vec3> centered, std::span<const Vec3> points,
                                   double tolerance);

}  // namespace yasps

#pragma once

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// The exact moments of a shape of uniform density.
struct Moments {
  double measure = 0;  // volume, area, length or count
  Vec3 center;
  Mat3 covariance;  // the mean of (x - center)(x - center)'
};

// Of the solid that a closed surface bounds. The measure is negative if the surface faces inward.
Moments solid_moments(std::span<const Vec3> vertices, std::span<const Triangle> surface);

// Of simplices with `corners` vertices each, from points to tets. `densities` may weight their measures.
Moments simplex_moments(std::span<const Vec3> vertices, std::span<const int> cells, int corners,
                        std::span<const double> densities = {});

// The count, length, area or volume of one such simplex.
double simplex_measure(std::span<const Vec3> vertices, std::span<const int> cell);

}  // namespace yasps

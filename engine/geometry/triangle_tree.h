#pragma once

#include "engine/geometry/box_tree.h"

namespace yasps {

// Rays and winding numbers for any triangles: they may be open, and may cross. The arrays must outlive it.
class TriangleTree {
 public:
  struct Hit {
    double along;  // in lengths of the ray's direction
    int turn;      // 1 where it comes in through a triangle's front, and -1 through its back
  };

  TriangleTree(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

  // The generalised winding number (Jacobson, Kavan and Sorkine-Hornung 2013): 1 inside an outward surface
  // and 0 outside, passing smoothly through a half across a hole. It is good to a few hundredths.
  double winding_number(Vec3 point) const;
  // A part that is inside out counts too.
  bool encloses(Vec3 point) const { return std::fabs(winding_number(point)) > 0.5; }

  // Those of origin + along * direction with a positive `along`, in that order.
  std::vector<Hit> hits(Vec3 origin, Vec3 direction) const;

 private:
  // Far triangles act as one (Barill, Dickson, Schmidt, Levin and Jacobson 2018).
  struct Dipole {
    Vec3 center;
    Vec3 area;
    Mat3 spread;  // Σ (c - center) area', for the next term of the expansion
    double squared_reach = 0;
  };

  std::span<const Vec3> vertices_;
  std::span<const Triangle> triangles_;
  BoxTree tree_;
  std::vector<Dipole> dipoles_;
};

// Along the normal, and as long as the area.
inline Vec3 vector_area(std::span<const Vec3> x, const Triangle& t) {
  return 0.5 * cross(x[t[1]] - x[t[0]], x[t[2]] - x[t[0]]);
}
inline Vec3 centroid(std::span<const Vec3> x, const Triangle& t) { return (x[t[0]] + x[t[1]] + x[t[2]]) / 3; }

// The k-th of a sequence of points that fill the unit square evenly, however many are taken (Roberts 2018).
inline std::array<double, 2> even_sample(int k) {
  constexpr double kPlastic = 1.324717957244746;
  return {std::fmod(0.37 + k / kPlastic, 1.0), std::fmod(0.61 + k / (kPlastic * kPlastic), 1.0)};
}

}  // namespace yasps

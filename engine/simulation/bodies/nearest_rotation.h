#pragma once

// The rotation R that maximises tr(Rᵀ C). With C = Σ m x Xᵀ about the centres, it takes the points X nearest
// to the points x. Horn, "Closed-form solution of absolute orientation using unit quaternions", 1987.

#include <cmath>

#include "engine/base/vec3.h"

namespace yasps {

struct Quaternion {
  double real = 1;
  Vec3 imaginary;

  // It need not have unit length.
  YASPS_HD Mat3 rotation() const {
    const Mat3 across = cross_matrix(imaginary);
    return Mat3::identity() + 2 / (real * real + squared_norm(imaginary)) * (real * across + across * across);
  }
  // About the same axis.
  YASPS_HD Quaternion halved() const { return {real + (real < 0 ? -1 : 1), imaginary}; }
};

// One of Jacobi's rotations, which makes a[p][q] zero. The columns of `vectors` turn with it.
YASPS_HD inline void annihilate(double (&a)[4][4], double (&vectors)[4][4], int p, int q) {
  const double cotangent = (a[q][q] - a[p][p]) / (2 * a[p][q]);
  const double tangent =
      (cotangent < 0 ? -1 : 1) / (std::fabs(cotangent) + std::sqrt(cotangent * cotangent + 1));
  const double cosine = 1 / std::sqrt(tangent * tangent + 1);
  const auto turn = [=](double& first, double& second) {
    const double before = first;
    first = cosine * (before - tangent * second);
    second = cosine * (tangent * before + second);
  };
  for (int k = 0; k < 4; ++k) {
    turn(a[k][p], a[k][q]);
    turn(vectors[k][p], vectors[k][q]);
  }
  for (int k = 0; k < 4; ++k) turn(a[p][k], a[q][k]);
}

// Points on a line leave the turn about it open, and it is then the least.
YASPS_HD inline Quaternion nearest_turn(Mat3 c) {
  const double size = greater(greater(max_abs(c.x), max_abs(c.y)), max_abs(c.z));
  if (!(size > 0)) return {};
  c = (1 / size) * c;
  if (max_abs(cross(c.x, c.y)) + max_abs(cross(c.y, c.z)) + max_abs(cross(c.z, c.x)) < 1e-12)
    c += 1e-8 * Mat3::identity();
  const Vec3 skew{c.z.y - c.y.z, c.x.z - c.z.x, c.y.x - c.x.y};
  const Mat3 block = c + transpose(c) - trace(c) * Mat3::identity();
  double a[4][4] = {{trace(c), skew.x, skew.y, skew.z},
                    {skew.x, block.x.x, block.x.y, block.x.z},
                    {skew.y, block.y.x, block.y.y, block.y.z},
                    {skew.z, block.z.x, block.z.y, block.z.z}};
  double vectors[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  constexpr int kSweeps = 12;
  for (int k = 0; k < 16 * kSweeps; ++k) {
    const int p = k / 4 % 4;
    const int q = k % 4;
    if (p < q && std::fabs(a[p][q]) > 1e-18) annihilate(a, vectors, p, q);
  }
  int best = 0;
  for (int k = 1; k < 4; ++k) best = a[k][k] > a[best][best] ? k : best;
  return {vectors[0][best], {vectors[1][best], vectors[2][best], vectors[3][best]}};
}

}  // namespace yasps

#pragma once

#include "engine/base/portable.h"

namespace yasps {

// Small fixed-size algebra for both back ends. Arrays of these have the layout of attribute values.
struct Vec3 {
  double x = 0;
  double y = 0;
  double z = 0;

  YASPS_HD double operator[](int i) const { return i == 0 ? x : (i == 1 ? y : z); }
  YASPS_HD double& operator[](int i) { return i == 0 ? x : (i == 1 ? y : z); }
};

YASPS_HD inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
YASPS_HD inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
YASPS_HD inline Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
YASPS_HD inline Vec3 operator*(double s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
YASPS_HD inline Vec3 operator/(Vec3 a, double s) { return {a.x / s, a.y / s, a.z / s}; }
YASPS_HD inline Vec3& operator+=(Vec3& a, Vec3 b) { return a = a + b; }
YASPS_HD inline Vec3& operator-=(Vec3& a, Vec3 b) { return a = a - b; }
YASPS_HD inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
YASPS_HD inline Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
YASPS_HD inline double squared_norm(Vec3 a) { return dot(a, a); }
YASPS_HD inline double norm(Vec3 a) { return std::sqrt(dot(a, a)); }
YASPS_HD inline Vec3 normalized(Vec3 a) { return a / norm(a); }
YASPS_HD inline double max_abs(Vec3 a) {
  return greater(std::fabs(a.x), greater(std::fabs(a.y), std::fabs(a.z)));
}
YASPS_HD inline bool is_finite(Vec3 a) { return is_finite(a.x) && is_finite(a.y) && is_finite(a.z); }
YASPS_HD inline Vec3 lower(Vec3 a, Vec3 b) { return {lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)}; }
YASPS_HD inline Vec3 upper(Vec3 a, Vec3 b) {
  return {greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}

// A unit vector at right angles to the unit vector `n`.
YASPS_HD inline Vec3 perpendicular(Vec3 n) {
  return normalized(cross(n, std::fabs(n.x) < 0.6 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
}

// Stored by rows.
struct Mat3 {
  Vec3 x;
  Vec3 y;
  Vec3 z;

  YASPS_HD Vec3 operator[](int i) const { return i == 0 ? x : (i == 1 ? y : z); }
  YASPS_HD Vec3& operator[](int i) { return i == 0 ? x : (i == 1 ? y : z); }
  YASPS_HD static Mat3 identity() { return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}; }
};

YASPS_HD inline Mat3 operator+(const Mat3& a, const Mat3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
YASPS_HD inline Mat3 operator-(const Mat3& a, const Mat3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
YASPS_HD inline Mat3& operator+=(Mat3& a, const Mat3& b) { return a = a + b; }
YASPS_HD inline Mat3 operator*(double s, const Mat3& a) { return {s * a.x, s * a.y, s * a.z}; }
YASPS_HD inline Vec3 operator*(const Mat3& a, Vec3 v) { return {dot(a.x, v), dot(a.y, v), dot(a.z, v)}; }
YASPS_HD inline Vec3 transposed_times(const Mat3& a, Vec3 v) { return v.x * a.x + v.y * a.y + v.z * a.z; }
YASPS_HD inline Mat3 operator*(const Mat3& a, const Mat3& b) {
  return {transposed_times(b, a.x), transposed_times(b, a.y), transposed_times(b, a.z)};
}
YASPS_HD inline Mat3 transpose(const Mat3& a) {
  return {{a.x.x, a.y.x, a.z.x}, {a.x.y, a.y.y, a.z.y}, {a.x.z, a.y.z, a.z.z}};
}
YASPS_HD inline Mat3 outer(Vec3 a, Vec3 b) { return {a.x * b, a.y * b, a.z * b}; }
YASPS_HD inline double trace(const Mat3& a) { return a.x.x + a.y.y + a.z.z; }
YASPS_HD inline double determinant(const Mat3& a) { return dot(a.x, cross(a.y, a.z)); }
YASPS_HD inline Mat3 inverse(const Mat3& a) {
  return (1 / determinant(a)) * transpose({cross(a.y, a.z), cross(a.z, a.x), cross(a.x, a.y)});
}
YASPS_HD inline bool is_finite(const Mat3& a) { return is_finite(a.x) && is_finite(a.y) && is_finite(a.z); }

// The matrix that takes v to a × v.
YASPS_HD inline Mat3 cross_matrix(Vec3 a) { return {{0, -a.z, a.y}, {a.z, 0, -a.x}, {-a.y, a.x, 0}}; }

// Rodrigues' formula; right-handed about the unit vector `axis`.
YASPS_HD inline Mat3 rotation_about(Vec3 axis, double radians) {
  const Mat3 skew = cross_matrix(axis);
  return Mat3::identity() + std::sin(radians) * skew + (1 - std::cos(radians)) * (skew * skew);
}

}  // namespace yasps

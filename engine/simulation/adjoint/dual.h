#pragma once

// Dual numbers, which carry one derivative through plain code (forward-mode differentiation), and as much of
// vec3.h for them as a Rebound needs.

#include <array>
#include <cmath>

namespace yasps::dual {

struct Real {
  Real(double value = 0, double slope = 0)
      : value(value), slope(slope) {}  // NOLINT(google-explicit-constructor)

  double value;
  double slope;
};

inline Real operator+(Real a, Real b) { return {a.value + b.value, a.slope + b.slope}; }
inline Real operator-(Real a, Real b) { return {a.value - b.value, a.slope - b.slope}; }
inline Real operator-(Real a) { return {-a.value, -a.slope}; }
inline Real operator*(Real a, Real b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }
inline Real operator/(Real a, Real b) {
  return {a.value / b.value, (a.slope - a.value / b.value * b.slope) / b.value};
}
inline Real& operator+=(Real& a, Real b) { return a = a + b; }
inline bool operator<(Real a, Real b) { return a.value < b.value; }
inline bool operator>(Real a, Real b) { return a.value > b.value; }
inline bool operator==(Real a, Real b) { return a.value == b.value; }

struct Vector {
  Real x;
  Real y;
  Real z;
};

inline Vector operator+(const Vector& a, const Vector& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vector operator-(const Vector& a, const Vector& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vector operator*(Real s, const Vector& a) { return {s * a.x, s * a.y, s * a.z}; }
inline Vector operator/(const Vector& a, Real s) { return 1 / s * a; }
inline Vector& operator+=(Vector& a, const Vector& b) { return a = a + b; }
inline Real dot(const Vector& a, const Vector& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vector cross(const Vector& a, const Vector& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline Real norm(const Vector& a) {
  const Real square = dot(a, a);
  const double size = std::sqrt(square.value);
  return {size, size > 0 ? square.slope / (2 * size) : 0};
}
inline Vector perpendicular(const Vector& n) {
  const Vector across = cross(n, std::fabs(n.x.value) < 0.6 ? Vector{1, 0, 0} : Vector{0, 1, 0});
  return across / norm(across);
}

struct Tensor {
  std::array<Vector, 3> rows;
};

inline Vector operator*(const Tensor& a, const Vector& v) {
  return {dot(a.rows[0], v), dot(a.rows[1], v), dot(a.rows[2], v)};
}

}  // namespace yasps::dual

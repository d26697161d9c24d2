#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/symbolic/expr.h"

namespace yasps {

struct Shape {
  int rows = 1;
  int cols = 1;

  int size() const { return rows * cols; }
  bool is_scalar() const { return size() == 1; }
  bool is_vector() const { return rows == 1 || cols == 1; }
  // "a scalar", "a 3-vector" or "a 2x3 matrix".
  std::string name() const;
  bool operator==(const Shape&) const = default;
};

constexpr Shape kScalar{1, 1};
constexpr Shape kVector3{3, 1};
constexpr Shape kMatrix3{3, 3};

// A matrix of expressions, stored by rows. Vectors are columns; sums and the vector functions accept a row
// of the same length too. Every function throws ModelError, naming the shapes, when they do not fit.
class Matrix {
 public:
  Matrix(Expr scalar = {}) : entries_{scalar} {}  // NOLINT(google-explicit-constructor)
  Matrix(double scalar) : entries_{scalar} {}     // NOLINT(google-explicit-constructor)
  explicit Matrix(Shape shape) : shape_(shape), entries_(shape.size()) {}
  Matrix(Shape shape, std::vector<Expr> entries);

  static Matrix identity(int n);
  static Matrix vector(std::vector<Expr> entries);
  static Matrix numbers(Shape shape, std::span<const double> values);

  Shape shape() const { return shape_; }
  int rows() const { return shape_.rows; }
  int cols() const { return shape_.cols; }
  int size() const { return shape_.size(); }
  const std::vector<Expr>& entries() const { return entries_; }
  Expr operator[](int i) const { return entries_[i]; }
  Expr& operator[](int i) { return entries_[i]; }
  Expr operator()(int i, int j) const { return entries_[i * cols() + j]; }
  Expr& operator()(int i, int j) { return entries_[i * cols() + j]; }

  Expr scalar() const;
  bool is_constant() const;
  Matrix map(const std::function<Expr(Expr)>& function) const;

 private:
  Shape shape_;
  std::vector<Expr> entries_;
};

// Entry by entry; a scalar goes with any shape. `verb` names the operation in errors.
Matrix zip(const Matrix& a, const Matrix& b, const char* verb,
           const std::function<Expr(Expr, Expr)>& function);

Matrix operator+(const Matrix& a, const Matrix& b);
Matrix operator-(const Matrix& a, const Matrix& b);
Matrix operator-(const Matrix& a);
// The matrix product, or scaling when either side is a scalar.
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix operator/(const Matrix& a, const Matrix& b);

Matrix transpose(const Matrix& a);
// Both give a column.
Matrix row(const Matrix& a, int i);
Matrix col(const Matrix& a, int j);
Matrix reshape(const Matrix& a, Shape shape);
// Each part, flattened, becomes a row.
Matrix stack_rows(std::span<const Matrix> parts);
Matrix hadamard(const Matrix& a, const Matrix& b);
Matrix outer(const Matrix& a, const Matrix& b);
Matrix cross(const Matrix& a, const Matrix& b);
Expr dot(const Matrix& a, const Matrix& b);
Expr squared_norm(const Matrix& a);
Expr norm(const Matrix& a);
Expr trace(const Matrix& a);
// Both up to 6x6.
Expr det(const Matrix& a);
Matrix inverse(const Matrix& a);
// Up to 3x3; descending, and for a square matrix the last has the determinant's sign.
Matrix singular_values(const Matrix& a);
// Right-handed, about an axis of any length.
Matrix rotation(const Matrix& axis, Expr radians);
// Counterclockwise, in the plane.
Matrix rotation(Expr radians);

}  // namespace yasps

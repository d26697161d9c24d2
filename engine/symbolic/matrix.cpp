#include "engine/symbolic/matrix.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/symbolic/numeric.h"

namespace yasps {
namespace {

bool alike(Shape a, Shape b) { return a == b || (a.is_vector() && b.is_vector() && a.size() == b.size()); }

void require_alike(const Matrix& a, const Matrix& b, const char* verb) {
  if (!alike(a.shape(), b.shape()))
    throw ModelError("cannot ", verb, " ", a.shape().name(), " and ", b.shape().name());
}

void require_square(const Matrix& a, const char* function, int largest) {
  if (a.rows() != a.cols()) throw ModelError(function, " needs a square matrix, not ", a.shape().name());
  if (a.rows() > largest)
    throw ModelError(function, " takes at most ", largest, " rows, not ", a.shape().name());
}

Expr cofactor(const Matrix& a, int i, int j) {
  if (a.rows() == 1) return 1;
  std::vector<Expr> kept;
  for (int k = 0; k < a.size(); ++k) {
    if (k / a.cols() != i && k % a.cols() != j) kept.push_back(a[k]);
  }
  const Expr minor = det(Matrix({a.rows() - 1, a.cols() - 1}, kept));
  return (i + j) % 2 == 0 ? minor : -minor;
}

constexpr int kLargestDeterminant = 6;

}  // namespace

std::string Shape::name() const {
  if (is_scalar()) return "a scalar";
  return cols == 1 ? text("a ", rows, "-vector") : text("a ", rows, "x", cols, " matrix");
}

Matrix::Matrix(Shape shape, std::vector<Expr> entries) : shape_(shape), entries_(std::move(entries)) {
  if (shape.rows < 1 || shape.cols < 1 || count_of(entries_) != shape.size()) {
    throw ModelError("cannot make ", shape.name(), " of ", entries_.size(), " values");
  }
}

Matrix Matrix::identity(int n) {
  Matrix result(Shape{n, n});
  for (int i = 0; i < n; ++i) result(i, i) = 1;
  return result;
}

Matrix Matrix::vector(std::vector<Expr> entries) {
  const Shape shape{count_of(entries), 1};
  return {shape, std::move(entries)};
}

Matrix Matrix::numbers(Shape shape, std::span<const double> values) {
  return {shape, std::vector<Expr>(values.begin(), values.end())};
}

Expr Matrix::scalar() const {
  if (!shape_.is_scalar()) throw ModelError("expected a scalar, not ", shape_.name());
  return entries_[0];
}

bool Matrix::is_constant() const {
  return std::ranges::all_of(entries_, [](Expr e) { return e.is_constant(); });
}

Matrix Matrix::map(const std::function<Expr(Expr)>& function) const {
  Matrix result = *this;
  for (Expr& entry : result.entries_) entry = function(entry);
  return result;
}

Matrix zip(const Matrix& a, const Matrix& b, const char* verb,
           const std::function<Expr(Expr, Expr)>& function) {
  if (a.size() == 1) return b.map([&](Expr e) { return function(a[0], e); });
  if (b.size() == 1) return a.map([&](Expr e) { return function(e, b[0]); });
  require_alike(a, b, verb);
  Matrix result(a.cols() == 1 ? a.shape() : b.shape());
  for (int i = 0; i < a.size(); ++i) result[i] = function(a[i], b[i]);
  return result;
}

// A scalar is not spread over a matrix here: F - 1 is nearly always a mistake for F - identity(3).
Matrix operator+(const Matrix& a, const Matrix& b) {
  if (!a.shape().is_vector() || !b.shape().is_vector()) require_alike(a, b, "add");
  return zip(a, b, "add", std::plus<>());
}

Matrix operator-(const Matrix& a, const Matrix& b) {
  if (!a.shape().is_vector() || !b.shape().is_vector()) require_alike(a, b, "subtract");
  return zip(a, b, "subtract", std::minus<>());
}

Matrix operator-(const Matrix& a) { return a.map(std::negate<>()); }

Matrix operator*(const Matrix& a, const Matrix& b) {
  if (a.size() == 1 || b.size() == 1) return hadamard(a, b);
  if (a.cols() != b.rows()) {
    // A JOIN of arity one gives a row, which is plainly meant as a vector here.
    if (b.rows() == 1 && a.cols() == b.cols() && a.rows() > 1) return a * transpose(b);
    throw ModelError("cannot multiply ", a.shape().name(), " by ", b.shape().name(),
                     "; * is the matrix product (see dot, outer, hadamard and transpose)");
  }
  Matrix result(Shape{a.rows(), b.cols()});
  for (int i = 0; i < a.rows(); ++i) {
    for (int j = 0; j < b.cols(); ++j) {
      for (int k = 0; k < a.cols(); ++k) result(i, j) += a(i, k) * b(k, j);
    }
  }
  return result;
}

Matrix operator/(const Matrix& a, const Matrix& b) {
  if (b.size() != 1)
    throw ModelError("cannot divide by ", b.shape().name(), "; for a square matrix use inverse");
  return a.size() == 1 ? Matrix(a[0] / b[0]) : Matrix(1 / b[0]) * a;
}

Matrix transpose(const Matrix& a) {
  Matrix result(Shape{a.cols(), a.rows()});
  for (int i = 0; i < a.rows(); ++i) {
    for (int j = 0; j < a.cols(); ++j) result(j, i) = a(i, j);
  }
  return result;
}

Matrix row(const Matrix& a, int i) {
  if (i < 0 || i >= a.rows()) throw ModelError(a.shape().name(), " has no row ", i, "; indices start at 0");
  Matrix result(Shape{a.cols(), 1});
  for (int j = 0; j < a.cols(); ++j) result[j] = a(i, j);
  return result;
}

Matrix col(const Matrix& a, int j) {
  if (j < 0 || j >= a.cols())
    throw ModelError(a.shape().name(), " has no column ", j, "; indices start at 0");
  return row(transpose(a), j);
}

Matrix reshape(const Matrix& a, Shape shape) {
  if (shape.size() != a.size()) throw ModelError("cannot reshape ", a.shape().name(), " to ", shape.name());
  return {shape, a.entries()};
}

Matrix stack_rows(std::span<const Matrix> parts) {
  std::vector<Expr> entries;
  for (const Matrix& part : parts) {
    require_alike(parts.front(), part, "make rows of one matrix from");
    entries.insert(entries.end(), part.entries().begin(), part.entries().end());
  }
  return {{count_of(parts), parts.empty() ? 0 : parts.front().size()}, std::move(entries)};
}

Matrix hadamard(const Matrix& a, const Matrix& b) {
  return zip(a, b, "multiply the entries of", std::multiplies<>());
}

Matrix outer(const Matrix& a, const Matrix& b) {
  if (!a.shape().is_vector() || !b.shape().is_vector()) {
    throw ModelError("outer needs two vectors, not ", a.shape().name(), " and ", b.shape().name());
  }
  return reshape(a, {a.size(), 1}) * reshape(b, {1, b.size()});
}

Matrix cross(const Matrix& a, const Matrix& b) {
  if (alike(a.shape(), {2, 1}) && alike(b.shape(), {2, 1})) return a[0] * b[1] - a[1] * b[0];
  if (!alike(a.shape(), kVector3) || !alike(b.shape(), kVector3)) {
    throw ModelError("cross needs two 3-vectors, not ", a.shape().name(), " and ", b.shape().name());
  }
  return Matrix::vector({a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]});
}

Expr dot(const Matrix& a, const Matrix& b) {
  require_alike(a, b, "take the dot product of");
  Expr sum;
  for (int i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

Expr squared_norm(const Matrix& a) { return dot(a, a); }
Expr norm(const Matrix& a) { return sqrt(squared_norm(a)); }

Expr trace(const Matrix& a) {
  require_square(a, "trace", a.rows());
  Expr sum;
  for (int i = 0; i < a.rows(); ++i) sum += a(i, i);
  return sum;
}

Expr det(const Matrix& a) {
  require_square(a, "det", kLargestDeterminant);
  Expr sum;
  for (int j = 0; j < a.cols(); ++j) sum += a(0, j) * cofactor(a, 0, j);
  return sum;
}

Matrix inverse(const Matrix& a) {
  require_square(a, "inverse", kLargestDeterminant);
  Matrix adjugate(a.shape());
  for (int i = 0; i < a.rows(); ++i) {
    for (int j = 0; j < a.cols(); ++j) adjugate(j, i) = cofactor(a, i, j);
  }
  return adjugate / det(a);
}

Matrix singular_values(const Matrix& a) {
  if (a.rows() > 3 || a.cols() > 3)
    throw ModelError("singular_values takes at most a 3x3 matrix, not ", a.shape().name());
  if (a.shape().is_scalar()) return a;
  // A 2x2 matrix goes below a larger value with no derivative, so that its last keeps the determinant's sign.
  const int skipped = a.shape() == Shape{2, 2} ? 1 : 0;
  Matrix padded(kMatrix3);
  if (skipped == 1) padded[0] = operation(Op::floor, {norm(a)}) + 2;
  for (int k = 0; k < a.size(); ++k) padded(skipped + k / a.cols(), skipped + k % a.cols()) = a[k];
  Matrix values(Shape{std::min(a.rows(), a.cols()), 1});
  std::array<double, 9> numbers{};
  for (int k = 0; k < 9 && a.is_constant(); ++k) numbers[k] = padded[k].value();
  for (int i = 0; i < values.size(); ++i) {
    values[i] = a.is_constant() ? Expr(signed_svd(numbers)[kSvdValues + skipped + i])
                                : part(operation(Op::svd, padded.entries()), kSvdValues + skipped + i);
  }
  return values;
}

Matrix rotation(Expr radians) { return {{2, 2}, {cos(radians), -sin(radians), sin(radians), cos(radians)}}; }

Matrix rotation(const Matrix& axis, Expr radians) {
  if (!alike(axis.shape(), kVector3))
    throw ModelError("rotation needs a 3-vector as its axis, not ", axis.shape().name());
  const Matrix u = axis / norm(axis);
  const Matrix skew(kMatrix3, {0, -u[2], u[1], u[2], 0, -u[0], -u[1], u[0], 0});
  return Matrix::identity(3) + Matrix(sin(radians)) * skew + Matrix(1 - cos(radians)) * (skew * skew);
}

}  // namespace yasps

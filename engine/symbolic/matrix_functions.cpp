#include "engine/symbolic/matrix_functions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/error.h"
#include "engine/symbolic/numeric.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// Eigenvalues that are nearer than this, relative to the scale on which the function changes, get their
// divided differences from Taylor's series. Its error and the quotients' round-off are then both about 1e-10.
constexpr double kNearEigenvalues = 1e-3;

// U and V of the SVD.
std::array<Matrix, 2> singular_vectors(const Matrix& a) {
  std::array<double, 9> numbers{};
  for (int k = 0; k < 9; ++k) numbers[k] = a[k].value();
  const std::array<double, 21> folded = a.is_constant() ? signed_svd(numbers) : std::array<double, 21>{};
  const auto factor = [&](int first) {
    Matrix result(kMatrix3);
    for (int k = 0; k < 9; ++k)
      result[k] =
          a.is_constant() ? Expr(folded[first + k]) : part(operation(Op::svd, a.entries()), first + k);
    return result;
  };
  return {factor(kSvdU), factor(kSvdV)};
}

Matrix diagonal_matrix(const std::array<Expr, 3>& entries) {
  return {kMatrix3, {entries[0], 0, 0, 0, entries[1], 0, 0, 0, entries[2]}};
}

// A function of a symmetric matrix, about one such matrix.
class EigenFrame {
 public:
  // The shift makes the matrix positive semidefinite, so that its singular vectors are its eigenvectors, in
  // descending order.
  EigenFrame(Spectral kind, const Matrix& a)
      : kind_(kind), vectors_(singular_vectors(a + Matrix(norm(a)) * Matrix::identity(3))[1]) {
    for (int i = 0; i < 3; ++i) values_[i] = dot(col(vectors_, i), a * col(vectors_, i));
  }

  Matrix value() const { return from_frame(diagonal_matrix({at(0), at(1), at(2)})); }

  // With D = V' change V, entry ij gains f[λi, λj] Dij + Σk f[λi, λk, λj] Dik Dkj (Daleckii and Krein).
  Matrix series(const Matrix& change) const {
    const Matrix d = transpose(vectors_) * change * vectors_;
    Matrix sum = diagonal_matrix({at(0), at(1), at(2)});
    for (int i = 0; i < 3; ++i) {
      for (int j = i; j < 3; ++j) {
        sum(i, j) += first_difference(i, j) * d(i, j);
        for (int k = 0; k < 3; ++k) {
          std::array order{i, j, k};
          std::ranges::sort(order);
          sum(i, j) += second_difference(order) *
                       (d(std::min(i, k), std::max(i, k)) * d(std::min(j, k), std::max(j, k)));
        }
        sum(j, i) = sum(i, j);
      }
    }
    return from_frame(sum);
  }

 private:
  Matrix from_frame(const Matrix& inner) const {
    Matrix result = vectors_ * inner * transpose(vectors_);
    for (int k : {1, 2, 5}) result(k % 3, k / 3) = result[k];
    return result;
  }

  Expr at(int i) const {
    // Round-off must not make a square root of zero NaN.
    const Expr is_noise = less(abs(values_[i]), 1e-14 * values_[0]);
    if (kind_ == Spectral::sqrt) return sqrt(select(is_noise, abs(values_[i]), values_[i]));
    return kind_ == Spectral::exp ? exp(values_[i]) : log(values_[i]);
  }

  // Of exp or log: the n-th derivative, over n!.
  Expr taylor(int n, Expr x) const {
    return kind_ == Spectral::exp ? exp(x) / std::tgamma(n + 1) : pow(1 / x, n) / (n % 2 == 1 ? n : -n);
  }

  Expr are_apart(int i, int j) const {
    return less(kNearEigenvalues * (kind_ == Spectral::log ? values_[i] : 1), values_[i] - values_[j]);
  }

  // The indices of these two ascend.
  Expr first_difference(int i, int j) const {
    if (kind_ == Spectral::sqrt) return 1 / (at(i) + at(j));
    if (i == j) return taylor(1, values_[i]);
    const Expr gap = values_[i] - values_[j];
    const Expr middle = (values_[i] + values_[j]) / 2;
    return select(are_apart(i, j), (at(i) - at(j)) / gap,
                  taylor(1, middle) + taylor(3, middle) * gap * gap / 4);
  }

  Expr second_difference(const std::array<int, 3>& order) const {
    const auto [i, j, k] = order;
    if (kind_ == Spectral::sqrt)
      return -first_difference(i, j) * first_difference(j, k) * first_difference(i, k);
    if (i == k) return taylor(2, values_[i]);
    const Matrix all = Matrix::vector({values_[i], values_[j], values_[k]});
    const Expr mean = (all[0] + all[1] + all[2]) / 3;
    return select(are_apart(i, k), (first_difference(i, j) - first_difference(j, k)) / (all[0] - all[2]),
                  taylor(2, mean) + taylor(4, mean) * squared_norm(all - mean) / 2);
  }

  Spectral kind_;
  Matrix vectors_;
  std::array<Expr, 3> values_;
};

// With A = U (S + D) V', the rotation is U exp(W) V', for the skew W that makes exp(-W) (S + D) symmetric.
// Order by order, W S + S W is the skew part of what the lower orders leave.
Matrix polar_series(const Matrix& change, const Matrix& at) {
  const auto [u, v] = singular_vectors(at);
  std::array<Expr, 3> values;
  for (int i = 0; i < 3; ++i) values[i] = dot(col(u, i), at * col(v, i));
  const auto solve = [&](const Matrix& rest) {
    Matrix w(kMatrix3);
    for (const int k : {1, 2, 5}) {
      const int i = k / 3;
      const int j = k % 3;
      // Where an inverted matrix has two nearest rotations, the derivatives are large and not infinite.
      w(i, j) = (rest(i, j) - rest(j, i)) * (1 / max(values[i] + values[j], 1e-6 * max(values[0], 1e-6)));
      w(j, i) = -w(i, j);
    }
    return w;
  };
  const Matrix d = transpose(u) * change * v;
  const Matrix first = solve(d);
  const Matrix half_square = Matrix(0.5) * (first * first);
  const Matrix second = solve(half_square * diagonal_matrix(values) - first * d);
  return u * (Matrix::identity(3) + first + second + half_square) * transpose(v);
}

Matrix spectral_nodes(Spectral kind, const Matrix& a, Shape shape) {
  Matrix result(shape);
  for (int k = 0; k < result.size(); ++k) {
    const int i = k / shape.cols;
    const int j = k % shape.cols;
    const int entry = kind != Spectral::polar && j < i ? 3 * j + i : 3 * i + j;
    result[k] = operation(Op::spectral, a.entries(), 9 * static_cast<int>(kind) + entry);
  }
  return result;
}

Matrix symmetric_part(const Matrix& a) {
  if (a.rows() != a.cols() || a.rows() > 3)
    throw ModelError("this takes a symmetric matrix of at most 3x3, not ", a.shape().name());
  return zip(a, transpose(a), "add", [](Expr p, Expr q) { return p == q ? p : (p + q) / 2; });
}

}  // namespace

Matrix symmetric_function(Spectral kind, const Matrix& a) {
  Matrix padded = embed(symmetric_part(a), 3);
  // Any eigenvalue of like size will do, and a positive definite matrix stays so.
  for (int k = a.rows(); k < 3; ++k) padded(k, k) = a[0];
  return spectral_nodes(kind, padded, a.shape());
}

Matrix eigenvalues(const Matrix& a) {
  const Matrix symmetric = symmetric_part(a);
  // A shift makes them singular values. It is a power of two, so it has no derivative.
  const Expr shift = pow(2, operation(Op::floor, {log(max(norm(symmetric), 1e-6)) / std::log(2.0)}) + 2);
  return singular_values(symmetric + Matrix(shift) * Matrix::identity(a.rows())) - shift;
}

Matrix polar(const Matrix& a) {
  if (a.rows() > 3 || a.cols() > a.rows())
    throw ModelError("polar takes at most 3 rows, and no more columns than rows, not ", a.shape().name());
  if (a.cols() == 1) return a / norm(a);
  if (a.rows() == 2) {
    const Matrix turn = Matrix::vector({a(0, 0) + a(1, 1), a(1, 0) - a(0, 1)});
    return Matrix({2, 2}, {turn[0], -turn[1], turn[1], turn[0]}) / norm(turn);
  }
  if (a.cols() == 3) return spectral_nodes(Spectral::polar, a, kMatrix3);
  // A third column of zeros is a singular value of zero, which the rotation's derivatives allow.
  return spectral_nodes(Spectral::polar, {kMatrix3, {a[0], a[1], 0, a[2], a[3], 0, a[4], a[5], 0}},
                        a.shape());
}

Matrix embed(const Matrix& a, int size) {
  if (a.rows() != a.cols() || a.rows() > size)
    throw ModelError("embed takes a square matrix of at most ", size, " rows, not ", a.shape().name());
  Matrix result = Matrix::identity(size);
  for (int k = 0; k < a.size(); ++k) result(k / a.cols(), k % a.cols()) = a[k];
  return result;
}

Matrix spectral_value(Spectral kind, const Matrix& a) {
  if (kind != Spectral::polar) return EigenFrame(kind, a).value();
  const auto [u, v] = singular_vectors(a);
  return u * transpose(v);
}

Matrix spectral_series(Spectral kind, const Matrix& a, const Matrix& at) {
  return kind == Spectral::polar ? polar_series(a - at, at) : EigenFrame(kind, at).series(a - at);
}

std::vector<Expr> lower_spectral(std::span<const Expr> roots) {
  if (std::ranges::count(post_order(roots), Op::spectral, &Expr::op) == 0)
    return {roots.begin(), roots.end()};
  return rebuild(roots, [](Expr node, const std::vector<Expr>& operands) -> std::optional<Expr> {
    if (node.op() != Op::spectral) return std::nullopt;
    return spectral_value(Spectral{node.index() / 9}, {kMatrix3, operands})[node.index() % 9];
  });
}

}  // namespace yasps

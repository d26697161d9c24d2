// Tests f(P F Q) = f(F) as an identity between rational functions.
//
// By the Schwartz-Zippel lemma, two different polynomials of low degree almost never agree at a random point
// of a large field. So both sides are evaluated at one pseudo-random point, modulo the prime 2^61 - 1. That
// arithmetic is exact, and needs no tolerance.
//
// A function that is not rational, such as log, is left uninterpreted: its value is a hash of its arguments.
// An identity that holds then holds for the real function too. Every other input gets a hashed value as well,
// so no value from the scene takes part.

#include "engine/compiler/isotropy.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/portable.h"
#include "engine/symbolic/matrix_functions.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// A number modulo the prime.
struct Residue {
  static constexpr std::uint64_t kPrime = (std::uint64_t{1} << 61) - 1;
  std::uint64_t value = 0;

  Residue operator+(Residue other) const { return {(value + other.value) % kPrime}; }
  Residue operator-(Residue other) const { return {(value + kPrime - other.value) % kPrime}; }
  Residue operator*(Residue other) const {
    return {static_cast<std::uint64_t>(static_cast<__uint128_t>(value) * other.value % kPrime)};
  }
  // By Fermat's little theorem, 1 / a is a^(p - 2).
  Residue reciprocal() const {
    Residue result{1};
    Residue square = *this;
    for (std::uint64_t exponent = kPrime - 2; exponent > 0; exponent /= 2, square = square * square) {
      if (exponent % 2 == 1) result = result * square;
    }
    return result;
  }
};

using Residues = std::array<Residue, 9>;

Residue hashed(std::uint64_t seed, Residue argument) {
  std::uint64_t bits = seed * 0x9e3779b97f4a7c15ULL + argument.value;
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL + 1;
  return {bits % Residue::kPrime};
}

// The exact residue of a double, which is m 2^e for integers m and e. Since 2^61 is 1, the exponent counts
// only modulo 61.
Residue exact(double number) {
  if (!std::isfinite(number)) return hashed(number > 0 ? 1 : 2, {});
  int exponent = 0;
  const Residue mantissa{
      static_cast<std::uint64_t>(std::ldexp(std::frexp(std::fabs(number), &exponent), 53))};
  const Residue magnitude = mantissa * Residue{std::uint64_t{1} << (((exponent - 53) % 61 + 61) % 61)};
  return number < 0 ? Residue{} - magnitude : magnitude;
}

Residues product(const Residues& a, const Residues& b) {
  Residues c{};
  for (int k = 0; k < 27; ++k) c[k / 3] = c[k / 3] + a[k / 9 * 3 + k % 3] * b[k % 3 * 3 + k / 3 % 3];
  return c;
}

Residues transposed(const Residues& a) { return {a[0], a[3], a[6], a[1], a[4], a[7], a[2], a[5], a[8]}; }

// The rotation of a random quaternion (w, v): I + 2 (w K + K²) / (w² + v·v), where K is the cross product
// with v. It is rational, so it is exactly orthogonal in the field too.
Residues random_rotation(std::uint64_t seed) {
  const Residue w = hashed(seed, {0});
  const std::array<Residue, 3> v{hashed(seed, {1}), hashed(seed, {2}), hashed(seed, {3})};
  const Residue zero{};
  const Residues skew{zero, zero - v[2], v[1], v[2], zero, zero - v[0], zero - v[1], v[0], zero};
  const Residue scale = Residue{2} * (w * w + v[0] * v[0] + v[1] * v[1] + v[2] * v[2]).reciprocal();
  Residues rotation = product(skew, skew);
  for (int k = 0; k < 9; ++k)
    rotation[k] = scale * (w * skew[k] + rotation[k]) + Residue{k % 4 == 0 ? 1U : 0U};
  return rotation;
}

// Stands for the singular values, which are functions of tr C, tr C² and det F, with C = F F'.
Residue invariants(const Residues& f) {
  const Residues c = product(f, transposed(f));
  const Residues cc = product(c, c);
  const Residue determinant = f[0] * (f[4] * f[8] - f[5] * f[7]) - f[1] * (f[3] * f[8] - f[5] * f[6]) +
                              f[2] * (f[3] * f[7] - f[4] * f[6]);
  return hashed(hashed((c[0] + c[4] + c[8]).value, cc[0] + cc[4] + cc[8]).value, determinant);
}

// Stands for an entry of a matrix function. By the Cayley-Hamilton theorem, a function of a symmetric 3x3
// matrix A is a quadratic in A, whose coefficients are functions of its invariants. The rotation in the polar
// decomposition of F is F times such a function of F'F.
Residue spectral_entry(int index, const Residues& a) {
  const bool is_polar = Spectral{index / 9} == Spectral::polar;
  const Residues base = is_polar ? product(transposed(a), a) : a;
  const Residue seed = hashed(index / 9, invariants(a) + base[0] + base[4] + base[8]);
  Residues sum{};
  for (std::uint64_t power = 0; power < 3; ++power) {
    sum = product(sum, base);
    for (const int k : {0, 4, 8}) sum[k] = sum[k] + hashed(power, seed);
  }
  return (is_polar ? product(a, sum) : sum)[index % 9];
}

Residue evaluate(Expr function, const Matrix& f, const Residues& entries) {
  NodeMap<Residue> values;
  for (int k = 0; k < 9; ++k) values[f[k]] = entries[k];
  for (const Expr node : post_order({&function, 1})) {
    if (values.contains(node)) continue;
    Residues x{};
    for (int i = 0; i < node.arity(); ++i) {
      x.at(i) = node.operand(i).is_constant() ? exact(node.operand(i).value()) : values.get(node.operand(i));
    }
    Residue& result = values[node];
    switch (node.op()) {
      case Op::add: result = x[0] + x[1]; break;
      case Op::subtract: result = x[0] - x[1]; break;
      case Op::multiply: result = x[0] * x[1]; break;
      case Op::divide: result = x[0] * x[1].reciprocal(); break;
      case Op::negate: result = Residue{} - x[0]; break;
      case Op::spectral: result = spectral_entry(node.index(), x); break;
      case Op::svd: result = invariants(x); break;
      default:
        result = hashed(static_cast<std::uint64_t>(node.op()), {static_cast<std::uint64_t>(node.index())});
        for (int i = 0; i < node.arity(); ++i) result = hashed(result.value, x[i]);
    }
  }
  return values.get(function);
}

// Guesses how nine inputs form a matrix, from their Jacobian by the points. In F = Σ x_k b_k', row i depends
// only on the points' coordinate i, and all entries of a column have the same coefficients. A wrong guess
// does no harm, since the test then fails.
std::optional<Matrix> arrange_by_axis(std::span<const Expr> inputs, const Matrix& jacobian) {
  Matrix f(kMatrix3);
  std::vector<std::vector<Expr>> columns;
  for (int i = 0; i < 9; ++i) {
    int axis = 0;
    for (int j = 0; j < jacobian.cols(); ++j) axis = jacobian(i, j).is(0) ? axis : j % 3;
    std::vector<Expr> coefficients;
    for (int j = axis; j < jacobian.cols(); j += 3) coefficients.push_back(jacobian(i, j));
    const auto column = static_cast<int>(std::ranges::find(columns, coefficients) - columns.begin());
    if (column == count_of(columns)) columns.push_back(coefficients);
    if (column >= 3 || !f(axis, column).is(0)) return std::nullopt;
    f(axis, column) = inputs[i];
  }
  return f;
}

}  // namespace

std::optional<Matrix> find_isotropic_matrix(Expr function, std::span<const Expr> inputs,
                                            const Matrix& jacobian) {
  if (inputs.size() != 9) return std::nullopt;
  std::optional<Matrix> f = arrange_by_axis(inputs, jacobian);
  // If the formula takes the SVD of just these nine, that gives their arrangement.
  for (const Expr node : post_order({&function, 1})) {
    if (node.op() != Op::svd) continue;
    const std::vector<Expr> operands = node.operands();
    if (std::ranges::is_permutation(operands, inputs)) f = Matrix(kMatrix3, operands);
  }
  if (!f) return std::nullopt;
  Residues point{};
  for (int k = 0; k < 9; ++k) point[k] = hashed(100 + k, {});
  const Residues turned = product(random_rotation(200), product(point, random_rotation(300)));
  return evaluate(function, *f, point).value == evaluate(function, *f, turned).value ? f : std::nullopt;
}

}  // namespace yasps

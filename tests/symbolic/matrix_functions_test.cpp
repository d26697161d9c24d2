// Functions of a matrix against Eigen and finite differences, above all where eigenvalues repeat.

#include <Eigen/Dense>

#include "engine/compiler/isotropy.h"
#include "engine/compiler/linear_cut.h"
#include "engine/simulation/context/model_context.h"
#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/numeric.h"
#include "engine/symbolic/scope.h"
#include "engine/symbolic/traversal.h"
#include "formats/scene/definitions_reader.h"
#include "tests/support/fixtures.h"

namespace yasps {
namespace {

using RowMatrix3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

std::vector<double> entries_in(const RowMatrix3& a) { return {a.data(), a.data() + 9}; }

RowMatrix3 some_rotation(double angle) {
  return Eigen::AngleAxisd(angle, Eigen::Vector3d(1, angle, -2).normalized()).toRotationMatrix();
}

// Distinct, repeated, all equal, and as near as the switch to Taylor's series, on either side of it.
std::vector<Eigen::Vector3d> spectra() {
  return {{2, 1.3, 0.6},    {1.5, 1.5, 0.7},     {1.5, 0.7, 0.7},     {1, 1, 1},
          {1 + 1e-9, 1, 1}, {1.0004, 1, 0.9996}, {1.0011, 1, 0.9989}, {1.2, 1 + 1e-6, 1}};
}

// A formula in the 3x3 matrix A. W is a matrix of numbers with no symmetry.
class FormulaOfA {
 public:
  explicit FormulaOfA(const std::string& source) {
    scope.define("A", a);
    scope.define("W", scope.evaluate("[[1, 2, -1], [0.5, -2, 3], [1.5, 1, 0.7]]"));
    value = scope.evaluate(source);
  }
  std::vector<double> at(const RowMatrix3& point) const {
    Interpreter interpreter(value.entries(), a.entries());
    const auto results = interpreter(entries_in(point));
    return {results.begin(), results.end()};
  }

  Graph graph;
  Scope scope;
  Matrix a = Matrix(kMatrix3).map([this](Expr) { return graph.new_input(); });
  Matrix value;
};

}  // namespace

TEST(MatrixFunctions, MatchTheirSpectra) {
  const RowMatrix3 p = some_rotation(0.7);
  const RowMatrix3 q = some_rotation(2.9);
  for (const Eigen::Vector3d& values : spectra()) {
    const auto with = [&](const Eigen::Vector3d& d) {
      return RowMatrix3(q * d.asDiagonal() * q.transpose());
    };
    const Eigen::Array3d s = values;
    EXPECT_TRUE(near(FormulaOfA("matrix_log(A)").at(with(s)), entries_in(with(s.log())), 1e-13));
    EXPECT_TRUE(
        near(FormulaOfA("matrix_exp(A)").at(with(s - 1.1)), entries_in(with((s - 1.1).exp())), 1e-13));
    EXPECT_TRUE(
        near(FormulaOfA("matrix_sqrt(1.0e12 * A) / 1.0e6").at(with(s)), entries_in(with(s.sqrt())), 1e-13));
    EXPECT_TRUE(near(FormulaOfA("matrix_power(A, -1.5)").at(with(s)), entries_in(with(s.pow(-1.5))), 1e-13));
    EXPECT_TRUE(near(FormulaOfA("eigenvalues(A) + 1.1").at(with(s - 1.1)), {values.data(), 3}, 1e-13));
    EXPECT_TRUE(near(FormulaOfA("polar(A)").at(p * with(s)), entries_in(p), 1e-13));
  }
  // An inverted matrix still has a rotation.
  EXPECT_TRUE(
      near(FormulaOfA("polar(A)").at(p * Eigen::Vector3d(2, 1, -0.5).asDiagonal()), entries_in(p), 1e-13));
  for (const char* zero :
       {"matrix_exp([[0, 1], [1, 0]])[0, 1] - (exp(1) - exp(-1)) / 2", "matrix_log(exp(2)) - 2",
        "matrix_exp(zeros(3, 3)) - identity(3)", "matrix_sqrt(outer([2, 1, 2], [2, 1, 2]))[0, 0] - 4 / 3",
        "polar(rotation(2) * [[2, 0.3], [0.3, 1]]) - rotation(2)", "eigenvalues([[0, 2], [2, 0]]) - [2, -2]",
        "polar([[0, 0], [3, 0], [0, 2]]) - [[0, 0], [1, 0], [0, 1]]", "embed(2, 2) - [[2, 0], [0, 1]]"})
    EXPECT_NEAR(norm(Scope().evaluate(zero)).value(), 0, 1e-7) << zero;
  EXPECT_TRUE(
      fails_with<InputError>([] { Scope().evaluate("matrix_log(zeros(3, 2))"); }, {"symmetric", "3x2"}));
  EXPECT_TRUE(fails_with<InputError>([] { Scope().evaluate("polar(zeros(2, 3))"); }, {"columns", "2x3"}));
}

TEST(MatrixFunctions, HaveRightDerivativesAtRepeatedValues) {
  const RowMatrix3 q = some_rotation(2.9);
  for (const char* source :
       {"trace(W * matrix_log(A))", "trace(W * matrix_exp(A - identity(3)))", "trace(W * matrix_sqrt(A))",
        "trace(W * polar(rotation([1, 2, 3], 2) * A))", "trace(W * matrix_power(A, A[0, 1] + 0.4))",
        "sum(exp(eigenvalues(A - identity(3))))", "sum(polar(A * [[1, 0], [0, 1], [0, 0]]) * [1, 2])",
        "sum(matrix_log([[A[0, 0], A[0, 1]], [A[1, 0], A[1, 1]]]) * [1, 2])"}) {
    const FormulaOfA formula(source);
    const Derivatives derivatives = differentiate(formula.value.scalar(), formula.a.entries());
    std::vector<Expr> first = derivatives.gradient.entries();
    first.push_back(formula.value.scalar());
    Interpreter slopes(first, formula.a.entries());
    Interpreter hessian(derivatives.hessian.entries(), formula.a.entries());
    for (const Eigen::Vector3d& values : spectra()) {
      const std::vector<double> point = entries_in(q * values.asDiagonal() * q.transpose());
      for (int k = 0; k < 9; ++k) {
        std::vector<double> differences(10);
        for (const double step : {1e-5, -1e-5}) {
          std::vector<double> moved = point;
          moved[k] += step;
          const std::span<const double> there = slopes(moved);
          for (int i = 0; i < 10; ++i) differences[i] += there[i] / (2 * step);
        }
        EXPECT_NEAR(slopes(point)[k], differences[9], 1e-8) << source << values.transpose();
        // Eigenvalues by themselves are moved a millionth apart.
        EXPECT_TRUE(near(hessian(point).subspan(9 * k, 9), std::span(differences).first(9),
                         std::string(source).starts_with("sum(exp") ? 1e-4 : 1e-7))
            << source << values.transpose();
      }
    }
  }
}

TEST(MatrixFunctions, KeepIsotropyAndDoNotFeignIt) {
  const auto is_isotropic = [](const std::string& source) {
    const FormulaOfA formula(source);
    Matrix by_edges(Shape{9, 9});
    for (int k = 0; k < 9; ++k) by_edges(k, k % 3 * 3 + k / 3) = 1;
    return find_isotropic_matrix(formula.value.scalar(), formula.a.entries(), by_edges).has_value();
  };
  EXPECT_TRUE(is_isotropic("squared_norm(A - polar(A))"));
  EXPECT_TRUE(is_isotropic("squared_norm(matrix_log(transpose(A) * A))"));
  EXPECT_TRUE(is_isotropic("trace(matrix_power(A * transpose(A), 1.3))"));
  EXPECT_FALSE(is_isotropic("matrix_log(transpose(A) * A)[0, 0]"));
  EXPECT_FALSE(is_isotropic("trace(polar(A))"));
  EXPECT_FALSE(is_isotropic("trace(matrix_exp(A))"));
}

// The cut must lie beyond the state, where the energy is isotropic again.
TEST(MatrixFunctions, MaterialsWithAHistoryTakeTheIsotropicPath) {
  const Definitions library = built_in_definitions();
  for (const char* name : {"plastic", "viscoelastic"}) {
    const EnergyDefinition& definition = library.energies.at(name);
    FormulaOfA edges("A");
    const auto unknown = [&](Shape shape) {
      return Matrix(shape).map([&](Expr) { return edges.graph.new_input(); });
    };
    Scope scope;
    for (const auto& [key, function] : library.library_functions) scope.define_function(key, function);
    for (const char* key : {"volume", "t"}) scope.define(key, unknown(kScalar));
    for (const ParameterDefinition& parameter : definition.parameters)
      scope.define(parameter.name, unknown(kScalar));
    for (const auto& [key, initial] : definition.memory.state)
      scope.define(key, unknown(scope.evaluate(initial).shape()));
    scope.define("F", transpose(edges.a) * unknown(kMatrix3));
    scope.define_formulas(definition.let);
    const Expr energy = keep_positive(scope.evaluate(definition.energy).scalar(),
                                      scope.evaluate(definition.positive.value()));
    const std::vector<Expr> cut = narrowest_linear_cut(energy, edges.a.entries());
    ASSERT_EQ(cut.size(), 9U) << name;
    const std::vector<Expr> inputs = unknown(kMatrix3).entries();
    EXPECT_TRUE(find_isotropic_matrix(substitute({&energy, 1}, cut, inputs)[0], inputs,
                                      jacobian(cut, edges.a.entries())))
        << name;
  }
}

}  // namespace yasps

#include <Eigen/Eigenvalues>

#include "engine/compiler/isotropy.h"
#include "engine/compiler/linear_cut.h"
#include "engine/minimizer/derivative_check.h"
#include "engine/minimizer/minimizer.h"
#include "engine/symbolic/numeric.h"
#include "engine/symbolic/scope.h"
#include "tests/support/fixtures.h"

namespace yasps {
namespace {

Matrix new_inputs(Graph& graph, Shape shape) {
  return Matrix(shape).map([&](Expr) { return graph.new_input(); });
}

Expr formula_of(const std::string& source, const Matrix& f, const Matrix& a) {
  Scope scope;
  scope.define("F", f);
  scope.define("a", a);
  return scope.evaluate(source).scalar();
}

Eigen::MatrixXd dense_hessian(Minimizer& minimizer, bool project) {
  minimizer.assemble(project);
  Eigen::MatrixXd hessian(minimizer.dofs(), minimizer.dofs());
  for (int j = 0; j < minimizer.dofs(); ++j) {
    std::vector<double> unit(minimizer.dofs());
    unit[j] = 1;
    hessian.col(j) = Eigen::Map<Eigen::VectorXd>(minimizer.hessian_times(unit).data(), minimizer.dofs());
  }
  return hessian;
}

void expect_projected(Minimizer& minimizer, Projection projection, const std::string& source) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(dense_hessian(minimizer, false));
  Eigen::VectorXd eigenvalues = solver.eigenvalues();
  for (double& value : eigenvalues)
    value =
        projection == Projection::none ? value : std::max(value, projection == Projection::abs ? -value : 0);
  const Eigen::MatrixXd expected =
      solver.eigenvectors() * eigenvalues.asDiagonal() * solver.eigenvectors().transpose();
  EXPECT_LT((dense_hessian(minimizer, true) - expected).norm(), 1e-9 * (1 + expected.norm())) << source;
}

}  // namespace

YASPS_ON_EVERY_BACKEND(Kernels, OnModel);

TEST(LinearCut, IsTheNarrowest) {
  Graph graph;
  const Matrix x = new_inputs(graph, {4, 3});
  const Matrix edges =
      stack_rows(std::vector{row(x, 1) - row(x, 0), row(x, 2) - row(x, 0), row(x, 3) - row(x, 0)});
  const Matrix f = transpose(edges) * new_inputs(graph, kMatrix3);
  const auto width = [&](const std::string& source) {
    return narrowest_linear_cut(formula_of(source, f, new_inputs(graph, kVector3)), x.entries()).size();
  };
  EXPECT_EQ(width("det(F)^2 + squared_norm(F) + trace(F)^2"), 9U);
  EXPECT_EQ(width("norm(F * a)"), 3U);
  EXPECT_EQ(width("squared_norm(F + transpose(F))"), 6U);
  EXPECT_EQ(width("trace(F)"), 1U);
  const Expr energy = det(f);
  EXPECT_TRUE(std::ranges::is_permutation(narrowest_linear_cut(energy, x.entries()), f.entries()));
}

TEST_P(Kernels, CostlyConstantPartsAreHoistedAndFollowTheirConstants) {
  constexpr int kCount = 70;
  Primitive& items = mesh.add_primitive("items", kCount);
  Attribute& x = items.add_data("x", kScalar, random_values(kCount));
  Attribute& a = items.add_constant("a", kScalar);
  Attribute& b = mesh.add_constant("b", kScalar);
  Scope scope;
  scope.define("x", x);
  scope.define("a", a);
  scope.define("b", b);
  const auto hoisted_in = [&](const std::string& formula) {
    KernelBuilder builder(items, 1);
    return builder.finish(jit, "test", {{0, builder.import(scope.evaluate(formula).entries())}})
        .hoisted.size();
  };
  EXPECT_EQ(hoisted_in("x * (a + b)"), 0U);
  EXPECT_EQ(hoisted_in("exp(sin(x + a))"), 0U);
  EXPECT_EQ(hoisted_in("x * exp(sin(a + b))"), 1U);
  EXPECT_EQ(hoisted_in("x * exp(sin(b))"), 1U);

  const Attribute& energy = items.add_computed(
      "energy", scope.evaluate("select(exp(a) > 1, x^4 * exp(sin(a)), x^2) + x^3 * cos(tanh(b))"));
  for (int round = 0; round < 3; ++round) {
    if (round != 1) a.set(random_values(kCount));
    if (round != 2) b.set(uniform());
    std::vector<double> expected = evaluator.read(x);
    for (int i = 0; i < kCount; ++i) {
      const double v = expected[i];
      const double c = evaluator.read(a)[i];
      expected[i] = (c > 0 ? v * v * v * v * std::exp(std::sin(c)) : v * v) +
                    v * v * v * std::cos(std::tanh(evaluator.read(b)[0]));
    }
    EXPECT_TRUE(near(evaluator.read(energy), expected, 1e-14));
  }
  EXPECT_LT(check_derivatives(evaluator, {&x}, energy).hessian, 1e-7);
}

TEST(Isotropy, IsProvedFromStructureAlone) {
  Graph graph;
  const Matrix f = new_inputs(graph, kMatrix3);
  Matrix by_axis(Shape{9, 9});
  for (int k = 0; k < 9; ++k) by_axis(k, 3 * (k % 3) + k / 3) = 1;
  const auto isotropic = [&](const std::string& source) {
    return find_isotropic_matrix(formula_of(source, f, new_inputs(graph, kVector3)), f.entries(), by_axis)
        .has_value();
  };
  EXPECT_TRUE(isotropic("a[0] * log(squared_norm(F) + 1) + (det(F) - a[1])^2"));
  EXPECT_TRUE(isotropic("squared_norm(transpose(F) * F - identity(3) / 3) / det(F)^(2 / 3)"));
  EXPECT_TRUE(isotropic("squared_norm(inverse(F)) + singular_values(F)[0]^3"));
  EXPECT_FALSE(isotropic("squared_norm(F) + a[0] * norm(F * a)"));
  EXPECT_FALSE(isotropic("squared_norm(F - identity(3))"));
  EXPECT_FALSE(isotropic("squared_norm(F) + 1e-30 * F[0, 0]^2"));
}

TEST_P(Kernels, AgreeWithTheInterpreter) {
  Primitive& samples = mesh.add_primitive("samples", 37);
  std::vector<double> values = random_values(37 * 9);
  const std::vector<double> special{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0,  0,  0, 0,
                                    0, 0, 0, 0, 1, 2, 3, 2, 4, 6, -1, -2, -3};
  std::ranges::copy(special, values.begin());
  const Matrix f = samples.add_data("F", kMatrix3, values);
  Scope scope;
  scope.define("F", f);
  const Matrix formula = scope.evaluate(
      "[singular_values(F)[0], singular_values(F)[1], singular_values(F)[2], exp(F[0, 0]) / log(3 + F[1, "
      "1]), sin(F[0, 1]) - cos(F[0, 2]) * tan(F[1, 0]),"
      " asin(F[2, 2] / 4) + acos(F[2, 1] / 4), atan2(F[0, 0], F[1, 1]) + tanh(F[2, 0]), (9 + F[0, 0])^F[1, "
      "1], floor(3 * F[1, 2]), 1e300 * F[0, 0] / 3e299,"
      " select(F[0, 0] > 0 and not F[1, 1] >= 0.5 or F[2, 2] == 0, sqrt(abs(F[0, 1])), -1)]");
  const std::vector<double> computed = evaluator.read(samples.add_computed("all", formula));
  Interpreter interpreter(formula.entries(), f.entries());
  for (int i = 0; i < samples.count(); ++i) {
    EXPECT_TRUE(near(std::span(computed).subspan(i * formula.size(), formula.size()),
                     interpreter(std::span(values).subspan(9 * i, 9)), 1e-11))
        << i;
  }
}

// With F itself the target, the assembled Hessian is the one that was projected.
TEST_P(Kernels, ProjectAsAnEigensolverDoes) {
  Primitive& one = mesh.add_primitive("one", 1);
  Attribute& f = one.add_data("F", kMatrix3);
  const std::vector<std::string> sources{
      "log(squared_norm(F) + 1) + (det(F) - 2)^2", "squared_norm(singular_values(F) - [1, 1, 1]) + det(F)^2",
      "det(F)^2 - norm(F * a)^3 + sin(F[0, 1])", "cos(F[0, 0] * F[0, 1]) - F[2, 2]^2"};
  for (const std::string& source : sources) {
    const Attribute& energy = one.add_computed(source, formula_of(source, f, Matrix::vector({1, 2, 3})));
    for (const Projection projection : {Projection::abs, Projection::clamp, Projection::none}) {
      Minimizer minimizer(evaluator, {&f});
      minimizer.add_energy(energy, {projection});
      for (int trial = 0; trial < 5; ++trial) {
        f.set(random_values(9));
        expect_projected(minimizer, projection, source);
      }
      const DerivativeErrors errors = check_derivatives(evaluator, {&f}, energy, {projection});
      EXPECT_LT(std::max(errors.gradient, errors.hessian), 1e-6) << source;
    }
  }
}

// Beyond twelve values the routine works in memory, and the calls for several blocks may share that.
TEST_P(Kernels, ProjectLargeAndRepeatedBlocksAsAnEigensolverDoes) {
  Primitive& one = mesh.add_primitive("one", 1);
  for (const auto& [size, blocks] : {std::pair{6, 3}, {13, 2}, {18, 1}}) {
    const std::string name = text(blocks, " of ", size);
    Attribute& values = one.add_data("values " + name, {size * blocks, 1});
    const Matrix x = values;
    Expr energy = 0;
    for (int first = 0; first < x.size(); first += size) {
      Expr ring = 0;
      for (int k = 0; k < size; ++k) ring += x[first + k] * x[first + (k + 1) % size];
      energy += ring * ring;
    }
    Minimizer minimizer(evaluator, {&values});
    minimizer.add_energy(one.add_computed("energy " + name, energy), {Projection::abs});
    for (int trial = 0; trial < 3; ++trial) {
      values.set(random_values(x.size()));
      expect_projected(minimizer, Projection::abs, name);
    }
  }
}

TEST_P(Kernels, SingularValuesHaveDerivativesWhereTheyMeet) {
  Primitive& one = mesh.add_primitive("one", 1);
  Attribute& f = one.add_data("F", kMatrix3);
  const std::vector<std::string> sources{"squared_norm(singular_values(F) - [1, 1, 1])",
                                         "sum(singular_values(F)^4) + dot(a, F * a)^2",
                                         "sum((singular_values(F * [[1, 0], [0, 1], [0, 0]]) - 1)^2)"};
  for (const std::string& source : sources) {
    const Attribute& energy = one.add_computed(source, formula_of(source, f, Matrix::vector({1, 0, 1})));
    for (const std::vector<double>& state :
         std::vector<std::vector<double>>{{1, 0, 0, 0, 1, 0, 0, 0, 1},
                                          {0, 2, 0, -2, 0, 0, 0, 0, 2},
                                          {2, 0, 0, 0, 2, 0, 0, 0, -0.5},
                                          {3, 0, 0, 0, 0.5, 0, 0, 0, 0.5}}) {
      f.set(state);
      const DerivativeErrors errors = check_derivatives(evaluator, {&f}, energy);
      EXPECT_LT(errors.hessian, 1e-4) << source << " at " << state[0];
    }
  }
}

}  // namespace yasps

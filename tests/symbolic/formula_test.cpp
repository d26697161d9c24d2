#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/enclosure.h"
#include "engine/symbolic/numeric.h"
#include "engine/symbolic/scope.h"
#include "tests/support/fixtures.h"

namespace yasps {
namespace {

std::vector<double> numbers_in(const std::string& source) {
  std::vector<double> numbers;
  const Matrix value = Scope().evaluate(source);
  for (const Expr entry : value.entries()) numbers.push_back(entry.value());
  return numbers;
}

// A formula in the 3-vector v.
class FormulaOfV {
 public:
  explicit FormulaOfV(const std::string& source) {
    Scope scope;
    scope.define("v", Matrix::vector(variables));
    value = scope.evaluate(source).scalar();
  }
  std::vector<double> at(const std::vector<Expr>& outputs, const std::vector<double>& point) const {
    Interpreter interpreter(outputs, variables);
    const auto results = interpreter(point);
    return {results.begin(), results.end()};
  }

  Graph graph;
  std::vector<Expr> variables{graph.new_input(), graph.new_input(), graph.new_input()};
  Expr value;
};

std::vector<std::string> smooth_formulas() {
  return {"sqrt(2 + v[0]) * exp(v[1]) / log(3 + v[2])",
          "sin(v[0] * v[1]) + cos(v[2]) * tan(v[0] / 2) + tanh(v[1] - v[2])",
          "asin(v[0] / 2) * acos(v[1] / 2) + atan2(v[2], 2 + v[0])",
          "(2 + v[0])^(v[1] + 0.3) + (2 + v[2])^-1.5 + v[1]^5",
          "det(inverse(3 * identity(3) + outer(v, cross(v, [1, 2, 3])) / 9))",
          "trace(rotation([1, v[0], 2], v[1]) * outer(v, normalize(v + [3, 0, 0])))",
          "select(v[0] > 0.1, v[1]^2, v[2]^3) + max(v[0], v[1]) * abs(v[2]) + clamp(v[1], -0.5, 0.5)^2"};
}

}  // namespace

TEST(Formulas, FollowTheUsualPrecedence) {
  const std::vector<std::pair<std::string, std::vector<double>>> cases{
      {"1 + 2 * 3 - 4 / 8", {6.5}},
      {"-2^2", {-4}},
      {"2^3^2", {512}},
      {"2^-1", {0.5}},
      {"8 / 4 / 2 - 1 - 1", {-1}},
      {"1e2 + .5 + 1.E1", {110.5}},
      {"not 1 > 2 and (0 or 3 != 3 or 2 <= 2)", {1}},
      {"0 < 5 < 3", {0}},
      {"[[1, 2], [3, 4]] * [1, 1]", {3, 7}},
      {"[[1, 2], [3, 4]][1, 0] + [5, 6][1] + [[1, 2], [3, 4]][0][1]", {11}},
      {"transpose(reshape([1, 2, 3, 4, 5, 6], 2, 3))", {1, 4, 2, 5, 3, 6}},
      {"row([[1, 2], [3, 4]], 1) + col([[1, 2], [3, 4]], 1)", {5, 8}},
      {"hadamard([1, 2], [3, 4]) + zeros(2, 1)", {3, 8}},
      {"rotation([0, 0, 2], pi / 2) * [1, 0, 0]", {0, 1, 0}},
      {"inverse([[2, 0, 0, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 0, 0, 4]]) * [2, 2, 1, 4]", {1, 1, 1, 1}},
      {"singular_values([[0, 2, 0], [3, 0, 0], [0, 0, 1]])", {3, 2, -1}},
      {"singular_values([[0, 2], [3, 0]])", {3, -2}},
      {"singular_values([[0, 2], [0, 0], [-3, 0]])", {3, 2}},
      {"[min([3, 1, 2]), max(1, 5, 2), sum([1, 2]), norm([3, 4]), constant(2)]", {1, 5, 3, 5, 2}}};
  for (const auto& [source, expected] : cases)
    EXPECT_TRUE(near(numbers_in(source), expected, 1e-14)) << source;
}

TEST(Formulas, ErrorsGiveTheColumnAndTheCause) {
  const std::vector<std::vector<std::string>> cases{
      {"1 + sqr(2)", ":1:5:", "unknown function 'sqr'", "'sqrt'"},
      {"2 * pii", ":1:5:", "unknown name 'pii'"},
      {"[1, 2] + [1, 2, 3]", ":1:8:", "a 2-vector and a 3-vector"},
      {"identity(3) * zeros(2, 3)", ":1:13:", "a 3x3 matrix by a 2x3 matrix"},
      {"identity(3) - 1", "a 3x3 matrix and a scalar"},
      {"[1, 2][2]", "has no entry 2"},
      {"(1 + 2", ":1:7:", "')'"},
      {"1 2", ":1:3:", "an operator"},
      {"dot([1, 2])", "takes 2 arguments"},
      {"1e999", "out of range"},
      {"identity(100000)", "1024 entries"},
      {std::string(5000, '(') + "1", "nested more than 200"},
      {std::string(5000, '-') + "1", "nested more than 200"}};
  for (const auto& parts : cases)
    EXPECT_TRUE(fails_with<InputError>([&] { numbers_in(parts[0]); }, {parts.begin() + 1, parts.end()}));
}

TEST(Formulas, ALongSumIsNotDeep) {
  std::string source = "v[0]";
  for (int k = 0; k < 5000; ++k) source += "+v[1]";
  const FormulaOfV formula(source);
  EXPECT_EQ(formula.at(differentiate(formula.value, formula.variables).gradient.entries(), {0, 0, 0}),
            (std::vector<double>{1, 5000, 0}));
}

TEST(Formulas, RecursionAndExplosionsAreRefused) {
  Scope scope;
  const FunctionDefinition endless{{"a"}, {}, parse_formula("endless(a + 1)")};
  scope.define_function("endless", endless);
  EXPECT_TRUE(fails_with<InputError>([&] { scope.evaluate("endless(1)"); }, {"may not call itself"}));
  std::deque<FunctionDefinition> doubling{{{"a"}, {}, parse_formula("a + 1")}};
  for (int k = 0; k < 40; ++k) {
    scope.define_function(text("f", k), doubling.back());
    doubling.push_back({{"a"}, {}, parse_formula(text("f", k, "(f", k, "(a))"))});
  }
  EXPECT_TRUE(fails_with<InputError>([&] { scope.evaluate("f39(1)"); }, {"too large"}));
  const Bindings circle{{"a", parse_formula("b")}, {"b", parse_formula("a + 1")}};
  scope.define_formulas(circle);
  EXPECT_TRUE(fails_with<InputError>([&] { scope.evaluate("a"); }, {"in terms of itself"}));
}

TEST(SymbolicDerivatives, MatchFiniteDifferences) {
  std::mt19937 random(3);
  std::uniform_real_distribution uniform(-1.0, 1.0);
  for (const std::string& source : smooth_formulas()) {
    const FormulaOfV formula(source);
    const Derivatives derivatives = differentiate(formula.value, formula.variables);
    std::vector<Expr> outputs = derivatives.gradient.entries();
    outputs.push_back(formula.value);
    for (int trial = 0; trial < 30; ++trial) {
      const std::vector<double> point{uniform(random), uniform(random), uniform(random)};
      std::vector<double> ahead = point;
      std::vector<double> behind = point;
      const int k = trial % 3;
      ahead[k] += 1e-6;
      behind[k] -= 1e-6;
      std::vector<double> slopes = formula.at(outputs, ahead);
      for (int i = 0; i < 4; ++i) slopes[i] = (slopes[i] - formula.at(outputs, behind)[i]) / 2e-6;
      std::vector<Expr> exact = row(derivatives.hessian, k).entries();
      exact.push_back(derivatives.gradient[k]);
      EXPECT_TRUE(near(formula.at(exact, point), slopes, 1e-6)) << source;
    }
  }
}

TEST(SymbolicDerivatives, IgnoreTheBranchNotTakenAndConstants) {
  const FormulaOfV formula(
      "select(v[0] > 0, sqrt(v[0]) * log(v[0] * v[1]), v[1]^2) + constant(v[2]) * v[2] + norm(v - [-1, 2, "
      "3])^2");
  const Derivatives derivatives = differentiate(formula.value, formula.variables);
  EXPECT_EQ(formula.at(derivatives.gradient.entries(), {-1, 2, 3}), (std::vector<double>{0, 4, 3}));
  EXPECT_EQ(formula.at(derivatives.hessian.entries(), {-1, 2, 3}),
            (std::vector<double>{2, 0, 0, 0, 4, 0, 0, 0, 2}));
}

TEST(Enclosures, HoldEveryValueInTheBox) {
  std::mt19937 random(5);
  std::uniform_real_distribution uniform(-1.0, 1.0);
  for (const std::string& source : smooth_formulas()) {
    const FormulaOfV formula(source);
    const std::vector<Expr> radius =
        enclosure_radius({&formula.value, 1}, formula.variables, std::vector<Expr>(3, 0.05));
    for (int trial = 0; trial < 200; ++trial) {
      const std::vector<double> middle{uniform(random), uniform(random), uniform(random)};
      std::vector<double> corner = middle;
      for (double& entry : corner) entry += std::copysign(0.05, uniform(random));
      const double bound = formula.at(radius, middle)[0];
      EXPECT_LE(std::fabs(formula.at({formula.value}, corner)[0] - formula.at({formula.value}, middle)[0]),
                bound * (1 + 1e-12))
          << source;
      EXPECT_LT(bound, 10) << source;
    }
  }
}

}  // namespace yasps

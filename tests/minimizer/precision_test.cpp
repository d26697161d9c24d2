#include "engine/minimizer/minimizer.h"
#include "engine/symbolic/scope.h"
#include "tests/support/fixtures.h"

namespace yasps {

// Two parts of separate tets, in any state from nearly at rest to inverted.
class LooseTets : public OnModel {
 protected:
  static constexpr int kTets = 150;  // in each part, so that one tile has both
  static constexpr Role kRoles[] = {Role::free, Role::free};

  // With units in which lengths are `size` and energies are `joules`.
  std::unique_ptr<Minimizer> build(const std::string& formula, double size, double joules) {
    const std::string name = std::to_string(built++);
    std::vector<double> values = random_values(2 * kTets * 12);
    std::vector<int> corners;
    for (int k = 0; k < count_of(values); ++k) {
      const double disorder = k / 12 % 3 == 0 ? 1e-9 : (k / 12 % 3 == 1 ? 0.1 : 1);
      values[k] = size * (100 + (k % 12 / 3 == k % 3 + 1 ? 1 : 0) + disorder * values[k]);
      if (k % 3 == 0) corners.push_back(k / 3);
    }
    Primitive& points = mesh.add_primitive("points" + name, count_of(corners));
    Attribute& x = points.add_data("x", kVector3, values);
    Primitive& tets = mesh.add_primitive("tets" + name, 2 * kTets);
    const Matrix p = join(tets.add_connectivity("corners", points, 4, corners), x);
    Matrix f(kMatrix3);
    const Expr length = mesh.add_constant("size" + name, kScalar, std::vector{size}).value()[0];
    for (int k = 0; k < 9; ++k) f[k] = (p(k % 3 + 1, k / 3) - p(0, k / 3)) / length;
    Scope scope;
    scope.define("F", f);
    const Expr unit = mesh.add_constant("joules" + name, kScalar, std::vector{joules}).value()[0];
    auto minimizer = std::make_unique<Minimizer>(evaluator, std::vector{&x});
    minimizer->offer_single_precision(1);
    minimizer->add_energy(points.add_computed("anchor", unit * squared_norm(x.value() / length) * 1e-6));
    minimizer->add_energy(tets.add_computed("energy", unit * scope.evaluate(formula)[0]));
    std::vector<int> parts(corners.size(), 1);
    std::fill_n(parts.begin(), 4 * kTets, 0);
    minimizer->divide(partition, {{&x, parts}});
    minimizer->assemble();
    return minimizer;
  }

  // The largest difference in one part, over the largest value.
  static double difference(const std::vector<double>& a, const std::vector<double>& b, int part) {
    double largest = 0;
    double worst = 0;
    for (int k = part * 12 * kTets; k < (part + 1) * 12 * kTets; ++k) {
      largest = std::max(largest, std::fabs(a[k]));
      worst = is_finite(b[k]) ? std::max(worst, std::fabs(a[k] - b[k])) : kInfinity;
    }
    return worst / largest;
  }

  Partition partition{*device, kRoles};
  int built = 0;
};
YASPS_ON_EVERY_BACKEND(SinglePrecision, LooseTets);

TEST_P(SinglePrecision, RoundsOnlyTheHessianOfThePartsThatAskForIt) {
  const Buffer<std::uint8_t> flags(*device, std::vector<std::uint8_t>{1, 1, 0, 1});
  const std::uint8_t* both = flags.data();
  const std::uint8_t* first = flags.data() + 1;
  const std::uint8_t* second = flags.data() + 2;
  for (const char* formula :
       {"squared_norm(F) + 5 * (det(F) - 1.4)^2", "(F[0][0] * F[1][1] - 1)^2 + (F[0][1] * F[0][0])^2"}) {
    for (const auto& [size, joules] : {std::pair{1.0, 1.0}, {1e-5, 1e-30}, {1e3, 1e25}}) {
      const std::unique_ptr<Minimizer> minimizer = build(formula, size, joules);
      ASSERT_TRUE(minimizer->has_single_precision());
      const std::vector<double> probe = random_values(minimizer->dofs());
      const std::vector<double> gradient = minimizer->gradient();
      const std::vector<double> product = minimizer->hessian_times(probe);
      for (const HessianChoice& choice :
           {HessianChoice{both, nullptr, both}, {both, nullptr, first, second}}) {
        minimizer->assemble_as(choice);
        for (const int part : {0, 1}) {
          SCOPED_TRACE(text(formula, ", size ", size, ", part ", part));
          const bool is_single = part == 0 || choice.exact == nullptr;
          const double error = difference(product, minimizer->hessian_times(probe), part);
          EXPECT_LT(error, is_single ? 1e-5 : 1e-14);
          EXPECT_EQ(error > 1e-10, is_single);
          EXPECT_LT(difference(gradient, minimizer->gradient(), part), 1e-13);
        }
      }
    }
  }
}

}  // namespace yasps

#include "engine/minimizer/minimizer.h"

#include <numeric>

#include "engine/minimizer/derivative_check.h"
#include "engine/symbolic/scope.h"
#include "tests/support/fixtures.h"

namespace yasps {

// Points that are soft, affine, hinged (nonlinear) and static, in a nested union; then means of some of them,
// bent by a nonlinear map, in a union above that.
class MixedModel : public OnModel {
 protected:
  MixedModel() {
    Primitive& soft = mesh.add_primitive("soft", 5);
    Primitive& bodies = mesh.add_primitive("bodies", 2);
    Primitive& affine = mesh.add_primitive("affine", 6);
    Primitive& hinged = mesh.add_primitive("hinged", 4);
    Primitive& still = mesh.add_primitive("still", 3);
    targets = {&bodies.add_data("A", kMatrix3, random_values(18)),
               &soft.add_data("x", kVector3, random_values(15)),
               &bodies.add_data("t", kVector3, random_values(6)),
               &bodies.add_data("angle", kScalar, random_values(2)),
               &scene.add_data("wind", {2, 1}, random_values(2))};
    const Connectivity& owner = affine.add_connectivity("body", bodies, 1, std::vector{0, 0, 0, 1, 1, 1});
    affine.add_computed(
        "x", gather(owner, *targets[0]) * affine.add_constant("rest", kVector3, random_values(18)) +
                 gather(owner, *targets[2]));
    const Matrix angle =
        gather(hinged.add_connectivity("body", bodies, 1, std::vector{0, 1, 0, 1}), *targets[3]);
    hinged.add_computed("x", rotation(Matrix::vector({1, 2, 3}), angle[0]) *
                                 hinged.add_constant("rest", kVector3, random_values(12)));
    still.add_constant("x", kVector3, random_values(9));
    PrimitiveUnion& moving = mesh.add_union("moving", {&soft, &affine, &hinged});
    moving.stack("x");
    PrimitiveUnion& points = mesh.add_union("points", {&moving, &still});
    const Attribute& x = points.stack("x");
    Primitive& centers = mesh.add_primitive("centers", 2);
    const Matrix center = mean(centers.add_lists("members", points, {{0, 5, 11, 15}, {1, 2, 9, 12, 13}}), x);
    centers.add_computed("x", center * squared_norm(center));
    all = &mesh.add_union("all", {&points, &centers});
    all->stack("x");
  }

  const Attribute& stencil_energy(const std::string& name, const std::vector<int>& corners) {
    Primitive& stencils = mesh.add_primitive(name, count_of(corners) / 4);
    Scope scope;
    scope.define("x", join(stencils.add_connectivity("corners", *all, 4, corners), all->attribute("x")));
    scope.define("wind", *targets[4]);
    return stencils.add_computed(
        "energy",
        scope.evaluate(
            "dot(x[0] - x[1], cross(x[2] - x[1], x[3] - x[1]))^2 + sin(x[0, 0] * wind[1] + x[3, 2])"));
  }

  std::vector<int> random_corners(int count) {
    std::vector<int> corners(4 * count);
    for (int& corner : corners) corner = static_cast<int>(random() % all->count());
    return corners;
  }

  std::vector<Attribute*> targets;
  PrimitiveUnion* all;
};

YASPS_ON_EVERY_BACKEND(Routes, MixedModel);
YASPS_ON_EVERY_BACKEND(Solves, OnModel);

TEST_P(Routes, DerivativesMatchFiniteDifferences) {
  const std::map<std::string, std::vector<int>> routes{{"soft", {0, 1, 2, 3}},
                                                       {"one affine body", {5, 6, 7, 5}},
                                                       {"two affine bodies", {5, 8, 9, 10}},
                                                       {"two hinges", {11, 12, 13, 14}},
                                                       {"static", {15, 16, 17, 0}},
                                                       {"mixed", {0, 6, 12, 16}},
                                                       {"means", {18, 19, 1, 12}},
                                                       {"random", random_corners(300)}};
  for (const auto& [name, corners] : routes) {
    const Attribute& energy = stencil_energy("on " + name, corners);
    for (const Assembly assembly : {Assembly::separate, Assembly::fused}) {
      const DerivativeErrors errors =
          check_derivatives(evaluator, targets, energy, {Projection::none, assembly});
      EXPECT_LT(errors.gradient, 1e-7) << name;
      EXPECT_LT(errors.hessian, 1e-7) << name;
    }
  }
}

TEST_P(Routes, FusedAndSeparateAssemblyAgreeAndArePositive) {
  const Attribute& energy = stencil_energy("stencils", random_corners(200));
  Minimizer fused(evaluator, targets);
  Minimizer separate(evaluator, targets);
  fused.add_energy(energy, {Projection::clamp, Assembly::fused});
  separate.add_energy(energy, {Projection::clamp, Assembly::separate});
  fused.assemble();
  separate.assemble();
  EXPECT_EQ(fused.gradient(), separate.gradient());
  for (int trial = 0; trial < 10; ++trial) {
    const std::vector<double> direction = random_values(fused.dofs());
    const std::vector<double> product = fused.hessian_times(direction);
    EXPECT_TRUE(near(product, separate.hessian_times(direction), 1e-8));
    EXPECT_GT(std::inner_product(product.begin(), product.end(), direction.begin(), 0.0), 0);
  }
}

TEST_P(Routes, TheStepSolvesTheSystemAsStencilsComeAndGo) {
  Minimizer minimizer(evaluator, targets);
  for (Attribute* target : targets)
    minimizer.add_energy(target->domain().add_computed(target->name() + " spring", squared_norm(*target)));
  Primitive& pairs = mesh.add_dynamic_primitive("pairs");
  Connectivity& ends = pairs.add_connectivity("ends", *all, 2);
  const Matrix x = join(ends, all->attribute("x"));
  const Attribute& springs = pairs.add_computed("energy", pow(squared_norm(row(x, 0) - row(x, 1)) - 1, 2));
  minimizer.add_energy(springs);
  for (const int count : {0, 3, 2000, 0, 10}) {
    pairs.resize(2 * count);
    ends.set(random_corners(count));
    minimizer.assemble();
    EXPECT_TRUE(minimizer.solve({1e-12, 1000}).converged);
    EXPECT_TRUE(near(minimizer.hessian_times(minimizer.step()), minimizer.gradient(), 1e-7)) << count;
  }
  EXPECT_LT(check_derivatives(evaluator, targets, springs).hessian, 1e-7);
}

// A chain of unit springs with both ends held is a straight line; and a hub makes one very long row.
TEST_P(Solves, HeldValuesGoToTheirGoalsAndTheRestFollow) {
  constexpr int kCount = 700;
  Primitive& beads = mesh.add_primitive("beads", kCount);
  Attribute& x = beads.add_data("x", kScalar, random_values(kCount));
  Attribute& hub = mesh.add_data("hub", kScalar);
  std::vector<int> corners;
  for (int i = 0; i + 1 < kCount; ++i) corners.insert(corners.end(), {i, i + 1});
  Primitive& links = mesh.add_primitive("links", kCount - 1);
  const Matrix ends = join(links.add_connectivity("ends", beads, 2, corners), x);
  Minimizer minimizer(evaluator, {&hub, &x});
  minimizer.add_energy(
      links.add_computed("energy", pow(ends[1] - ends[0], 2) + pow(ends[1] - ends[0] - hub.value()[0], 2)));
  std::vector<std::uint8_t> held(kCount);
  held.front() = held.back() = 1;
  std::vector<double> line(kCount);
  std::iota(line.begin(), line.end(), 0);
  const Buffer<double> goals(*device, line);
  minimizer.hold(x, held, goals.data());
  minimizer.assemble();
  EXPECT_TRUE(minimizer.solve({1e-13, 5000}).converged);
  minimizer.move(1);
  EXPECT_TRUE(near(evaluator.read(x), line, 1e-6));
  EXPECT_EQ(evaluator.read(x).back(), kCount - 1);
  EXPECT_NEAR(evaluator.read(hub)[0], 1, 1e-8);
  EXPECT_NEAR(minimizer.total_energy().value, kCount - 1, 1e-6);
}

// The springs are so stiff that single precision loses the small term that anchors them.
TEST_P(Solves, TheToleranceHoldsForTheExactMatrix) {
  constexpr int kPairs = 2000;
  Primitive& beads = mesh.add_primitive("beads", 2 * kPairs);
  Attribute& x = beads.add_data("x", kScalar, std::vector<double>(2 * kPairs, 1));
  std::vector<int> corners(2 * kPairs);
  std::iota(corners.begin(), corners.end(), 0);
  Primitive& links = mesh.add_primitive("links", kPairs);
  const Matrix ends = join(links.add_connectivity("ends", beads, 2, corners), x);
  Attribute& stiffness = mesh.add_constant("stiffness", kScalar);
  Minimizer minimizer(evaluator, {&x});
  minimizer.add_energy(
      links.add_computed("energy", stiffness.value()[0] * pow(ends[1] - ends[0], 2) + squared_norm(ends)));
  for (const double value : {1.0, 1.234567e7, 1.234567e10}) {
    stiffness.set(value);
    minimizer.assemble();
    EXPECT_TRUE(minimizer.solve({1e-3, 100}).converged);
    EXPECT_TRUE(near(minimizer.step(), std::vector<double>(2 * kPairs, 1), 1e-3)) << value;
  }
}

TEST_P(Solves, VectorsFollowTheOrderOfTargets) {
  Primitive& items = mesh.add_primitive("items", 2);
  Attribute& a = items.add_data("a", {2, 1}, std::vector<double>{1, 2, 3, 4});
  Attribute& b = items.add_data("b", kScalar, std::vector<double>{5, 6});
  Attribute& c = items.add_constant("c", kScalar, std::vector<double>{1, 1});
  Minimizer minimizer(evaluator, {&b, &a});
  minimizer.add_energy(items.add_computed("energy", c * (squared_norm(a) + 10 * squared_norm(b)) / 2));
  minimizer.assemble();
  EXPECT_EQ(minimizer.gradient(), (std::vector<double>{50, 60, 1, 2, 3, 4}));
  minimizer.solve();
  EXPECT_TRUE(near(minimizer.step(), std::vector<double>{5, 6, 1, 2, 3, 4}, 1e-12));
  EXPECT_TRUE(fails_with<ModelError>([&] { Minimizer(evaluator, {&c}); }, {"mesh.items.c", "only data"}));
  EXPECT_TRUE(fails_with<ModelError>([&] { minimizer.add_energy(a); }, {"must be a scalar"}));
}

TEST_P(Solves, AFaultNamesItsInstance) {
  Primitive& items = mesh.add_primitive("items", 3);
  Attribute& x = items.add_data("x", kScalar, std::vector<double>{1, 4, 0});
  Minimizer minimizer(evaluator, {&x});
  minimizer.add_energy(items.add_computed("root", sqrt(x.value()[0])));
  minimizer.assemble();
  EXPECT_TRUE(fails_with<NotFiniteError>([&] { minimizer.solve(); },
                                         {"derivatives of 'mesh.items.root'", "instance 2"}));
  x.set(std::vector<double>{1, -1, 1});
  EXPECT_TRUE(fails_with<NotFiniteError>([&] { minimizer.require_finite_energy(); }, {"instance 1"}));
}

// Its gradient is finite, and its neighbours' blocks are summed with its own.
TEST_P(Solves, AFaultOfCurvatureNamesItsInstance) {
  Primitive& beads = mesh.add_primitive("beads", 5);
  Attribute& x = beads.add_data("x", kScalar, std::vector<double>{0, 1, 2, 2, 3});
  Primitive& links = mesh.add_primitive("links", 4);
  const Matrix ends = join(links.add_connectivity("ends", beads, 2, std::vector{0, 1, 1, 2, 2, 3, 3, 4}), x);
  Minimizer minimizer(evaluator, {&x});
  minimizer.add_energy(links.add_computed("energy", pow(ends[1] - ends[0], 1.25)));
  minimizer.assemble();
  EXPECT_TRUE(fails_with<NotFiniteError>([&] { minimizer.solve(); }, {"derivatives", "instance 2"}));
}

TEST_P(Solves, AConstantHessianFollowsItsConstantsAndItsProjection) {
  Primitive& items = mesh.add_primitive("items", 2);
  Attribute& x = items.add_data("x", kScalar, std::vector<double>{1, 2});
  Attribute& k = items.add_constant("k", kScalar, std::vector<double>{3, -4});
  Minimizer minimizer(evaluator, {&x});
  minimizer.add_energy(items.add_computed("energy", k * squared_norm(x) / 2), {Projection::abs});
  const auto diagonal = [&](bool project) {
    minimizer.assemble(project);
    return minimizer.hessian_times(std::vector<double>{1, 1});
  };
  EXPECT_EQ(diagonal(true), (std::vector<double>{3, 4}));
  x.set(std::vector<double>{2, 2});
  EXPECT_EQ(diagonal(true), (std::vector<double>{3, 4}));
  EXPECT_EQ(minimizer.gradient(), (std::vector<double>{6, -8}));
  EXPECT_EQ(diagonal(false), (std::vector<double>{3, -4}));
  k.set(std::vector<double>{5, 6});
  EXPECT_EQ(diagonal(false), (std::vector<double>{5, 6}));
}

TEST_P(Solves, ConstantsHoldStillDuringASearch) {
  Attribute& x = mesh.add_data("x", kScalar, std::vector<double>{3});
  const Attribute& energy = mesh.add_computed("energy", frozen(x.value()[0]) * x.value()[0]);
  evaluator.prepare(energy);
  {
    const Evaluator::Freeze freeze(evaluator);
    x.set(5);
    EXPECT_EQ(evaluator.read(energy)[0], 15);
  }
  EXPECT_EQ(evaluator.read(energy)[0], 25);
}

}  // namespace yasps

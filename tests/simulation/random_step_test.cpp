// Seeded random scenes at default settings, from 0.1 mm to 100 m and from gel to steel.

#include <iostream>

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class OnRandomScene : public OnDevice {
 protected:
  double log_uniform(double low, double high) { return low * std::pow(high / low, uniform(0, 1)); }
  static std::string listed(Vec3 v) { return text("[", v.x, ", ", v.y, ", ", v.z, "]"); }

  // Soft enough to be gel, but not so soft that it collapses under its own weight.
  void draw_scales() {
    size = log_uniform(1e-4, 100);
    young = log_uniform(std::max(1e3, 100 * 1000 * kG * size), 2e11);
    speed = std::min(log_uniform(0.01, 10) * size, 0.03 * std::sqrt(young / 1000));
  }

  std::string solid(const std::string& name, Vec3 place, const std::string& keys) {
    const std::vector<std::string> kinds{"soft", "soft", "affine", "rigid", "cage"};
    const std::string& chosen = kinds[random() % kinds.size()];
    const std::string stiff = text(", energies: {orthogonality: {stiffness: ", young, "}}");
    return cube(name, size,
                text(kind(chosen, young), chosen == "affine" ? stiff : "",
                     ", density: ", log_uniform(500, 8000), ", translate: ", listed(size * place), keys));
  }

  std::string moving() {
    return text(", velocity: ", listed(random_point(speed)),
                ", angular_velocity: ", listed(random_point(50 * speed / size)));
  }

  // The contact distance is part of the physics, so it goes with the bodies' size.
  std::string contact() {
    return text("contact: {distance: ", size / 100, ", friction: ", uniform() < 0 ? 0 : 0.4, "}\n");
  }

  std::string any_scene() {
    draw_scales();
    const std::string pinned =
        text(", pins: {edge: {select: 'X[0] < ", -0.49 * size, " and X[1] > ", 0.49 * size, "'}}");
    switch (random() % 5) {
      case 0: return text(contact(), "gravity: [0, 0, 0]\nbodies:\n", solid("a", {}, moving()));
      case 1: return text(contact(), "bodies:\n", solid("a", {}, pinned));
      case 2:
        return text(contact(), "bodies:\n", kFloor, solid("a", {0, 0.509, 0}, moving()),
                    solid("b", {0.1, 1.518, 0.2}, ""));
      case 3:
        return text(contact(), "gravity: [0, 0, 0]\nbodies:\n",
                    solid("a", {}, text(", velocity: [", speed, ", 0, 0]")),
                    solid("b", {1.01, 0.3, 0.1}, ""));
      default:
        return text(contact(), "bodies:\n  a: {mesh: {line: {length: ", size,
                    ", cells: 12}}, parameterization: soft, elements: edges, thickness: ", size / 50,
                    ", energies: {stretch: {young: ", young, "}, rod_bending: {young: ", young,
                    "}}, pins: {clamp: {select: [0, 1]}}}\n");
    }
  }

  double size = 1;
  double young = 1;
  double speed = 1;
};

namespace {

double furthest_apart(const Frame& a, const Frame& b) {
  double furthest = 0;
  for (std::size_t k = 0; k < a.positions.size(); ++k)
    furthest = std::max(furthest, norm(a.positions[k] - b.positions[k]));
  return furthest;
}

}  // namespace

YASPS_ON_EVERY_BACKEND(RandomSteps, OnRandomScene);

TEST_P(RandomSteps, AgreeWithAFarTighterSolve) {
  const int trials = 60;
  int buckled = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const std::string yaml = any_scene();
    SCOPED_TRACE(yaml);
    const auto loose = build(yaml);
    const Frame start = simulate(*loose, static_cast<int>(random() % 4)).back();
    const SavedState state = loose->save();
    const Frame result = simulate(*loose, 1).back();
    const double tolerance = std::max(1e-5 * furthest_apart(start, result), 1e-12 * size) / 0.01;
    const auto tight_step = [&](std::vector<std::string> settings) {
      settings.push_back(text("solver.newton.tolerance=", tolerance));
      const auto tight = build(yaml, settings);
      tight->restore(state);
      return simulate(*tight, 1).back();
    };
    const Frame exact = tight_step(
        {"solver.newton.reuse=0", "solver.newton.accelerate=false", "solver.linear.tolerance=1e-9"});
    // Below a millionth of its size, a body counts as at rest.
    const double allowed = 0.02 * std::max(furthest_apart(start, exact), 1e-6 * size);
    if (furthest_apart(result, exact) <= allowed) continue;
    // The step may have several solutions. Then a tight solve that takes the default's path finds its one.
    EXPECT_LE(furthest_apart(tight_step({}), result), allowed) << "in frame " << result.number;
    ++buckled;
  }
  std::cout << buckled << " of " << trials << " steps buckled\n";
  RecordProperty("buckled", buckled);
  EXPECT_LE(buckled, trials / 20);
}

TEST_P(RandomSteps, CollisionsKeepMomentum) {
  for (int trial = 0; trial < 20; ++trial) {
    draw_scales();
    const std::string yaml = text(contact(), "gravity: [0, 0, 0]\nbodies:\n",
                                  solid("a", {}, text(", velocity: [", speed, ", 0, 0]")),
                                  solid("b", {1.01, uniform(-0.5, 0.5), uniform(-0.5, 0.5)}, ""));
    const std::vector<BodyState> last = simulate(yaml, 8).back().bodies;
    const Vec3 momentum = last[0].mass * last[0].velocity + last[1].mass * last[1].velocity;
    EXPECT_TRUE(near(momentum / (last[0].mass * speed), {1, 0, 0}, 0.01)) << yaml;
    EXPECT_GT(last[1].velocity.x, 0) << yaml;
  }
}

// With implicit Euler, the support's force over a step is exactly the weight and the change of momentum.
TEST_P(RandomSteps, PinsAndFloorsCarryTheWeight) {
  for (int trial = 0; trial < 30; ++trial) {
    draw_scales();
    const bool hangs = trial % 2 == 0;
    const std::string pinned = text(", pins: {top: {select: 'X[1] > ", 0.49 * size, "'}}");
    const std::string yaml = text("time: {integrator: implicit_euler}\n", contact(), "bodies:\n",
                                  hangs ? solid("a", {}, pinned) : solid("a", {0, 0.5099, 0}, "") + kFloor);
    const auto frames = simulate(yaml, 6);
    const BodyState& last = frames[6].bodies[0];
    const Vec3 support = hangs ? last.pins.at("top").force : last.contact_force;
    const Vec3 acceleration = (last.velocity - frames[5].bodies[0].velocity) / 0.01;
    EXPECT_TRUE(near(support / last.mass, acceleration + Vec3{0, kG, 0}, 0.01 * kG)) << yaml;
  }
}

}  // namespace yasps

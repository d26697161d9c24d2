#include "engine/simulation/solver/island_state.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(SolverIslands, OnDevice);

TEST_P(SolverIslands, AFarBodyChangesNothing) {
  const std::string pendulum = R"(
  link: {mesh: {box: {size: [0.1, 0.01, 0.01]}}, parameterization: rigid, translate: [0.05, 1, 0]}
  tip: {mesh: {box: {size: [0.1, 0.01, 0.01]}}, parameterization: rigid, translate: [0.15, 1, 0]}
joints:
  j: {type: hinge, between: link, point: [0, 1, 0], axis: [0, 0, 1]}
  k: {type: hinge, between: [link, tip], point: [0.1, 1, 0], axis: [0, 0, 1]}
)";
  const std::string thrown =
      ", translate: [0, 0.08, 0], velocity: [1, -1, 0], rotate: {axis: [1, 2, 3], degrees: 20}";
  const std::vector<std::string> far_ones{
      "  far: {mesh: {grid: {size: [0.14, 0.14], cells: [8, 8]}}, parameterization: soft, elements: "
      "triangles, "
      "thickness: 0.0005, translate: [5, 0.05, 0], energies: {baraff_witkin: {young: 1.0e6}}}\n",
      cube("far", 30,
           kind("soft", 2e11) + ", density: 7800, translate: [100, 15.1, 0], velocity: [0, -20, 0]")};
  for (const std::string& near_ones :
       {pendulum, cube("a", 0.1, kind("soft", 1e5) + thrown), cube("a", 0.1, kind("affine") + thrown)}) {
    crossings_allowed = near_ones == pendulum;  // a joint's bodies do not collide
    const std::string head = text("contact: {friction: 0.3}\nbodies:\n", kFloor);
    for (const char* integrator : {"implicit_euler", "bdf2", "auto"}) {
      const std::vector<std::string> settings{text("time.integrator=", integrator)};
      const Frame alone = simulate(head + near_ones, 20, settings).back();
      for (const std::string& far_one : far_ones) {
        const Frame together = simulate(text(head, far_one, near_ones), 20, settings).back();
        for (const BodyState& state : alone.bodies)
          EXPECT_TRUE(near(body(together, state.name).center_of_mass, state.center_of_mass, 1e-6))
              << integrator << near_ones;
      }
    }
  }
}

TEST_P(SolverIslands, BodiesThatFirstMeetWithinAStepDoNotCross) {
  for (int trial = 0; trial < 12; ++trial) {
    const std::string upper = moving_kinds()[trial % 3];
    const double speed = uniform(10, 60);
    const std::string yaml = text(
        "output: {trace: true}\nbodies:\n", kFloor,
        cube("low", 0.1,
             text(kind("soft", 1e5), ", translate: [0, 0.06, 0], velocity: [0, ", -uniform(0, 20), ", 0]")),
        cube("high", 0.08,
             text(kind(upper), ", translate: [", uniform(-0.05, 0.05), ", ", 0.2 + uniform(0, 0.005 * speed),
                  ", 0], rotate: {axis: [1, 2, 3], degrees: ", uniform(0, 90), "}, velocity: [0, ", -speed,
                  ", 0]")),
        cube("side", 0.05,
             text(kind("rigid"), ", translate: [0.3, 0.1, 0.01], velocity: [", -speed, ", 0, 0]"), 1));
    const auto simulation = build(yaml, {kEuler, "contact.distance=0.001", "contact.friction_iterations=1"});
    const std::vector<Surface> surfaces = simulation->surfaces();
    int crossings = 0;
    simulation->observe(
        [&](const NewtonRecord&) { crossings += count_crossings(surfaces, simulation->positions()); });
    const auto frames = simulate(*simulation, 2);
    EXPECT_EQ(crossings, 0) << yaml;
    EXPECT_EQ(frames[0].contacts, 0);
    EXPECT_GT(body(frames[2], "high").center_of_mass.y, 0) << yaml;
    EXPECT_GT(body(frames[2], "high").velocity.y, -0.9 * speed) << yaml;
  }
}

// The bar has almost no mass or stiffness, so Newton's first steps bend through up to 1e38 m.
TEST_P(SolverIslands, AVastNewtonStepCrossesNothing) {
  for (const double density : {1e-10, 1e-14, 1e-18}) {
    const auto simulation = build(
        text("gravity: [0, 0, 0]\noutput: {trace: true}\ndefine: {energies: {twist: {over: vertices, energy: "
             "'X[1] * x[0] - X[0] * x[1] + 100 * squared_norm(x - X)^2'}}}\nbodies:\n"
             "  bar: {mesh: {box: {size: [0.4, 0.02, 0.02], cells: [2, 1, 1]}}, parameterization: {type: "
             "skinned, handles: [[-0.1, 0, 0], [0.1, 0, 0]]}, density: ",
             density, ", energies: {twist: {}, stable_neo_hookean: {young: ", density,
             ", poisson: 0.3}}}\n  stop: {mesh: {box: {size: [0.05, 0.002, 0.1]}}, parameterization: static, "
             "translate: [0.15, 0.02, 0]}\n"),
        {kEuler, "solver.newton.max_iterations=10"});
    const std::vector<Surface> surfaces = simulation->surfaces();
    int crossings = 0;
    int iterations = 0;
    simulation->observe([&](const NewtonRecord&) {
      crossings += count_crossings(surfaces, simulation->positions());
      ++iterations;
    });
    simulation->advance();
    EXPECT_GT(iterations, 0) << density;
    EXPECT_EQ(crossings, 0) << density;
  }
}

// The shot is at rest until its force sets in, so nothing tells beforehand that the two will meet in that
// step.
TEST_P(SolverIslands, BodiesOnClocksOfTheirOwnDoNotPassThroughEachOther) {
  for (int trial = 0; trial < 6; ++trial) {
    const double gap = uniform(0.5, 1);
    const std::string yaml = text(
        "gravity: [0, 0, 0]\ndefine: {energies: {shot: {over: vertices, energy: '-select(t > 0.0201, 1e5, 0) "
        "* mass * x[0]'}}}\nbodies:\n",
        cube("shot", 0.05, kind(moving_kinds()[1 + trial % 2]) + ", energies: {shot: {}}", 1),
        cube("target", 0.2,
             text("parameterization: rigid, scale: [0.1, 20, 20], translate: [", gap,
                  ", 0, 0], angular_velocity: [", uniform(0, 5000), ", 0, 0]"),
             1));
    const Frame last = simulate(yaml, 3).back();
    EXPECT_LT(body(last, "shot").center_of_mass.x, body(last, "target").center_of_mass.x) << yaml;
    EXPECT_GT(body(last, "target").velocity.x, 0.3) << yaml;
  }
}

// The resting body is done after its first iteration, and the spring brings the other one to it only later.
TEST_P(SolverIslands, ABodyThatIsDoneWakesWhenAnotherReachesIt) {
  const auto frames = simulate(text("gravity: [0, 0, 0]\ntime: {integrator: implicit_euler}\n",
                                    "define: {energies: {pull: {over: vertices, energy: '1e7 * mass * (x[0] "
                                    "- X[0] - 0.3)^4'}}}\nbodies:\n",
                                    cube("a", 0.1, "parameterization: rigid, energies: {pull: {}}", 1),
                                    cube("b", 0.1, "parameterization: rigid, translate: [0.3, 0, 0]", 1)),
                               1);
  const BodyState& pushed = frames[1].bodies[1];
  EXPECT_GT(pushed.center_of_mass.x, 0.32);
  EXPECT_NEAR(pushed.center_of_mass.x - frames[1].bodies[0].center_of_mass.x, 0.1005, 0.0005);
  EXPECT_NEAR(pushed.contact_force.x / (pushed.mass * pushed.velocity.x / 0.01), 1, 0.01);
}

TEST_P(SolverIslands, ManyTakeNoMoreIterationsThanTheHardest) {
  const auto drop = [](int k) {
    return cube(
        text("b", k), 0.1,
        text(kind("soft", 1e4 * std::pow(10, k)), ", translate: [", k, ", 0.08, 0], velocity: [0, -3, 0], ",
             "rotate: {axis: [1, 0, 2], degrees: ", 5 * k, "}"));
  };
  const auto iterations = [&](const std::string& bodies) {
    return simulate(text("bodies:\n", kFloor, bodies), 1, {kEuler})[1].statistics.newton_iterations;
  };
  std::string all;
  long hardest = 0;
  for (int k = 0; k < 4; ++k) {
    all += drop(k);
    hardest = std::max(hardest, iterations(drop(k)));
  }
  EXPECT_LE(iterations(all), hardest + 1);
}

TEST(SolverSteps, NewtonsOwnStepIsWholeOnAPathOfAnyLength) {
  IslandState island;
  for (int k = 1; k <= 1000; ++k) {
    island.step.path_length = 1 + k * 0.0008;
    island.search.time = island.step.whole_time();
    ASSERT_GE(island.step_length(), 1) << island.step.path_length;
    ASSERT_NEAR(island.step_length(), 1, 1e-15);
  }
}

}  // namespace yasps

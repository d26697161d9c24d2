// Materials with a history against closed forms, and their state as a part of all other state.

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class Remembering : public OnDevice {
 protected:
  static std::vector<double> field(Simulation& simulation, const std::string& name, int world = 0) {
    const Frame frame = simulation.frames(world, 1, true)[0];
    return std::ranges::find(frame.fields, name, &Field::name)->values;
  }
  static testing::AssertionResult all_near(const std::vector<double>& values, double expected,
                                           double tolerance) {
    if (values.empty()) return testing::AssertionFailure() << "there are no values";
    return near(values, std::vector(values.size(), expected), tolerance);
  }
  static double pull(const Frame& frame) { return frame.bodies[0].pins.at("pull").force.x; }

  const std::string statics =
      "time: {integrator: static, dt: 1}\ngravity: zeros(dimension)\ncontact: {enabled: false}\n";
  // A unit cube on rollers, stretched by `strain`.
  const std::string bar = statics + R"(
parameters: {strain: 0.01 * t, release: 1000}
bodies:
  b:
    mesh: {box: {size: [1, 1, 1]}}
    parameterization: soft
    energies: {plastic: {young: 2.0e11, yield_stress: 2.5e8, hardening: 2.0e9}}
    pins:
      pull: {select: "X[0] > 0.499", axes: [0], motion: 'X + strain * col(identity(dimension), 0)', until: release}
      x: {select: "X[0] < -0.499", axes: [0]}
      y: {select: "X[1] < -0.499", axes: [1]}
      z: {select: "X[dimension - 1] < -0.499", axes: [dimension - 1]}
)";
};

YASPS_ON_EVERY_BACKEND(Plasticity, Remembering);

// Kirchhoff's stress follows Hencky's strain, and the force is that over the stretch.
TEST_P(Plasticity, ABarYieldsAlikeAtAnyStepAndOnAnyMeshAndKeepsItsStretch) {
  for (const double stretch : {1.01, 1.5}) {
    const double stress = (2.5e8 + 2e9 * std::log(stretch)) / 1.01;
    const double plastic_strain = std::log(stretch) - stress / 2e11;
    for (const auto& [steps, cells] : {std::pair(1, 1), {7, 3}}) {
      const auto simulation =
          build(bar, {text("parameters.strain=", stretch - 1, " * t"), "parameters.release=1.01",
                      text("time.substeps=", steps), text("time.dt=1/", steps),
                      text("bodies.b.mesh.box.cells=[", cells, ", ", cells, ", ", cells, "]")});
      const auto frames = simulate(*simulation, 2);
      EXPECT_NEAR(pull(frames[1]), stress / stretch, 2e-3 * stress) << stretch << " in " << steps;
      EXPECT_NEAR(frames[2].bodies[0].center_of_mass.x, std::expm1(plastic_strain) / 2,
                  1e-3 * plastic_strain);
      EXPECT_TRUE(all_near(field(*simulation, "plastic_strain"), plastic_strain, 5e-3 * plastic_strain));
      EXPECT_TRUE(all_near(field(*simulation, "J"), 1, 1e-5));
    }
  }
}

TEST_P(Plasticity, APerfectlyPlasticBarFlowsBackAtTheSameStress) {
  const auto frames =
      simulate(bar, 2, {"parameters.strain=0.01 * t * (2 - t)", "bodies.b.energies.plastic.hardening=0"});
  EXPECT_NEAR(pull(frames[1]), 2.5e8 / 1.01, 1e5);
  EXPECT_NEAR(pull(frames[2]), -2.5e8, 1e5);
}

// The strength in a step follows from the flow up to the step before.
TEST_P(Plasticity, AnElementHardensOnlyOnceItIsDrawnOutOrFlattenedAHundredfold) {
  for (const double rate : {1.25, 0.8}) {
    const auto frames = simulate(bar, 24,
                                 {text("parameters.strain=", rate, "^t - 1"),
                                  "bodies.b.energies.plastic={young: 2.0e11, yield_stress: 1.0e6}"});
    for (int step = 1; step <= 24; ++step) {
      const double before = std::pow(rate, step - 1);
      const double condition =
          std::sqrt((before * before + 2 / before) * (1 / (before * before) + 2 * before));
      const double strength = 1e6 * std::max(1.0, std::pow(condition / 1000, 2));
      EXPECT_NEAR(std::abs(pull(frames[step])) * before * rate, strength, 0.01 * strength) << before;
    }
  }
}

// Once it flows, the stress along z is half of that along x.
TEST_P(Plasticity, PlaneStrainCarriesTwoOverRootThreeTimesTheYieldStress) {
  const auto frames = simulate(bar, 10,
                               {"dimension=2", "bodies.b.mesh.box={size: [1, 1], cells: [2, 2]}",
                                "parameters.strain=0.002 * t", "bodies.b.energies.plastic.hardening=0"});
  EXPECT_NEAR(pull(frames[10]), 2 / std::sqrt(3.0) * 2.5e8 / 1.02, 3e5);
}

// A shear that grows steadily for a second and is then held. The update is exact for that at any step.
TEST_P(Plasticity, AMaxwellBranchRelaxesAlikeAtAnyStep) {
  const std::string block = statics + R"(
bodies:
  b:
    mesh: {box: {size: [1, 1, 1]}}
    parameterization: soft
    energies: {viscoelastic: {shear: 2.0e5, relaxation_time: 0.5}}
    pins: {pull: {select: "X[1] > 0", motion: "X + [0.001 * min(t, 1), 0, 0]"}, base: {select: "X[1] < 0"}})";
  const double peak = 200 * 0.5 * (1 - std::exp(-2.0));
  for (const int steps : {1, 10}) {
    const auto simulation = build(block, {text("time.substeps=", steps), text("time.dt=1/", steps)});
    const auto frames = simulate(*simulation, 2);
    EXPECT_NEAR(pull(frames[1]), peak, 1e-4 * peak);
    EXPECT_NEAR(pull(frames[2]), peak * std::exp(-2.0), 1e-4 * peak);
    // What is reported after a step has not relaxed twice.
    EXPECT_TRUE(
        all_near(field(*simulation, "von_mises"), std::sqrt(3.0) * peak * std::exp(-2.0), 1e-3 * peak));
  }
}

// A strip is rolled up to a curvature k and let go. It springs back by its plastic moment over its rigidity,
// which is 3 yield_stress / (young thickness), here 5 a metre.
TEST_P(Plasticity, ASheetSpringsBackAsAPlateOnAnyMeshAndStaysFolded) {
  const std::string strip = R"(
time: {dt: 0.1}
gravity: [0, 0, 0]
contact: {enabled: false}
parameters: {k: '1.0e-6 + 20 * min(t, 1)'}
bodies:
  strip:
    mesh: {grid: {size: [0.1, 0.02]}}
    parameterization: soft
    elements: triangles
    thickness: 0.0006
    energies:
      plastic_membrane: &m {young: 1.0e9, poisson: 0, yield_stress: 1.0e6}
      plastic_bending: *m
      drag: {rate: 20}
    pins: {all: {select: true, motion: "[sin(k * X[0]) / k, 2 * sin(k * X[0] / 2)^2 / k, X[2]]", until: 1.25}})";
  for (const int cells : {12, 30}) {
    const auto simulation = build(strip, {text("bodies.strip.mesh.grid.cells=[", cells, ", 2]")});
    const std::vector<int> slots = simulation->surfaces()[0].slots;
    const auto curvature = [&](const Frame& frame) {
      const auto x = [&](int k) { return frame.positions[slots[cells + 1 + k * cells / 6]]; };
      return 2 * norm(cross(x(3) - x(1), x(5) - x(3))) /
             (norm(x(3) - x(1)) * norm(x(5) - x(3)) * norm(x(5) - x(1)));
    };
    const auto frames = simulate(*simulation, 120);
    EXPECT_NEAR(curvature(frames[20]), 15, 0.15) << cells;
    EXPECT_NEAR(curvature(frames[120]), curvature(frames[20]), 1e-3) << cells;
    EXPECT_NEAR(std::ranges::max(field(*simulation, "plastic_strain")), 15 * 0.0003, 5e-4) << cells;
  }
}

// A strip on two supports folds at its middle under 4 M / L, where M is its plastic moment.
TEST_P(Plasticity, ACreaseTakesTheSameForceOnAnyMesh) {
  const std::string strip = statics + R"(
bodies:
  strip:
    mesh: {grid: {size: [0.2, 0.04]}}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    energies: {plastic_membrane: &m {young: 2.0e11, poisson: 0, yield_stress: 2.0e8}, plastic_bending: *m}
    pins:
      ends: {select: 'abs(X[0]) > 0.099', axes: [1]}
      pull: {select: 'abs(X[0]) < 1.0e-6', motion: 'X + [0, 0.005 * t, 0]'})";
  for (const char* cells : {"[10, 2]", "[40, 2]", "[20, 8]"}) {
    const Frame last = simulate(strip, 2, {text("bodies.strip.mesh.grid.cells=", cells)}).back();
    EXPECT_NEAR(last.bodies[0].pins.at("pull").force.y, 40, 0.6) << cells;
  }
}

// The middle vertex goes to the centre of a cell. That squashes the triangle of a patch which cuts the cell
// the other way. The sheet is still flat, so its forces must stay far below those that fold it.
TEST_P(Plasticity, ASheetThatFlowsInItsPlaneIsNotBent) {
  for (const Vec3 goal : {Vec3{0.5, 1e-6, 0.5}, Vec3{0.5, 1e-6, -0.5}}) {
    const Frame last = simulate(text(statics, R"(
bodies:
  sheet:
    mesh: {grid: {size: [2, 2], cells: [2, 2]}}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    energies: {plastic_bending: {young: 2.0e11, yield_stress: 2.0e8}}
    pins:
      rim: {select: 'norm(X) > 0.5'}
      middle: {select: 'norm(X) < 0.5', motion: 'X + t * )",
                                     text_of(goal), "'}"),
                                1)
                           .back();
    const double plastic_moment = 2e8 * 0.001 * 0.001 / 4;
    EXPECT_LT(norm(last.bodies[0].pins.at("middle").force), 1e-3 * plastic_moment);
  }
}

YASPS_ON_EVERY_BACKEND(Memories, Remembering);

TEST_P(Memories, AUsersDamageStaysAndBadStateIsRefused) {
  const std::string scene = bar + R"(
define:
  energies:
    damaged:
      over: tets
      parameters: {mu: 1.0e5}
      state: {worst: 0}
      let: {strain: squared_norm(singular_values(F) - 1)}
      energy: volume * mu * exp(-worst) * strain
      update: {worst: 'max(worst, 10 * strain)'}
      fields: {damage: 1 - exp(-worst)})";
  const auto with = [&](const std::string& change) {
    return build(scene, {"bodies.b.energies={damaged: {}}", "parameters.strain=0.3 - 0.1 * t",
                         "define.energies.damaged." + change});
  };
  const auto simulation = with("over=tets");
  const auto frames = simulate(*simulation, 2);
  EXPECT_NEAR(pull(frames[1]), 2e5 * 0.2, 10);
  EXPECT_NEAR(pull(frames[2]), 2e5 * 0.1 * std::exp(-0.4), 10);
  EXPECT_TRUE(all_near(field(*simulation, "damage"), 1 - std::exp(-0.4), 1e-6));

  EXPECT_TRUE(
      fails_with<InputError>([&] { with("update={worts: 1}"); }, {"damaged.update.worts", "'worst'"}));
  EXPECT_TRUE(fails_with<InputError>([&] { with("state.mu=1"); }, {"'mu' is in `parameters` too"}));
  EXPECT_TRUE(
      fails_with<InputError>([&] { with("update.worst=F"); }, {"update.worst", "a scalar, not a 3x3"}));
  EXPECT_TRUE(fails_with<InputError>([&] { with("state.worst=worst"); }, {"in terms of itself"}));
  EXPECT_TRUE(
      fails_with<InputError>([&] { with("state.worst=log(-mu)"); }, {"initial value of 'worst'", "tet "}));
  const auto failing = with("update.worst=log(-mu)");
  EXPECT_TRUE(
      fails_with<SolverError>([&] { failing->advance(); }, {"the update of 'worst' is not finite at tet "}));
  EXPECT_TRUE(all_near(field(*failing, "damage"), 0, 0));
}

// Each element adds up the lengths of its own steps and counts them, so a step that was taken back would
// show.
TEST_P(Memories, StepsThatAreRetriedOrOnOtherClocksCountOnce) {
  const std::string scene =
      text(R"(
define:
  energies:
    timer: {over: tets, energy: 0, state: {age: [0, 0]}, update: {age: "age + [dt, 1]"}, fields: {age: age}}
time: {dt: 0.02}
bodies:
)",
           kFloor,
           cube("hits", 0.1,
                "parameterization: soft, translate: [0, 0.1, 0], velocity: [0, -2, 0], energies: &e {timer: "
                "{}, plastic: {young: 1.0e6, yield_stress: 1.0e4}}"),
           cube("falls", 0.1, "parameterization: soft, translate: [5, 9, 0], energies: *e"));
  const auto simulation = build(scene);
  const Frame last = simulate(*simulation, 10).back();
  const auto age = [&](const char* name) { return simulation->read({ArrayName::Of::field, name, "age"}); };
  for (const char* name : {"hits", "falls"}) EXPECT_NEAR(age(name)[0], 0.2, 1e-12) << name;
  EXPECT_GT(age("hits")[1], age("falls")[1]);
  // It has given up its height and its bounce.
  EXPECT_LT(body(last, "hits").center_of_mass.y, 0.048);
  EXPECT_LT(norm(body(last, "hits").velocity), 0.4);
}

// Links form between near vertices, at the length that they then have, and are forgotten when those part.
TEST_P(Memories, PrimitivesAndPairsRememberThroughWorldsResetsAndSavedStates) {
  const std::string scene = statics + R"(
worlds: {count: 3}
parameters: {reach: 0.1 + 0.1 * world, first: 5}
bodies:
  b:
    mesh: {box: {size: [1, 1, 1]}}
    parameterization: soft
    energies: {plastic: {young: 2.0e11, yield_stress: 2.5e8, hardening: 2.0e9}}
    pins:
      pull: {select: "X[0] > 0", motion: "X + [select(t == 3, reach, 0.01 * t), 0, 0]"}
      x: {select: "X[0] < 0"}
primitives:
  counters:
    state: {count: {values: [1, 2]}, total: first * count}
    update: {count: count + 1, total: total + count}
  links:
    connect: {ends: {to: b.vertices, within: 1.15}}
    state: {age: 0}
    update: {age: age + 1}
output: {fields: {total: {primitive: counters}, age: {primitive: links}}})";
  const auto batch = build(scene);
  const auto advance = [&](int frames) {
    for (int frame = 0; frame < frames; ++frame) batch->advance();
  };
  const auto report = [&](Simulation& simulation, int world) {
    return std::vector{field(simulation, "plastic_strain", world), field(simulation, "total", world),
                       field(simulation, "age", world)};
  };
  advance(2);
  const SavedState saved = batch->save();
  advance(3);
  EXPECT_EQ(field(*batch, "total"), (std::vector<double>{5 + 15, 10 + 20}));
  // The four edges along x were too long at the start of the fourth step, but not in the first world.
  EXPECT_EQ(field(*batch, "age", 0), std::vector<double>(12, 5));
  EXPECT_EQ(std::ranges::count(field(*batch, "age", 2), 1), 4);
  const auto expected = report(*batch, 2);
  const auto lone = build(scene, {"worlds={count: 1, first: 2}"});
  simulate(*lone, 5);
  EXPECT_EQ(report(*lone, 0), expected);

  batch->restore(saved);
  advance(1);
  batch->write({ArrayName::Of::parameter, "first"}, std::vector<double>{7, 5, 5});
  batch->reset(std::array{0});
  EXPECT_TRUE(all_near(field(*batch, "plastic_strain"), 0, 0));
  EXPECT_EQ(field(*batch, "total"), (std::vector<double>{7, 14}));
  advance(2);
  EXPECT_EQ(field(*batch, "age", 0), std::vector<double>(12, 2));
  EXPECT_EQ(report(*batch, 2), expected);
}

}  // namespace yasps

// Parameters, tables, the scene's state, and readings, against closed forms.

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class Steered : public OnDevice {
 protected:
  static ArrayName parameter(const std::string& name) { return {ArrayName::Of::parameter, name}; }
  static Vec3 vector_of(Simulation& simulation, const std::string& body, const std::string& quantity,
                        std::size_t world = 0) {
    const std::vector<double> values = simulation.read({ArrayName::Of::body, body, quantity});
    return {values[3 * world], values[3 * world + 1], values[3 * world + 2]};
  }
  static void advance(Simulation& simulation, int frames) {
    for (int frame = 0; frame < frames; ++frame) simulation.advance();
  }
};

YASPS_ON_EVERY_BACKEND(LiveParameters, Steered);

TEST_P(LiveParameters, ActFromTheNextStepAndCompileNothing) {
  const auto simulation =
      build("worlds: 2\nparameters: {g: 0, twice: 2 * g}\ngravity: [0, -twice, 0]\nbodies:\n" +
                cube("a", 1, "parameterization: rigid"),
            {kEuler});
  simulation->advance();
  const int before = kernels();
  simulation->write(parameter("g"), std::vector{1.0, 3.0});
  advance(*simulation, 10);
  EXPECT_TRUE(near(vector_of(*simulation, "a", "velocity", 0), {0, -0.2, 0}, 1e-9));
  EXPECT_TRUE(near(vector_of(*simulation, "a", "velocity", 1), {0, -0.6, 0}, 1e-9));
  simulation->write(parameter("twice"), std::vector{-2.0});
  advance(*simulation, 10);
  EXPECT_TRUE(near(vector_of(*simulation, "a", "velocity", 1), {0, -0.4, 0}, 1e-9));
  EXPECT_EQ(simulation->read(parameter("g")), (std::vector{1.0, 3.0}));
  EXPECT_EQ(kernels(), before);
}

TEST_P(LiveParameters, ReachMaterialsFrictionMotorsAndPins) {
  const auto simulation =
      build(text(R"(
time: {dt: 0.02}
parameters: {young: 1.0e5, rub: 1, angle: 0, drop: 0}
contact: {friction: rub}
joints: {axle: {type: hinge, between: [world, wheel], axis: [0, 0, 1], motor: {position: angle}}}
bodies:
  slope: {mesh: {plane: {point: [0, -1, 0], normal: [0, 0.8, 0.6]}}, parameterization: static}
  bar: {mesh: {box: {size: [0.1, 1, 0.1], cells: [1, 8, 1]}}, parameterization: soft, translate: [0, 5, 0], density: 100,
        energies: {stable_neo_hookean: {young: young, poisson: 0}, drag: {rate: 60}}, pins: {top: {select: 'X[1] > 5.499', motion: 'X - [0, drop, 0]'}}}
)",
                 cube("wheel", 0.1, "parameterization: rigid, translate: [2, 5, 0]", 1),
                 cube("block", 0.1,
                      "parameterization: rigid, scale: [1, 0.2, 1], rotate: {axis: [1, 0, 0], degrees: "
                      "'atan2(0.6, 0.8) * 180 / pi'}, translate: '[0, -1, 0] + 0.0102 * [0, 0.8, 0.6]'",
                      1)));
  // The centre of a bar that hangs by its weight sinks by ρ g L² / 3 E.
  const auto sag = [&] { return 5 - vector_of(*simulation, "bar", "center_of_mass").y; };
  advance(*simulation, 30);
  EXPECT_NEAR(sag(), 100 * kG / 3e5, 1e-4);
  EXPECT_LT(norm(vector_of(*simulation, "block", "velocity")), 1e-6);
  const int before = kernels();
  for (const auto& [name, value] : {std::pair("young", 4e5), {"rub", 0.5}, {"angle", 40.0}, {"drop", 0.01}})
    simulation->write(parameter(name), std::vector{value});
  advance(*simulation, 30);
  EXPECT_EQ(kernels(), before);
  EXPECT_NEAR(sag(), 0.01 + 100 * kG / 12e5, 3e-5);
  EXPECT_NEAR(norm(vector_of(*simulation, "block", "velocity")), kG * (0.6 - 0.5 * 0.8) * 0.6, 0.04);
  EXPECT_NEAR(simulation->read({ArrayName::Of::joint, "axle", "coordinate"})[0], 40, 1e-3);
}

TEST_P(LiveParameters, OfAPlacementOrAMassActAtTheNextReset) {
  const std::string scene = text(
      "worlds: 3\nparameters: {height: 1, speed: 0, heavy: 1000}\nbodies:\n", kFloor,
      cube("a", 0.1, kind("soft") + ", translate: [0, height, 0], velocity: [speed, 0, 0], density: heavy"));
  const auto simulation = build(scene);
  simulation->write(parameter("height"), std::vector{0.06});
  simulation->write(parameter("speed"), std::vector{1.0});
  simulation->write(parameter("heavy"), std::vector{500.0});
  advance(*simulation, 2);
  const SavedState before = simulation->save();
  const Vec3 falling = vector_of(*simulation, "a", "center_of_mass", 1);
  EXPECT_TRUE(near(falling, {0, 1 - kG * 0.0002, 0}, 1e-4));

  simulation->reset(std::array{1});
  advance(*simulation, 8);
  const auto twin = build(scene, {"parameters={height: 0.06, speed: 1, heavy: 500}"});
  advance(*twin, 8);
  EXPECT_TRUE(near(flat(simulation->positions(1)), flat(twin->positions(1)), 0));
  EXPECT_NEAR(simulation->frames(1, 1)[0].bodies[1].mass, 0.5, 1e-12);
  EXPECT_TRUE(near(vector_of(*simulation, "a", "center_of_mass", 0), {0, 1 - kG * 0.005, 0}, 1e-4));

  simulation->write(parameter("height"), std::vector{0.0});
  EXPECT_TRUE(fails_with<InputError>([&] { simulation->reset(); }, {"'a'", "'floor'"}));
  EXPECT_TRUE(near(flat(simulation->positions(1)), flat(twin->positions(1)), 0));

  // A state brings its own masses back.
  simulation->restore(before);
  EXPECT_TRUE(near(vector_of(*simulation, "a", "center_of_mass", 1), falling, 0));
  EXPECT_NEAR(simulation->frames(1, 1)[0].bodies[1].mass, 1, 1e-12);
}

TEST_P(LiveParameters, ThatAreWrongChangeNothing) {
  const auto simulation = build(R"(
worlds: 3
parameters: {n: 2, twice: 2 * n, nu: 0.3, rub: 0.2, unused: [1, 2, 3]}
contact: {friction: rub}
bodies:
  a: {mesh: {box: {size: [1, 1, 1], cells: [twice, 1, 1]}}, parameterization: soft, energies: {stable_neo_hookean: {young: 1.0e5, poisson: nu}}}
)");
  const auto refuses = [&](const char* name, const std::vector<double>& values,
                           const std::vector<std::string>& parts) {
    const std::vector<double> before = simulation->read(parameter(name));
    const testing::AssertionResult result =
        fails_with<InputError>([&] { simulation->write(parameter(name), values); }, parts);
    EXPECT_EQ(simulation->read(parameter(name)), before);
    return result;
  };
  EXPECT_TRUE(refuses("n", {3}, {"scene.yaml:6:", "'n'", "structural"}));
  EXPECT_TRUE(refuses("nu", {0.1, 0.2, 0.7}, {"world 2", "poisson", "0.7"}));
  EXPECT_TRUE(refuses("rub", {0.1, -1, 0.7}, {"scene.yaml:4:", "world 1", "zero or more"}));
  EXPECT_TRUE(refuses("nu", {0.1, std::nan(""), 0.1}, {"world 1", "finite"}));
  EXPECT_TRUE(refuses("unused", {1, 2}, {"3 numbers", "not 2"}));
  EXPECT_TRUE(fails_with<InputError>([&] { simulation->read(parameter("rubb")); }, {"'rubb'", "'rub'"}));
  simulation->advance();
  EXPECT_EQ(simulation->error(2), "");
}

TEST_P(LiveParameters, ATableIsLinearInTimeAndHeldAtItsEnds) {
  const auto simulation = build(
      "time: {dt: 0.25}\nparameters: {path: {times: [0.5, 1, 2], values: [[0, 0, 0], [1, 0, 2], [3, 0, "
      "2]]}}\nbodies:\n" +
      cube("a", 1, "parameterization: static, motion: X + path", 1) +
      cube("b", 1, "parameterization: rigid, translate: [0, -5, 0]", 1));
  for (const double x : {0.0, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.0}) {
    simulation->advance();
    const Vec3 expected{x, 0, 2 * std::min(x, 1.0)};
    EXPECT_TRUE(near(vector_of(*simulation, "a", "center_of_mass"), expected, 1e-12));
    EXPECT_TRUE(near(simulation->read(parameter("path")), flat(std::vector{expected}), 1e-12));
  }
}

TEST_P(LiveParameters, UpdatesAllReadTheOldValuesOnceInEachStep) {
  const auto simulation = build(R"(
time: {dt: 0.1, substeps: 3}
parameters: {first: 1}
state: {a: 0, b: first, seen: [0, 0, 0], when: 0}
update: {a: b, b: a + b, seen: 'c.x[7] - c.center_of_mass', when: t}
bodies:
)" + cube("c", 1, "parameterization: rigid, angular_velocity: [0, 0, 300]", 1));
  advance(*simulation, 2);
  const Frame frame = simulation->frame();
  EXPECT_EQ(frame.state.at("a")[0], 8);
  EXPECT_EQ(frame.state.at("b")[0], 13);
  EXPECT_NEAR(frame.state.at("when")[0], 0.6, 1e-12);
  EXPECT_TRUE(near(frame.state.at("seen"), std::vector{-0.5, -0.5, 0.5}, 0.01));
  EXPECT_GT(frame.statistics.steps, 3);
  simulation->write(parameter("first"), std::vector{5.0});
  simulation->reset();
  EXPECT_EQ(simulation->read({ArrayName::Of::state, "b"})[0], 5);
}

TEST_P(LiveParameters, AControllerInTheSceneFindsAForce) {
  const auto simulation =
      build(text(R"(
worlds: 2
gravity: [0, 0, 0]
parameters: {wanted: 3 + 4 * world}
state: {sink: 0}
update: {sink: sink + 0.00003 * (wanted - norm(press.contact_force))}
bodies:
)",
                 kFloor, cube("gel", 0.1, kind("soft", 2e4) + ", translate: [0, 0.0505, 0]"),
                 cube("press", 0.2,
                      "parameterization: static, translate: [0, 0.201, 0], motion: 'X - [0, sink, 0]'", 1)),
            {kEuler});
  advance(*simulation, 150);
  for (const int world : {0, 1})
    EXPECT_TRUE(near(vector_of(*simulation, "press", "contact_force", world), {0, 3.0 + 4 * world, 0}, 0.05));
}

TEST_P(LiveParameters, MistakesInAControllerAreNamed) {
  const auto scene = [](const std::string& update) {
    return "state: {s: 1}\nupdate: {s: '" + update + "'}\nbodies:\n" +
           cube("ball", 1, "parameterization: rigid", 1);
  };
  const std::vector<std::vector<std::string>> mistakes{{"bal.velocity[0]", "'bal'", "'ball'"},
                                                       {"ball.speed", "'speed'"},
                                                       {"ball.x[8][0]", "no vertex 8", "has 8"},
                                                       {"ball.velocity", "scene.yaml:2:"}};
  for (const auto& parts : mistakes)
    EXPECT_TRUE(fails_with<InputError>([&] { build(scene(parts[0])); }, {parts.begin() + 1, parts.end()}))
        << parts[0];
  EXPECT_TRUE(fails_with<InputError>([&] { build(scene("s"), {"gravity=ball.velocity"}); },
                                     {"ball.velocity", "update"}));
  const auto simulation = build(scene("log(s)"));
  simulation->advance();
  EXPECT_TRUE(fails_with<SolverError>([&] { simulation->advance(); }, {"scene.yaml:2:", "'s'", "t = 0.02"}));
  EXPECT_EQ(simulation->frame_number(), 1);
  EXPECT_EQ(simulation->frame().state.at("s")[0], 0);
}

TEST_P(LiveParameters, ReadingsGiveTheTurnAndTheSpinOfEveryKind) {
  const Vec3 axis = normalized({1, 2, 2});
  for (const std::string& name : moving_kinds()) {
    const auto simulation = build(
        "gravity: [0, 0, 0]\noutput: {fields: {arm: {over: vertices, value: x - "
        "a.center_of_mass}}}\nbodies:\n" +
        cube("a", 0.2,
             kind(name) + ", translate: [1, 2, 3], rotate: {axis: [1, 2, 2], degrees: 170}, "
                          "angular_velocity: [30, 60, 60]"));
    EXPECT_TRUE(near(vector_of(*simulation, "a", "angular_velocity"), {30, 60, 60}, 1e-9)) << name;
    advance(*simulation, 20);
    const Mat3 turn = rotation_about(axis, (170 + 18) * kPi / 180);
    EXPECT_TRUE(near(simulation->read({ArrayName::Of::body, "a", "orientation"}),
                     flat(std::vector{turn.x, turn.y, turn.z}), 3e-3))
        << name;
    EXPECT_TRUE(near(simulation->frame().bodies[0].angular_velocity, {30, 60, 60}, 1)) << name;
    const std::vector<double> arms = simulation->read({ArrayName::Of::field, "a", "arm"});
    EXPECT_TRUE(near(Vec3{arms[0], arms[1], arms[2]}, turn * Vec3{-0.1, -0.1, -0.1}, 1e-3)) << name;
  }
}

TEST_P(LiveParameters, AnglesMayBeRadiansThroughout) {
  const std::string scene = text(R"(
gravity: [0, 0, 0]
parameters: {quarter: 90}
joints: {axle: {type: hinge, between: [world, wheel], axis: [0, 0, 1], limits: [-quarter, quarter / 3], motor: {velocity: 5 * quarter, max_force: 9}}}
bodies:
)",
                                 cube("wheel", 0.1, "parameterization: rigid", 1),
                                 cube("top", 0.1,
                                      "parameterization: rigid, translate: [1, 0, 0], rotate: {axis: [1, 0, "
                                      "0], angle: quarter / 2}, angular_velocity: [0, quarter, 0]",
                                      1));
  const auto in_degrees = build(scene);
  const auto in_radians = build(scene, {"angles=radians", "parameters.quarter=pi / 2"});
  advance(*in_degrees, 10);
  advance(*in_radians, 10);
  EXPECT_TRUE(near(flat(in_radians->positions()), flat(in_degrees->positions()), 1e-9));
  EXPECT_NEAR(in_radians->frame().joints[0].coordinate.value(), kPi / 6, 1e-3);
  EXPECT_TRUE(near(in_radians->frame().bodies[1].angular_velocity, {0, kPi / 2, 0}, 1e-3));
  in_radians->write({ArrayName::Of::body, "top", "angular_velocity"}, std::vector{0.0, 0.0, 1.0});
  EXPECT_NEAR(in_radians->frame().energies.at("kinetic"), 0.01 / 12, 1e-6);
}

}  // namespace yasps

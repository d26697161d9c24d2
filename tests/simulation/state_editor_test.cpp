// Setting the state of bodies and joints.

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class Edited : public OnDevice {
 protected:
  std::vector<double> get(const std::string& owner, const std::string& quantity) {
    return simulation->read(array(owner, quantity));
  }
  void set(const std::string& owner, const std::string& quantity, const std::vector<double>& values) {
    simulation->write(array(owner, quantity), values);
  }
  static ArrayName array(const std::string& owner, const std::string& quantity) {
    return {owner.starts_with("joint") ? ArrayName::Of::joint : ArrayName::Of::body, owner, quantity};
  }
  static std::vector<double> numbers(const std::vector<Vec3>& vectors) {
    return {flat(vectors).begin(), flat(vectors).end()};
  }
  std::vector<Vec3> points(const std::string& owner, const std::string& quantity) {
    const std::vector<double> values = get(owner, quantity);
    std::vector<Vec3> result;
    for (std::size_t k = 0; k < values.size(); k += 3)
      result.push_back({values[k], values[k + 1], values[k + 2]});
    return result;
  }

  void TearDown() override { simulation.reset(); }

  std::unique_ptr<Simulation> simulation;
};

YASPS_ON_EVERY_BACKEND(Edits, Edited);

TEST_P(Edits, PutEveryKindAnywhereAndSendItOff) {
  for (const std::string& name : moving_kinds()) {
    SCOPED_TRACE(name);
    const std::string scene = "gravity: [0, 0, 0]\nbodies:\n" + cube("a", 0.2, kind(name));
    simulation = build(scene);
    const std::vector<Vec3> rest = points("a", "positions");
    for (const double angle : {kPi, 0.0, uniform(0, 6)}) {
      const Mat3 turn = rotation_about(normalized(random_point()), angle);
      const Vec3 center = random_point(5);
      set("a", "orientation", numbers({turn.x, turn.y, turn.z}));
      set("a", "center_of_mass", numbers({center}));
      std::vector<Vec3> expected;
      for (const Vec3& point : rest) expected.push_back(center + turn * point);
      ASSERT_TRUE(near(get("a", "positions"), flat(expected), 1e-10)) << angle;
    }
    set("a", "positions", numbers(rest));
    ASSERT_TRUE(near(get("a", "positions"), flat(rest), 1e-10));
    set("a", "velocity", {1, 2, 3});
    set("a", "angular_velocity", {0, 90, 0});
    EXPECT_TRUE(near(get("a", "velocity"), std::vector{1.0, 2.0, 3.0}, 1e-12));
    simulate(*simulation, 10);
    const std::vector<Frame> thrown =
        simulate(scene, 10, {"bodies.a.velocity=[1, 2, 3]", "bodies.a.angular_velocity=[0, 90, 0]"});
    EXPECT_TRUE(near(flat(simulation->positions()), flat(thrown.back().positions), 1e-7));
    EXPECT_NEAR(get("a", "orientation")[2], std::sin(kPi / 20), 2e-3);

    std::vector<Vec3> velocities;
    for (const Vec3& point : points("a", "positions"))
      velocities.push_back(cross({kPi, 0, 0}, point - Vec3{0.1, 0.2, 0.3}));
    set("a", "velocities", numbers(velocities));
    EXPECT_TRUE(near(get("a", "angular_velocity"), std::vector{180.0, 0.0, 0.0}, 1e-6));
  }
}

// In flight its barrier is made ready for an impact, and would then hold far more energy than it has.
TEST_P(Edits, PutAFlyingSolidCloseToAFloorWithoutFlingingIt) {
  simulation = build(R"(
bodies:
  a: {mesh: {box: {size: [0.2, 0.2, 0.2], cells: [2, 2, 2]}}, parameterization: soft, translate: [0, 1, 0],
      energies: {stable_neo_hookean: {young: 2.0e11}}, velocity: [0, -1, 0]}
  floor: {mesh: {plane: {}}, parameterization: static}
)");
  simulate(*simulation, 3);
  set("a", "center_of_mass", {0, 0.1005, 0});
  set("a", "velocity", {0, 0, 0});
  for (const Frame& frame : simulate(*simulation, 5))
    EXPECT_NEAR(frame.bodies[0].center_of_mass.y, 0.1005, 0.001);
}

TEST_P(Edits, TurnSheetsAndPlanarBodies) {
  simulation =
      build("bodies:\n  a: {mesh: {grid: {size: [1, 1]}}, thickness: 0.01, parameterization: rigid}\n");
  const Mat3 turn = rotation_about(normalized({1, 1, 0}), 2);
  std::vector<Vec3> wanted = points("a", "positions");
  for (Vec3& point : wanted) point = turn * point;
  set("a", "positions", numbers(wanted));
  EXPECT_TRUE(near(get("a", "orientation"), numbers({turn.x, turn.y, turn.z}), 1e-9));

  simulation = build("dimension: 2\nbodies:\n  a: {mesh: {box: {size: [1, 1]}}, parameterization: rigid}\n");
  set("a", "orientation", {-1, 0, 0, 0, -1, 0, 0, 0, 1});
  EXPECT_TRUE(near(points("a", "positions")[0], {0.5, 0.5, 0}, 1e-10));
  EXPECT_TRUE(fails_with<InputError>([&] { set("a", "velocity", {0, 0, 1}); }, {"plane"}));
}

TEST_P(Edits, ThatAreImpossibleChangeNothing) {
  const std::string scene =
      text("worlds: 3\nbodies:\n", kFloor, cube("a", 0.2, kind("soft") + ", translate: [0, 0.11, 0]"),
           cube("b", 0.1, "parameterization: rigid, translate: [1, 0.06, 0]", 1));
  simulation = build(scene);
  const auto untouched = build(scene);
  simulate(*simulation, 6);
  simulate(*untouched, 6);
  std::vector<double> stretched = get("b", "positions");
  stretched[0] -= 0.01;
  EXPECT_TRUE(
      fails_with<InputError>([&] { set("b", "positions", stretched); }, {"world 0", "'b'", "'rigid'"}));
  EXPECT_TRUE(fails_with<InputError>(
      [&] {
        set("b", "center_of_mass", {2, 1, 0, 3, 1, 0, 0.1, 0.13, 0.01});
      },
      {"world 2", "'a'", "'b'"}));
  EXPECT_TRUE(fails_with<InputError>([&] { set("b", "center_of_mass", {0, 0.1, 0}); }, {"inside"}));
  EXPECT_TRUE(fails_with<InputError>([&] { set("a", "center_of_mass", {0, -1, 0}); }, {"'floor'"}));
  EXPECT_TRUE(fails_with<InputError>(
      [&] {
        set("a", "orientation", {1, 0, 0, 0, 1, 0, 0, 0, -1});
      },
      {"rotation"}));
  EXPECT_TRUE(fails_with<InputError>([&] { set("floor", "velocity", {1, 0, 0}); }, {"not free"}));
  EXPECT_TRUE(fails_with<InputError>([&] { set("a", "contact_force", {1, 0, 0}); }, {"cannot be set"}));
  simulate(*simulation, 3);
  simulate(*untouched, 3);
  for (int world = 0; world < 3; ++world)
    EXPECT_TRUE(near(flat(simulation->positions(world)), flat(untouched->positions(world)), 0));
}

TEST_P(Edits, ABodyThatIsPutAboveAnotherLandsOnIt) {
  simulation =
      build(text("bodies:\n", kFloor, cube("a", 0.2, "parameterization: rigid, translate: [0, 0.101, 0]", 1),
                 cube("b", 0.1, kind("soft") + ", translate: [5, 0.051, 0]")));
  simulate(*simulation, 5);
  set("b", "center_of_mass", {0.01, 0.2505, 0});
  set("b", "velocity", {0, -0.3, 0});
  simulate(*simulation, 30);
  EXPECT_NEAR(get("b", "center_of_mass")[1], 0.25, 0.002);
}

TEST_P(Edits, AJointCarriesAllThatHangsOnIt) {
  for (const char* name : {"rigid", "affine"}) {
    simulation = build(text(R"(
gravity: [0, 0, 0]
joints:
  joint1: {type: hinge, between: [world, upper], point: [0, 0, 0], axis: [0, 0, 1], limits: [-500, 500]}
  joint2: {type: slider, between: [lower, upper], axis: [-1, 0, 0]}
bodies:
)",
                            cube("upper", 0.1, kind(name) + ", translate: [0.5, 0, 0]", 1),
                            cube("lower", 0.1, kind(name) + ", translate: [1, 0, 0]", 1)));
    set("joint1", "coordinate", {450});
    set("joint2", "coordinate", {0.25});
    EXPECT_TRUE(near(get("upper", "center_of_mass"), std::vector{0.0, 0.5, 0.0}, 1e-9));
    EXPECT_TRUE(near(get("lower", "center_of_mass"), std::vector{0.0, 1.25, 0.0}, 1e-9));
    simulate(*simulation, 3);
    EXPECT_NEAR(get("joint1", "coordinate")[0], 450, 1e-6);
    EXPECT_NEAR(get("joint1", "velocity")[0], 0, 1e-4);
    set("joint1", "velocity", {18});
    set("joint2", "velocity", {0.1});
    EXPECT_TRUE(near(get("lower", "velocity"), std::vector{-1.25 * kPi / 10, 0.1, 0.0}, 1e-6));
    EXPECT_EQ(get("joint1", "velocity")[0], 18);
    simulate(*simulation, 1);
    EXPECT_NEAR(get("joint1", "velocity")[0], 18, 0.1);
    EXPECT_NEAR(get("joint2", "velocity")[0], 0.1, 0.002);
    EXPECT_TRUE(
        fails_with<InputError>([&] { set("joint1", "coordinate", {501}); }, {"501", "limits", "'joint1'"}));
  }
}

}  // namespace yasps

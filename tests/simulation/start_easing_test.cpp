#include "engine/simulation/contact/start_checks.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"
#include "tests/support/surfaces.h"

namespace yasps {

class TouchingScenes : public OnDevice {
 protected:
  static std::string cloth(const std::string& name, const std::string& mesh, const std::string& keys = "") {
    return text("  ", name, ": {mesh: {", mesh,
                "}, parameterization: soft, elements: triangles, thickness: 0.001, density: 200, ",
                "energies: {membrane: {young: 1.0e5}}", keys, "}\n");
  }
  // A sheet a metre wide at these heights.
  static SimplexMesh sheet(int cells, const std::function<double(double radius)>& height) {
    SimplexMesh mesh = make_grid({1, 1}, {cells, cells});
    for (Vec3& x : mesh.vertices) x.y = height(std::hypot(x.x - 0.02, x.z + 0.03));
    return mesh;
  }
  // Builds it, and checks that it was eased, that nothing crosses, and that nothing has a velocity.
  std::unique_ptr<Simulation> eased(const std::string& scene,
                                    const std::vector<std::string>& overrides = {}) {
    warnings.clear();
    auto simulation = build(scene, overrides);
    EXPECT_TRUE(mentions(joined(warnings), {"eased apart", "largest move"}));
    EXPECT_EQ(count_crossings(simulation->surfaces(), simulation->positions()), 0);
    EXPECT_EQ(simulation->frame().energies.at("kinetic"), 0);
    return simulation;
  }
  // Of each vertex of a body.
  static std::vector<double> moves(Simulation& simulation, const std::string& name) {
    const std::vector<double> all = simulation.read({ArrayName::Of::field, name, "displacement"});
    std::vector<double> lengths;
    for (std::size_t k = 0; k < all.size(); k += 3)
      lengths.push_back(std::hypot(all[k], all[k + 1], all[k + 2]));
    return lengths;
  }
  static double fastest(const std::vector<Frame>& frames) {
    double speed = 0;
    for (const Frame& frame : frames) {
      for (const BodyState& each : frame.bodies) speed = std::max(speed, norm(each.velocity));
    }
    return speed;
  }
};

YASPS_ON_EVERY_BACKEND(EasedStarts, TouchingScenes);

TEST_P(EasedStarts, EveryKindOfBodyStandsStillOnTheFloorAndUnderABox) {
  for (const std::string& name : moving_kinds()) {
    const auto simulation =
        eased(text("bodies:\n", kFloor, cube("base", 0.2, kind(name, 1e8) + ", translate: [0, 0.1, 0]"),
                   cube("top", 0.2, "parameterization: rigid, translate: [0, 0.3, 0]", 1)));
    // It has only been translated, so it is not strained.
    const std::vector<double> lengths = moves(*simulation, "base");
    EXPECT_NEAR(std::ranges::min(lengths), std::ranges::max(lengths), 1e-9) << name;
    const std::vector<Frame> frames = simulate(*simulation, 8);
    EXPECT_TRUE(near(body(frames.back(), "top").center_of_mass, {0, 0.3008, 0}, 0.0008)) << name;
    EXPECT_LT(fastest(frames), 0.04) << name;
  }
}

TEST_P(EasedStarts, ASunkBallRisesByItsDepthAtAnyScale) {
  for (const double radius : {0.001, 0.05, 5.0}) {
    for (const char* floor : {"plane: {}", "grid: {size: [40 * r, 40 * r], cells: [3, 3]}"}) {
      const auto simulation = eased(
          text("parameters: {r: ", radius, "}\nbodies:\n  floor: {mesh: {", floor,
               "}, parameterization: static}\n",
               "  b: {mesh: {sphere: {radius: r}}, parameterization: rigid, translate: [0, 0.97 * r, 0]}"));
      EXPECT_TRUE(
          near(body(simulation->frame(), "b").center_of_mass, {0, 1.0015 * radius, 0}, 1.4e-3 * radius));
      // A fall through the whole contact distance would give 0.24 √r.
      EXPECT_LT(fastest(simulate(*simulation, 6)), 0.02 * std::sqrt(radius));
    }
  }
}

TEST_P(EasedStarts, BoxesAtAnyAngleAreParted) {
  for (int trial = 0; trial < 12; ++trial) {
    // A cube is sunk by up to 2% into the face of a block, and both are turned.
    const Mat3 turn = rotation_about(normalized(random_point()), uniform(0, 3));
    const Mat3 own = rotation_about(normalized(random_point()), trial % 2 == 0 ? 0 : uniform(0, 3));
    const double depth = trial % 3 == 0 ? 0 : uniform(0, 0.02);
    SimplexMesh small = box_surface({1, 1, 1});
    SimplexMesh block = box_surface({3, 1, 3}, {0, -0.5, 0});
    for (Vec3& x : small.vertices) x = own * x;
    const double lowest = bounds_of(small.vertices).low.y;
    for (Vec3& x : small.vertices) x = turn * (x + Vec3{0.1, -lowest - depth, 0.2});
    for (Vec3& x : block.vertices) x = turn * x;
    const auto simulation = eased(text(
        "gravity: [0, 0, 0]\ncontact: {distance: 0.001}\nbodies:\n  a: {mesh: {", mesh_keys(block),
        "}, parameterization: rigid}\n", "  b: {mesh: {", mesh_keys(small), "}, parameterization: rigid}\n"));
    for (const char* name : {"a", "b"})
      EXPECT_NEAR(moves(*simulation, name)[0], (depth + 0.00085) / 2, 2e-5) << trial;
  }
}

TEST_P(EasedStarts, BlocksStacksAndCornersAreParted) {
  const std::string boxes =
      "bodies:\n" + cube("b", 0.1, "parameterization: affine, translate: [0.05, 0.05, 0.05]", 1);
  const std::string floor = "bodies.floor={mesh: {plane: {}}, parameterization: static}";
  const std::string spacing = ", spacing: [0.1, 0.1, 0.1]}}";
  const auto block = eased(boxes, {floor, "bodies.b.instances={grid: {count: [3, 3, 3]" + spacing});
  EXPECT_LT(std::ranges::max(moves(*block, "b")), 1e-3);
  // Each gap is 0.85 of 0.15 mm.
  const auto tower = eased(boxes, {floor, "bodies.b.instances={grid: {count: [1, 300, 1]" + spacing});
  EXPECT_NEAR(std::ranges::max(moves(*tower, "b")), 300 * 1.275e-4, 0.004);
  const auto corner = eased(
      boxes, {"bodies.room={mesh: {box: {size: [1, 1, 1]}}, parameterization: static, elements: triangles, "
              "translate: [0.5, 0.5, 0.5]}"});
  EXPECT_TRUE(near(body(corner->frame(), "b").center_of_mass, 0.0501275 * Vec3{1, 1, 1}, 3e-5));
}

TEST_P(EasedStarts, ThinThingsLieOnTheFloorAndOnEachOther) {
  const std::string grid = "grid: {size: [0.5, 0.5], cells: [4, 4]}";
  const auto simulation =
      eased(text("bodies:\n", kFloor, cloth("under", grid), cloth("over", grid),
                 "  rope: {mesh: {line: {length: 0.4, cells: 5}}, parameterization: soft, elements: edges, "
                 "thickness: 0.01, translate: [0, 0.005, 0], energies: {stretch: {young: 1.0e6}}}\n"));
  const std::vector<Frame> frames = simulate(*simulation, 5);
  EXPECT_NEAR(body(frames[0], "under").center_of_mass.y, 0.0009, 1e-4);
  EXPECT_NEAR(body(frames[0], "over").center_of_mass.y, 0.0023, 2e-4);
  EXPECT_NEAR(body(frames[0], "rope").center_of_mass.y, 0.0082, 4e-4);
  EXPECT_NEAR(frames[0].energies.at("membrane"), 0, 1e-12);
  EXPECT_LT(fastest(frames), 0.05);
}

TEST_P(EasedStarts, AGarmentBulgesWhereItsWearerPokesThrough) {
  // A sleeve of radius 0.5 around balls that stand out of it all the way round, and on one side.
  SimplexMesh sleeve = make_grid({1, 1}, {40, 12});
  for (Vec3& x : sleeve.vertices) x = {0.5 * std::cos(6 * x.x), 2 * x.z, 0.5 * std::sin(6 * x.x)};
  for (const std::string wearer :
       {"0.52}}", "0.4}}, translate: [0.12, 0, 0]", "0.52}}, elements: triangles"}) {
    const auto simulation =
        eased(text("bodies:\n  wearer: {mesh: {sphere: {subdivisions: 3, radius: ", wearer,
                   ", parameterization: static}\n",
                   cloth("sleeve", mesh_keys(sleeve), ", pins: {cuff: {select: 'X[1] > 0.99'}}")));
    const std::vector<double> lengths = moves(*simulation, "sleeve");
    EXPECT_GT(std::ranges::max(lengths), 0.015) << wearer;
    EXPECT_LT(std::ranges::max(lengths), 0.04) << wearer;
    EXPECT_EQ(lengths.front() + lengths.back(), 0) << wearer;
    // Its rest shape is as it was.
    EXPECT_GT(simulation->frame().energies.at("membrane"), 0) << wearer;
    simulate(*simulation, 2);
  }
}

TEST_P(EasedStarts, SheetsThatPokeThroughEachOtherOrThemselvesAreUntangled) {
  const SimplexMesh bump = sheet(17, [](double r) { return 0.04 * std::exp(-30 * r * r) - 0.025; });
  const SimplexMesh level = sheet(20, [](double) { return 0; });
  for (const std::string& bodies : {cloth("a", mesh_keys(level)) + cloth("b", mesh_keys(bump)),
                                    cloth("a", mesh_keys(together(level, bump)))}) {
    const auto simulation = eased("gravity: [0, 0, 0]\nbodies:\n" + bodies);
    const std::vector<double> lengths = moves(*simulation, "a");
    EXPECT_LT(std::ranges::max(lengths), 0.02);
    EXPECT_EQ(lengths[0], 0);
    simulate(*simulation, 2);
  }
}

TEST_P(EasedStarts, ASoftBodyBetweenWallsIsDentedAndARigidOneRefused) {
  const std::string walls =
      text("bodies:\n", kFloor,
           "  lid: {mesh: {plane: {point: [0, 0.199, 0], normal: [0, -1, 0]}}, parameterization: static}\n");
  const auto simulation = eased(walls + cube("b", 0.2, kind("soft") + ", translate: [0, 0.1, 0]"));
  EXPECT_LT(std::ranges::max(moves(*simulation, "b")), 0.002);
  simulate(*simulation, 2);
  EXPECT_TRUE(fails_with<StartError>(
      [&] { build(walls + cube("b", 0.2, kind("rigid") + ", translate: [0, 0.1, 0]")); },
      {"'b'", "'floor'"}));
}

TEST_P(EasedStarts, DeepOverlapsAreRefusedByName) {
  for (const std::string name : {"rigid", "soft"}) {
    const std::string first = "bodies:\n" + cube("a", 0.2, kind(name));
    EXPECT_TRUE(fails_with<StartError>(
        [&] { build(first + cube("b", 0.2, kind(name) + ", translate: [0.15, 0.01, 0.02]")); },
        {"'a'", "'b'", "cross at the start"}));
    EXPECT_TRUE(fails_with<StartError>(
        [&] { build(first + cloth("b", "grid: {size: [1, 1], cells: [9, 9]}")); }, {"'a'", "'b'"}));
  }
  EXPECT_TRUE(warnings.empty());
}

TEST_P(EasedStarts, JointedBodiesMoveTogetherAndKeepTheirVelocity) {
  const auto simulation =
      build(text("bodies:\n", kFloor,
                 cube("a", 0.2, kind("rigid") + ", translate: [0, 0.098, 0], velocity: [1, 0, 0]", 1),
                 cube("b", 0.2, kind("rigid") + ", translate: [0.3, 0.2, 0], velocity: [1, 0, 0]", 1),
                 "joints: {j: {type: hinge, between: [a, b], axis: [0, 0, 1]}}"));
  const Frame first = simulation->frame();
  EXPECT_NEAR(body(first, "b").center_of_mass.y - body(first, "a").center_of_mass.y, 0.102, 1e-12);
  EXPECT_NEAR(body(first, "a").center_of_mass.y, 0.1003, 1e-4);
  EXPECT_TRUE(near(body(first, "a").velocity, {1, 0, 0}, 1e-12));
}

TEST_P(EasedStarts, PlanarBodiesAreParted) {
  const auto simulation = eased(R"(
dimension: 2
bodies:
  floor: {mesh: {plane: {}}, parameterization: static}
  a: {mesh: {box: {size: [0.2, 0.2]}}, parameterization: affine, translate: [0, 0.1]}
  b: {mesh: {sphere: {radius: 0.1}}, parameterization: affine, translate: [0, 0.298]}
)");
  EXPECT_TRUE(near(body(simulation->frame(), "b").center_of_mass, {0, 0.3005, 0}, 2e-4));
  EXPECT_LT(fastest(simulate(*simulation, 5)), 0.05);
}

TEST_P(EasedStarts, EachWorldIsEasedAsItWouldBeAloneAndAgainAtAReset) {
  const std::string scene =
      text("parameters: {sunk: 0.001}\nbodies:\n", kFloor,
           cube("b", 0.2, kind("rigid") + ", translate: [0, 0.1 - sunk * (world - 1), 0]", 1));
  const auto batch = build(scene, {"worlds=4"});
  const ArrayName center{ArrayName::Of::body, "b", "center_of_mass"};
  EXPECT_DOUBLE_EQ(batch->read(center)[1], 0.101);
  const std::vector<Vec3> start = batch->positions(3);
  EXPECT_TRUE(near(flat(start), flat(build(scene, {"worlds={count: 1, first: 3}"})->positions()), 0));
  batch->advance();
  batch->reset();
  EXPECT_TRUE(near(flat(batch->positions(3)), flat(start), 0));
  batch->write({ArrayName::Of::parameter, "sunk"}, std::vector{0.002});
  batch->reset();
  EXPECT_NEAR(batch->read(center)[10], 0.10024, 2e-5);
}

}  // namespace yasps

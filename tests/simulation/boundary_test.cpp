// Pins that hold only some axes.

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(Rollers, OnDevice);

TEST_P(Rollers, LetAStretchedBlockNarrowFreelyAndEachCarriesItsOwnAxis) {
  for (const char* stiffness : {"", ", stiffness: 1.0e13"}) {
    const auto simulation = build(
        text("time: {integrator: static, dt: 1}\ngravity: [0, 0, 0]\nbodies:\n",
             cube("b", 1,
                  text("parameterization: soft, energies: {linear: {young: 1.0e7, poisson: 0.3}}, pins: {",
                       "x: {select: \"X[0] < -0.49\", axes: [0]", stiffness,
                       "}, y: {select: \"X[1] < -0.49\", axes: [1]", stiffness,
                       "}, z: {select: \"X[2] < -0.49\", axes: 2", stiffness,
                       "}, pull: {select: \"X[0] > 0.49\", axes: [0], motion: \"X + [0.001, 7, 7]\", until: "
                       "1.5}}"))));
    const std::vector<Frame> frames = simulate(*simulation, 2);
    for (const int slot : simulation->cells().slots) {
      const Vec3 arm = frames[0].positions[slot] + Vec3{0.5, 0.5, 0.5};
      EXPECT_TRUE(near(frames[1].positions[slot] - frames[0].positions[slot],
                       1e-3 * Vec3{arm.x, -0.3 * arm.y, -0.3 * arm.z}, 2e-6));
      EXPECT_TRUE(near(frames[2].positions[slot], frames[0].positions[slot], 2e-6));
    }
    const auto& pins = frames[1].bodies[0].pins;
    EXPECT_TRUE(near(pins.at("pull").force, {1e4, 0, 0}, 20));
    EXPECT_TRUE(near(pins.at("x").force, {-1e4, 0, 0}, 20));
    EXPECT_TRUE(near(pins.at("y").force, {}, 20));
    EXPECT_EQ(pins.at("pull").residual, 0);
  }
}

TEST_P(Rollers, GuideAnyKindOfBodyDownASlopeWithoutFriction) {
  for (const char* name : {"soft", "rigid"}) {
    const std::vector<Frame> frames = simulate(
        text("gravity: [3, -4, 0]\nbodies:\n",
             cube("b", 0.2, kind(name, 1e8) + ", pins: {floor: {select: \"X[1] < -0.09\", axes: [1]}}", 1)),
        20);
    const BodyState& last = frames.back().bodies[0];
    EXPECT_TRUE(near(last.velocity, {3 * frames.back().time, 0, 0}, 1e-3)) << name;
    EXPECT_TRUE(near(last.pins.at("floor").force, {0, 4 * last.mass, 0}, 0.04 * last.mass)) << name;
  }
}

TEST_P(Rollers, WorkInAPlaneWhereTheLastPinOnACoordinateCarriesIt) {
  const std::string scene =
      "dimension: 2\ntime: {integrator: static}\ngravity: [0, 0]\nbodies:\n"
      "  b:\n    mesh: {box: {size: [1, 1], cells: [2, 2]}}\n    parameterization: soft\n"
      "    energies: {linear: {young: 1.0e7, poisson: 0.3}}\n    pins:\n"
      "      corner: {select: \"X[0] + X[1] < -0.99\"}\n      wall: {select: \"X[0] < -0.49\", axes: [0]}\n"
      "      pull: {select: \"X[0] > 0.49\", axes: [0], motion: \"X + [0.001, 0]\"}\n";
  const auto pins = simulate(scene, 1).back().bodies[0].pins;
  EXPECT_TRUE(near(pins.at("wall").force, {-1e4 / (1 - 0.3 * 0.3), 0, 0}, 20));
  EXPECT_TRUE(near(pins.at("corner").force, {}, 20));
  for (const char* axes : {"[2]", "[0, 0]", "[]", "[x]", "[0.5]"}) {
    EXPECT_TRUE(fails_with<InputError>([&] { build(scene, {text("bodies.b.pins.wall.axes=", axes)}); },
                                       {"bodies.b.pins.wall.axes", "0 for x"}));
  }
}

}  // namespace yasps

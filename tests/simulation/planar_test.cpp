#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {
namespace {

constexpr const char* kPlanarFloor = "  floor: {mesh: {plane: {normal: [0, 1]}}, parameterization: static}\n";

std::string square(const std::string& name, double side, const std::string& keys) {
  return text("  ", name, ": {mesh: {grid: {size: [", side, ", ", side, "], cells: [2, 2]}}, ", keys, "}\n");
}

std::vector<std::string> planar_kinds() {
  return {
      kind("soft"), kind("affine"), kind("rigid"), kind("partly_affine"),
      "parameterization: {type: skinned, handles: [[-0.1, 0], [0.1, 0]]}, energies: {stvk: {young: 1.0e6}}"};
}

}  // namespace

YASPS_ON_EVERY_BACKEND(Planar, OnDevice);

TEST_P(Planar, EveryKindFallsSpinsAndWeighsByItsArea) {
  for (const std::string& keys : planar_kinds()) {
    const auto frames =
        simulate("dimension: 2\nbodies:\n" + square("a", 0.2, keys + ", angular_velocity: 180 / pi"), 10);
    EXPECT_NEAR(frames[0].bodies[0].mass, 40, 1e-9);
    EXPECT_TRUE(near(frames[10].bodies[0].center_of_mass, {0, -kG * 0.1 * 0.1 / 2, 0}, 5e-5)) << keys;
    // Lumped masses have more inertia than the exact m a² / 6.
    if (keys.find("soft") != std::string::npos || keys.find("partly") != std::string::npos) continue;
    EXPECT_NEAR(frames[0].energies.at("kinetic"), 40 * 0.04 / 6 / 2, 1e-9) << keys;
  }
  EXPECT_EQ(build("dimension: 2\nbodies:\n" + square("a", 1, kind("soft")) +
                  square("b", 1, kind("affine") + ", translate: [2, 0]"))
                ->dofs(),
            18 + 6);
}

TEST_P(Planar, AStackRestsWithItsWeightOnTheFloor) {
  std::string scene = text("dimension: 2\nbodies:\n", kPlanarFloor);
  const std::vector<std::string> kinds = planar_kinds();
  for (int k = 0; k < 5; ++k)
    scene +=
        square(text("b", k), 0.2, text(kinds[k], ", translate: [", 0.003 * k, ", ", 0.102 + 0.202 * k, "]"));
  const auto simulation = build(scene, {"time.dt=0.05"});
  const Frame last = simulate(*simulation, 50).back();
  EXPECT_EQ(simulation->count_crossings(), 0);
  EXPECT_TRUE(near(last.bodies[0].contact_force, {0, -200 * kG, 0}, 0.02 * 200 * kG));
  for (int k = 0; k < 5; ++k) EXPECT_NEAR(last.bodies[1 + k].center_of_mass.y, 0.1 + 0.2 * k, 0.01);
  for (const Surface& surface : simulation->surfaces()) {
    for (const int slot : surface.slots) EXPECT_EQ(last.positions[slot].z, 0);
  }
}

TEST_P(Planar, FrictionOnASlopeFollowsCoulomb) {
  const auto speeds = [&](double friction) {
    const auto frames = simulate(
        text("dimension: 2\ngravity: 9.81 / sqrt(5) * [1, -2]\ncontact: {friction: ", friction,
             "}\nbodies:\n", square("a", 0.2, kind("affine") + ", scale: [2, 1], translate: [0, 0.1008]"),
             "  floor: {mesh: {line: {length: 20}}, parameterization: static}\n"),
        100);
    return std::pair(frames[50].bodies[0].velocity.x, frames[100].bodies[0].velocity.x);
  };
  EXPECT_LT(speeds(0.55).second, 1e-3);
  const auto [earlier, later] = speeds(0.45);
  EXPECT_NEAR((later - earlier) / 0.5, 0.439, 0.02);
}

TEST_P(Planar, NothingTunnelsAndAMovingWallPushes) {
  const std::string wall = "  wall: {mesh: {line: {length: 4}}, parameterization: static}\n";
  for (const std::string& keys :
       {std::string("parameterization: soft, energies: {neo_hookean: {young: 1.0e6}}"), kind("affine"),
        kind("rigid")}) {
    const auto frames =
        simulate("dimension: 2\nbodies:\n" +
                     square("a", 0.1, keys + ", translate: [0, 1], velocity: [0, -300], rotate: 20") + wall,
                 3);
    for (const Frame& frame : frames) EXPECT_GT(frame.bodies[0].center_of_mass.y, 0) << keys;
  }
  const auto lifted =
      simulate("dimension: 2\nbodies:\n" + square("a", 0.1, kind("soft") + ", translate: [0, 0.052]") +
                   "  lift: {mesh: {plane: {}}, parameterization: static, motion: 'X + [0, 0.2 * t]'}\n",
               50);
  EXPECT_NEAR(lifted.back().bodies[0].center_of_mass.y, 0.15, 0.005);
}

TEST_P(Planar, BadStartsAndShapesAreNamed) {
  const std::string first = "dimension: 2\nbodies:\n" + square("a", 1, kind("soft"));
  const auto refused = [&](const std::string& body, const std::vector<std::string>& words) {
    return fails_with<InputError>([&] { build(first + body); }, words);
  };
  EXPECT_TRUE(
      refused(square("b", 1, kind("affine") + ", translate: [0.6, 0.3]"), {"cross", "translate 'b'"}));
  EXPECT_TRUE(refused(square("b", 0.1, kind("affine") + ", translate: [0.2, 0.1]"), {"wholly inside"}));
  EXPECT_TRUE(refused(square("b", 1, kind("soft") + ", translate: [2, 0, 1]"), {"2-vector"}));
  EXPECT_TRUE(
      refused(square("b", 1, kind("soft") + ", rotate: {axis: [1, 0, 0], degrees: 9}"), {"only about z"}));
  EXPECT_TRUE(refused("  b: {mesh: {file: ../assets/nut.obj}, parameterization: static}\n", {"xy plane"}));
  EXPECT_TRUE(
      refused("  b: {mesh: {line: {length: 1}}, parameterization: soft}\n", {"needs a mesh of triangles"}));
  EXPECT_NO_THROW(build(first + square("box", 3, "parameterization: static, elements: edges")));
}

}  // namespace yasps

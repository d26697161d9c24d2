#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(Friction, OnDevice);

TEST_P(Friction, ABlockOnASlopeSticksOrSlidesAsCoulombSays) {
  const std::string tilt = "rotate: {axis: [0, 0, 1], degrees: -atan(0.5) * 180 / pi}";
  const Vec3 downhill = normalized({2, -1, 0});
  for (const std::string slope : {"{plane: {}}", "{grid: {size: [4, 2], cells: [7, 3]}}"}) {
    for (const std::string& name : moving_kinds()) {
      const std::string yaml =
          text("bodies:\n  slope: {mesh: ", slope, ", parameterization: static, ", tilt,
               "}\n  block: {mesh: {box: {size: [0.2, 0.05, 0.2], cells: [3, 1, 3]}}, ", kind(name, 1e7),
               ", translate: [0, 0.026, 0], instances: [{", tilt, "}]}");
      const auto speed = [&](const Frame& frame) { return dot(body(frame, "block.0").velocity, downhill); };
      const auto stuck = simulate(yaml, 100, {"contact.friction=0.55"});
      EXPECT_LT(std::fabs(speed(stuck.back())), 1e-3) << name << " on " << slope;
      const auto sliding = simulate(yaml, 100, {"contact.friction=0.45"});
      EXPECT_NEAR((speed(sliding[100]) - speed(sliding[30])) / 0.7, 0.439, 0.05 * 0.439)
          << name << " on " << slope;
    }
  }
}

TEST_P(Friction, ABlockThatStartsWithinTheContactDistanceIsNotThrownAtAShortStep) {
  const auto frames = simulate(
      text("time: {dt: 0.001, substeps: 100}\ngravity: [9.81 / sqrt(5), -2 * 9.81 / sqrt(5), 0]\ncontact: "
           "{friction: 0.45}\nbodies:\n",
           kFloor, cube("a", 0.2, kind("affine") + ", scale: [1, 0.5, 1], translate: [0, 0.0505, 0]")),
      10);
  EXPECT_NEAR(body(frames.back(), "a").velocity.x, 0.439, 0.05);
}

TEST_P(Friction, LaggingAgainGivesTheFirstStepItsFriction) {
  const std::string yaml =
      text("bodies:\n", kFloor,
           cube("a", 0.2,
                kind("affine") + ", scale: [3, 0.2, 3], translate: [0, 0.021, 0], velocity: [2, -1, 0]"));
  const auto landing = [&](const std::vector<std::string>& settings) {
    return body(simulate(yaml, 1, settings).back(), "a").velocity;
  };
  EXPECT_NEAR(landing({kEuler, "contact.distance=0.001", "contact.friction_iterations=1"}).x, 2, 1e-3);
  for (const Vec3 velocity :
       {landing({}), landing({kEuler}), landing({kEuler, "contact.friction_iterations=20"})})
    EXPECT_NEAR(2 - velocity.x, 0.3 * (velocity.y + 1 + 0.01 * kG), 0.01);
}

// Whatever its normal force does, the slide of a body loses μ times the impulse of that force.
TEST_P(Friction, AJellyThatWobblesAsItSlidesLosesWhatCoulombSays) {
  const auto frames = simulate(
      text("contact: {friction: 0.4}\nbodies:\n", kFloor,
           cube("a", 0.08,
                kind("soft", 3e4) + ", scale: [2, 1, 1], translate: [0, 0.045, 0], velocity: [3, 0, 0]")),
      20);
  const Vec3 velocity = body(frames.back(), "a").velocity;
  EXPECT_NEAR((3 - velocity.x) / (velocity.y + 0.2 * kG), 0.4, 0.003);
}

TEST_P(Friction, LeaningCardsStandOnlyWithIt) {
  const auto card = [](const std::string& name, int side) {
    return text("  ", name,
                ": {mesh: {box: {size: [0.004, 0.2, 0.1]}}, parameterization: affine, rotate: {axis: [0, 0, "
                "1], degrees: ",
                20 * side, "}, translate: [", side,
                " * (0.1 * sin(pi / 9) + 0.002 * cos(pi / 9) + 0.0004), 0.1 * cos(pi / 9) + 0.002 * sin(pi / "
                "9) + 0.0008, 0]}\n");
  };
  const std::string yaml = text("bodies:\n", kFloor, card("left", -1), card("right", 1));
  EXPECT_GT(body(simulate(yaml, 500, {"contact.friction=0.5"}).back(), "left").center_of_mass.y, 0.093);
  EXPECT_LT(body(simulate(yaml, 100, {"contact.friction=0"}).back(), "left").center_of_mass.y, 0.02);
}

TEST_P(Friction, AConveyorCarriesABox) {
  for (const std::string belt : {"{plane: {}}", "{grid: {size: [4, 1]}}"}) {
    const auto frames = simulate(text("contact: {friction: 0.5}\nbodies:\n  belt: {mesh: ", belt,
                                      ", parameterization: static, motion: 'X + [0.5 * t, 0, 0]'}\n",
                                      cube("box", 0.2, kind("affine") + ", translate: [0, 0.1008, 0]")),
                                 50);
    EXPECT_TRUE(near(body(frames.back(), "box").velocity, {0.5, 0, 0}, 1e-3));
    EXPECT_TRUE(near(body(frames.back(), "belt").velocity, {0.5, 0, 0}, 1e-12));
  }
}

TEST_P(Friction, APinchGivesEachPadHalfTheWeight) {
  const auto pad = [](const std::string& name, int side) {
    return text("  ", name,
                ": {mesh: {box: {size: [0.02, 0.4, 0.4]}}, parameterization: static, translate: [",
                side * 0.0605, ", 0, 0], motion: 'X - [", side, " * min(0.1 * t, 0.003), 0, 0]'}\n");
  };
  const auto frames =
      simulate("contact: {friction: 0.8, report: [pairs, vertices]}\nbodies:\n" +
                   cube("held", 0.1, kind("soft") + ", mass: 1", 4) + pad("left", -1) + pad("right", 1),
               50);
  const Frame& last = frames.back();
  Vec3 on_vertices;
  for (const auto& [vertex, force] : last.bodies[0].on_vertices) on_vertices += force.normal + force.friction;
  EXPECT_TRUE(near(on_vertices, last.bodies[0].contact_force, 1e-9));
  for (const int pad_index : {1, 2}) {
    const ContactWrench& wrench = last.bodies[0].from_bodies.at(pad_index);
    const double side = pad_index == 1 ? -1 : 1;
    EXPECT_NEAR(last.bodies[pad_index].contact_force.y, -kG / 2, 0.02 * kG / 2);
    EXPECT_NEAR(wrench.friction.force.y + wrench.normal.force.y, kG / 2, 0.02 * kG / 2);
    EXPECT_LT(std::fabs(wrench.normal.force.y), 0.005 * std::fabs(wrench.normal.force.x));
    EXPECT_LT(side * wrench.normal.force.x, -100);
    EXPECT_NEAR(wrench.friction.torque.z, side * 0.047 * wrench.friction.force.y, 0.01);
  }
}

}  // namespace yasps

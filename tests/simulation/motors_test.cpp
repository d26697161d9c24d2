// Motors, armature, springs and mimics, against closed forms and a fine integration of one coordinate.

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class Motorized : public OnDevice {
 protected:
  // Two wheels of 2 kg and 0.05 kg m², with a hinge `a` and a joint `b`.
  static std::string wheels(const std::string& a, const std::string& b = "type: hinge") {
    return "angles: radians\ngravity: [0, 0, 0]\ncontact: {enabled: false}\nbodies:\n"
           "  wheel: {mass: 2, inertia: [0.03, 0.03, 0.05], parameterization: rigid, instances: [{}, "
           "{translate: [1, 0, 0]}]}\n"
           "joints:\n  a: {type: hinge, between: wheel.0, axis: [0, 0, 1], " +
           a +
           "}\n"
           "  b: {between: wheel.1, axis: [0, 0, 1], " +
           b + "}\n";
  }

  static double coordinate(const Frame& frame, int joint = 0) {
    return frame.joints[joint].coordinate.value();
  }

  // From rest at zero, for an acceleration in the time, the coordinate and its rate.
  static double integrate(double time, const std::function<double(double, double, double)>& acceleration) {
    constexpr int kSteps = 100'000;
    const double step = time / kSteps;
    double q = 0;
    double rate = 0;
    for (int k = 0; k < kSteps; ++k) q += step * (rate += step * acceleration(k * step, q, rate));
    return q;
  }
};

YASPS_ON_EVERY_BACKEND(Motors, Motorized);

TEST_P(Motors, AForceMovesTheBodyAndTheArmature) {
  for (const double armature : {1e-3, 0.2, 50.0}) {
    const double torque = 3 * (0.05 + armature);
    const Frame last = simulate(wheels(text("armature: ", armature, ", motor: {force: ", torque, "}"),
                                       "type: slider, armature: 3, motor: {force: -10, max_force: 4}"),
                                50)
                           .back();
    EXPECT_NEAR(coordinate(last), 3 * 0.25 / 2, 2e-4) << armature;
    EXPECT_NEAR(last.joints[0].motor_force.value(), torque, 1e-9 * torque);
    EXPECT_NEAR(coordinate(last, 1), -4.0 / 5 * 0.25 / 2, 1e-4);
    EXPECT_NEAR(last.joints[1].motor_force.value(), -4, 1e-9);
    const double work = torque * coordinate(last) - 4 * coordinate(last, 1);
    EXPECT_NEAR(last.energies.at("kinetic"), work, 2e-3 * work);
  }
}

TEST_P(Motors, AnArmatureStartsAtItsJointsSpeed) {
  const auto simulation =
      build(wheels("armature: 5, motor: {force: 0}"), {"bodies.wheel.angular_velocity=[0, 0, 2]"});
  EXPECT_NEAR(coordinate(simulate(*simulation, 20).back()), 0.4, 1e-3);
  simulation->write({ArrayName::Of::body, "wheel.0", "angular_velocity"}, std::vector{0.0, 0.0, -1.0});
  EXPECT_NEAR(coordinate(simulate(*simulation, 20).back()), 0.2, 1e-3);
}

// The wheel would need far more than its bound to follow the step, so the sum of both gains is what
// saturates.
TEST_P(Motors, OneBoundHoldsForStiffnessAndDamping) {
  for (int trial = 0; trial < 6; ++trial) {
    const double stiffness = std::pow(10, uniform(0.5, 3.5));
    const double damping = stiffness * uniform(0.05, 0.2);
    const double bound = trial == 0 ? 1e9 : uniform(0.3, 2);
    const double feed = uniform(-0.2, 0.2);
    const auto frames = simulate(
        wheels(text("motor: {position: 1 + t, velocity: 1, force: ", feed, ", stiffness: ", stiffness,
                    ", damping: ", damping, ", max_force: ", bound, "}")),
        80);
    for (const int frame : {20, 50, 80}) {
      const double expected = integrate(frames[frame].time, [&](double t, double q, double rate) {
        return std::clamp(feed + stiffness * (1 + t - q) + damping * (1 - rate), -bound, bound) / 0.05;
      });
      EXPECT_NEAR(coordinate(frames[frame]), expected, 0.02) << stiffness << " " << damping << " " << bound;
    }
    for (const Frame& frame : frames) ASSERT_LE(std::fabs(frame.joints[0].motor_force.value()), bound * 1.02);
  }
}

TEST_P(Motors, DampingAloneMakesAServoOfSpeed) {
  const Frame last = simulate(wheels("motor: {velocity: 90, damping: 0.25}"), 40, {"angles=degrees"}).back();
  EXPECT_NEAR(last.joints[0].velocity, 90 * (1 - std::exp(-0.25 / 0.05 * 0.4)), 0.1);
}

TEST_P(Motors, ASpringSwingsFromWhereItsJointStarts) {
  const std::string scene =
      wheels("start: 7, limits: [6, 8], spring: {stiffness: 5, rest: 6.6}, armature: 0.15");
  for (const Frame& frame : simulate(scene, 100))
    ASSERT_NEAR(coordinate(frame), 6.6 + 0.4 * std::cos(5 * frame.time), 2e-3);
  EXPECT_NEAR(coordinate(simulate(scene, 1, {"time.integrator=static"}).back()), 6.6, 1e-5);
}

// A rack of 2 kg on a pinion of radius r adds 2 r² to its inertia.
TEST_P(Motors, AMimicPassesForcesBack) {
  const std::string scene = wheels("motor: {force: 0.3}", "type: slider, mimic: {joint: a, ratio: 0.2}");
  const double turn = 0.3 / (0.05 + 2 * 0.04) * 0.25 / 2;
  for (const Frame& frame : simulate(scene, 50))
    ASSERT_NEAR(coordinate(frame, 1), 0.2 * coordinate(frame), 1e-6);
  const Frame last = simulate(scene, 50, {"angles=degrees", "joints.b.mimic.ratio=0.2 * pi / 180"}).back();
  EXPECT_NEAR(coordinate(last), turn * 180 / kPi, 0.02);
  EXPECT_NEAR(body(last, "wheel.1").center_of_mass.z, 0.2 * turn, 1e-4);
}

TEST_P(Motors, AMimicFollowsAnOffsetAndASetState) {
  const auto simulation =
      build("worlds: 2\nparameters: {gear: world - 3}\n" +
            wheels("motor: {velocity: 0}", "type: hinge, mimic: {joint: a, ratio: gear, offset: 0.5}"));
  const auto coordinates = [&](const char* joint) {
    return simulation->read({ArrayName::Of::joint, joint, "coordinate"});
  };
  simulation->advance();
  EXPECT_TRUE(near(coordinates("b"), std::vector{0.5, 0.5}, 1e-5));
  simulation->write({ArrayName::Of::joint, "a", "coordinate"}, std::vector{2.0, -1.0});
  EXPECT_TRUE(near(coordinates("b"), std::vector{-5.5, 2.5}, 1e-9));
  for (int k = 0; k < 3; ++k) simulation->advance();
  EXPECT_TRUE(near(coordinates("b"), std::vector{-5.5, 2.5}, 1e-4));
}

TEST_P(Motors, WhatMakesNoSenseIsRefused) {
  const std::vector<std::array<std::string, 3>> cases{
      {"motor: {max_force: 1}", "type: hinge", "needs a `position`, a `velocity` or a `force`"},
      {"motor: {position: 1, damping: 1}", "type: hinge", "needs a `stiffness`"},
      {"motor: {velocity: 1, force: 1}", "type: hinge", "needs a `damping`"},
      {"motor: {velocity: 1, stiffness: 1}", "type: hinge", "for a `velocity`, give `damping`"},
      {"motor: {force: 1 / 0}", "type: hinge", "force is not finite"},
      {"armature: -1", "type: hinge", "joints.a.armature"},
      {"start: 2, limits: [0, 1]", "type: hinge", "must include 2"},
      {"mimic: {joint: c}", "type: hinge", "no joint with a coordinate that is named 'c'"},
      {"mimic: {joint: b}", "type: ball", "no joint with a coordinate that is named 'b'"},
      {"mimic: {joint: b}", "type: hinge, mimic: {joint: a}", "would mimic itself"},
      {"damping: 0", "type: ball, armature: 1", "no coordinate for `armature`"}};
  for (const auto& one : cases)
    EXPECT_TRUE(fails_with<InputError>([&] { build(wheels(one[0], one[1])); }, {one[2]}));
  EXPECT_TRUE(fails_with<SolverError>(
      [&] {
        simulate(wheels("motor: {position: t}", "type: hinge, mimic: {joint: a}, limits: [-1, 0.02]"), 5);
      },
      {"joint"}));
}

}  // namespace yasps

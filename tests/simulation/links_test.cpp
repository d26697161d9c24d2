// Joints and attachments against statics and the pendulum.

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {
namespace {

class Linked : public OnDevice {
 protected:
  // Of 4 kg, from the origin to x = 0.4.
  static std::string arm(const std::string& kind, const std::string& keys = "") {
    return "bodies:\n  arm: {mesh: {box: {size: [0.4, 0.1, 0.1]}}, translate: [0.2, 0, 0], "
           "parameterization: " +
           kind + keys + "}\n";
  }

  static std::string hinge(const std::string& keys) {
    return "joints: {pivot: {type: hinge, between: arm, point: [0, 0, 0], axis: [0, 0, 1], " + keys + "}}\n";
  }

  static double coordinate(const Frame& frame) { return frame.joints[0].coordinate.value(); }

  const std::vector<std::string> kinds{"affine", "rigid"};
  const std::string weightless = "gravity: [0, 0, 0]\n";
  const double inertia = 4 * (0.17 / 12 + 0.04);
};

YASPS_ON_EVERY_BACKEND(Links, Linked);

TEST_P(Links, AQuarterTurnAboutZTakesXToY) {
  for (const std::string& kind : kinds) {
    const Frame last = simulate(arm(kind) + hinge("motor: {position: 'min(300 * t, 90)'}"), 40).back();
    EXPECT_TRUE(near(body(last, "arm").center_of_mass, {0, 0.2, 0}, 1e-4)) << kind;
    EXPECT_NEAR(coordinate(last), 90, 1e-3);
  }
  const Frame last = simulate(R"(
dimension: 2
bodies: {arm: {mesh: {grid: {size: [0.4, 0.1]}}, translate: [0.2, 0], parameterization: rigid}}
joints: {pivot: {type: hinge, between: [arm, world], point: [0, 0], motor: {position: 'min(300 * t, 90)'}}})",
                              40)
                         .back();
  EXPECT_TRUE(near(body(last, "arm").center_of_mass, {0, 0.2, 0}, 1e-5));
  EXPECT_TRUE(near(last.joints[0].reaction.force, {0, 40 * kG, 0}, 0.1));
}

TEST_P(Links, AMotorMakesThreeTurns) {
  for (const std::string& kind : kinds) {
    for (const char* motor : {"motor: {velocity: 1080}", "motor: {position: 1080 * t}"}) {
      const auto frames = simulate(arm(kind) + hinge(motor), 100);
      for (const Frame& frame : frames)
        ASSERT_NEAR(coordinate(frame), 1080 * frame.time, 1e-3) << kind << motor;
      EXPECT_NEAR(frames.back().joints[0].velocity, 1080, 0.1);
      EXPECT_TRUE(near(body(frames.back(), "arm").center_of_mass, {0.2, 0, 0}, 1e-4));
    }
  }
}

TEST_P(Links, LimitsBeyondHalfATurnHold) {
  for (const std::string& kind : kinds) {
    const auto frames = simulate(
        weightless + arm(kind) +
            hinge("limits: [-200, 45], motor: {velocity: 'select(t < 0.7, -2000, 2000)', max_force: 10}"),
        150);
    for (const Frame& frame : frames)
      ASSERT_TRUE(coordinate(frame) >= -200 && coordinate(frame) <= 45) << coordinate(frame);
    EXPECT_NEAR(coordinate(frames[69]), -200, 1e-3) << kind;
    EXPECT_NEAR(coordinate(frames[150]), 45, 1e-3) << kind;
  }
}

TEST_P(Links, AMotorGivesNoMoreThanItsForce) {
  for (const std::string& kind : kinds) {
    const Frame last =
        simulate(weightless + arm(kind) + hinge("motor: {velocity: 1000, max_force: 0.5}"), 30).back();
    EXPECT_NEAR(last.joints[0].velocity * kPi / 180, 0.5 / inertia * 0.3, 0.005) << kind;
    EXPECT_NEAR(last.joints[0].motor_force.value(), 0.5, 1e-9);
  }
}

TEST_P(Links, ReactionsCarryTheWeightAndItsMoment) {
  for (const std::string& kind : kinds) {
    for (const char* joint :
         {"type: fixed", "type: hinge, axis: [0, 1, 0]", "type: slider, axis: [1, 0, 1]",
          "type: hinge, axis: [0, 0, 1], motor: {position: 0}",
          "type: hinge, axis: [0, 0, 1], limits: [0, null]", "type: hinge, axis: [0, 0, 1], friction: 9"}) {
      for (const char* time : {"time.dt=0.01", "time.dt=0.002", "time.integrator=static"}) {
        const JointState state =
            simulate(arm(kind) + text("joints: {j: {between: arm, point: [0, 0, 0], ", joint, "}}"), 30,
                     {time})
                .back()
                .joints[0];
        EXPECT_TRUE(near(state.reaction.force, {0, 4 * kG, 0}, 0.02)) << kind << joint << time;
        EXPECT_TRUE(near(state.reaction.torque, {0, 0, 0.8 * kG}, 0.01)) << kind << joint << time;
        EXPECT_LT(state.residual, 2e-7);
      }
    }
  }
}

TEST_P(Links, APendulumHasItsPeriodOnAHingeABallOrAStrut) {
  const auto period = [&](const std::string& scene) {
    std::vector<double> crossings;
    const auto frames =
        simulate("time: {dt: 0.005, integrator: bdf2}\ngravity: [9.81, -0.3, 0]\n" + scene, 280);
    const auto offset = [&](int k) {
      return body(frames[k], "arm").center_of_mass.y + 0.3 / 9.81 * body(frames[k], "arm").center_of_mass.x;
    };
    for (int k = 1; k < count_of(frames); ++k) {
      if (offset(k) * offset(k - 1) < 0)
        crossings.push_back(0.005 * (k - offset(k) / (offset(k) - offset(k - 1))));
    }
    return crossings.at(2) - crossings.at(0);
  };
  const double g = std::hypot(9.81, 0.3);
  const double expected = 2 * kPi * std::sqrt(inertia / (4 * g * 0.2));
  EXPECT_NEAR(period(arm("affine") + hinge("damping: 0")), expected, 2e-3);
  EXPECT_NEAR(period(arm("rigid") + "joints: {j: {type: ball, between: arm, point: [0, 0, 0]}}"), expected,
              2e-3);
  EXPECT_NEAR(period(R"(
bodies:
  hook: {mesh: {vertices: [[0, 0, 0]]}, parameterization: static}
  arm: {mesh: {vertices: [[0.2, 0, 0]]}, parameterization: soft, elements: points, thickness: 0.01}
attachments: {strut: {type: spring, between: [arm, hook], vertices: [[0, 0]]}})"),
              2 * kPi * std::sqrt(0.2 / g), 2e-3);
}

TEST_P(Links, ASliderRunsDownItsRailAtItsOwnPace) {
  const std::string rail = arm("affine") + "joints: {rail: {type: slider, between: arm, axis: [3, -4, 0]}}";
  EXPECT_NEAR(coordinate(simulate(rail, 20).back()), 0.8 * kG * 0.2 * 0.2 / 2, 1e-4);
  EXPECT_NEAR(coordinate(simulate(rail, 20, {"joints.rail.friction=4 * 9.81 * 0.3"}).back()),
              0.5 * kG * 0.2 * 0.2 / 2, 1e-4);
  EXPECT_NEAR(simulate(rail, 30, {"joints.rail.damping=400"}).back().joints[0].velocity, 0.8 * kG / 100,
              1e-4);
  EXPECT_NEAR(
      coordinate(
          simulate(rail, 1, {"joints.rail.motor={position: 0.1, stiffness: 1000}", "time.integrator=static"})
              .back()),
      0.1 + 3.2 * kG / 1000, 1e-4);
}

TEST_P(Links, AChainOfUnequalLinksKeepsItsJointsAndItsMomentum) {
  std::string scene = weightless + R"(
bodies:
  heavy: {mesh: {box: {size: [0.2, 0.2, 0.2]}}, parameterization: rigid, density: 1.0e5, velocity: [0, 1, 0], angular_velocity: [100, 0, 200]}
  link: {mesh: {box: {size: [0.12, 0.02, 0.02]}}, parameterization: affine, translate: [0.15, 0, 0],
         instances: {grid: {count: [4, 1, 1], spacing: [0.1, 0, 0]}}}
joints:
  j0: {type: ball, between: [heavy, link.0], point: [0.1, 0, 0]}
)";
  for (int k = 1; k < 4; ++k)
    scene += text("  j", k, ": {type: hinge, between: [link.", k - 1, ", link.", k, "], point: [",
                  0.1 * k + 0.1, ", 0, 0], axis: [0, 0, 1]}\n");
  crossings_allowed = true;  // the links overlap at their joints
  const auto frames = simulate(scene, 40);
  Vec3 momentum;
  for (const BodyState& state : frames.back().bodies) momentum += state.mass * state.velocity;
  EXPECT_TRUE(near(momentum, {0, 800, 0}, 0.05));
  for (const Frame& frame : frames) {
    for (const JointState& joint : frame.joints) ASSERT_LT(joint.residual, 2e-7);
  }
}

TEST_P(Links, JointedBodiesCollideIfAskedOrIfOneIsSceneryThatIsApart) {
  const std::string scene =
      "bodies:\n" + cube("base", 0.2, "parameterization: static", 1) +
      cube("block", 0.1, "parameterization: rigid, translate: [0, 0.2, 0]", 1) +
      "joints: {rail: {type: slider, between: [base, block], axis: [0, 1, 0], limits: [-0.1, 0]}}";
  EXPECT_NEAR(coordinate(simulate(scene, 40, {"joints.rail.collide=true"}).back()), -0.05, 1e-3);
  EXPECT_NEAR(
      coordinate(simulate(scene, 40, {"contact.pairs=[{between: [base, block], enabled: true}]"}).back()),
      -0.05, 1e-3);
  EXPECT_NEAR(coordinate(simulate(scene, 40).back()), -0.05, 1e-3);
  EXPECT_TRUE(build(scene)->pairs_left_out().empty());
  crossings_allowed = true;
  EXPECT_NEAR(coordinate(simulate(scene, 40, {"joints.rail.collide=false"}).back()), -0.1, 1e-6);
  // It starts within the contact distance, crossing, and wholly inside.
  for (const double height : {0.1501, 0.12, 0.0}) {
    const auto simulation = build(scene, {text("bodies.block.translate=[0, ", height, ", 0]")});
    EXPECT_NEAR(coordinate(simulate(*simulation, 40).back()), -0.1, 1e-6) << height;
    EXPECT_EQ(simulation->pairs_left_out(), std::vector<std::string>{"'base' and 'block' (joint 'rail')"});
  }
}

TEST_P(Links, AScriptedBodyCarriesAJointUntilItLetsGo) {
  const auto frames = simulate(
      arm("rigid") +
          cube("hand", 0.05,
               "parameterization: static, translate: [-0.1, 0, 0], motion: 'rotation([0, 1, 0], pi * t) * X'",
               1) +
          "joints: {grip: {type: fixed, between: [hand, arm], until: 0.5}}",
      60);
  EXPECT_TRUE(near(body(frames[50], "arm").center_of_mass, {0, 0, -0.2}, 1e-5));
  EXPECT_NEAR(body(frames[60], "arm").velocity.y, -0.1 * kG, 1e-3);
}

// The soft block, with no Poisson effect, lengthens by (weight below + half its own) L / (young area).
TEST_P(Links, ASandwichSettlesToOneLengthAtAnyStep) {
  const std::string scene =
      "bodies:\n" + cube("top", 0.1, "parameterization: affine, fixed: true, translate: [0, 0.1005, 0]", 1) +
      cube("jelly", 0.1,
           "parameterization: soft, energies: {linear: {young: 1.0e5, poisson: 0}, drag: {rate: 50}}", 4) +
      cube("bottom", 0.1, "parameterization: affine, translate: [0, -0.1005, 0]", 1) + R"(
attachments:
  upper: {between: [jelly, top], within: 0.001, collide: false}
  lower: {between: [jelly, bottom], select: 'X[1] < -0.049', collide: false})";
  for (const int substeps : {1, 4}) {
    const Frame last =
        simulate(scene, 60, {text("time={dt: ", 0.01 / substeps, ", substeps: ", substeps, "}"), kEuler})
            .back();
    EXPECT_NEAR(-0.1005 - body(last, "bottom").center_of_mass.y, 1.5 * kG * 0.1 / (1e5 * 0.01), 1e-5);
    EXPECT_TRUE(near(last.attachments.at("upper").force, {0, 2 * kG, 0}, 0.05));
    EXPECT_TRUE(near(last.attachments.at("lower").force, {0, -kG, 0}, 0.05));
  }
}

TEST_P(Links, ABondTurnsWithEveryKindOfBody) {
  for (const std::string& body_kind : moving_kinds()) {
    for (const double height : {0.07, 0.01}) {
      const auto frames = simulate(
          text(weightless, "contact: {enabled: false}\nbodies:\n",
               cube("a", 0.1,
                    kind(body_kind) +
                        ", pins: {all: {select: true, motion: 'rotation([0, 0, 1], 5 * pi * t) * X'}}"),
               "  bead: {mesh: {vertices: [[0.01, ", height,
               ", 0.02]]}, parameterization: soft, elements: points, thickness: 0.001}\n",
               "attachments: {glue: {between: [bead, a], select: true}}"),
          10);
      EXPECT_TRUE(near(body(frames[10], "bead").center_of_mass, {-height, 0.01, 0.02}, 1e-6)) << body_kind;
    }
  }
}

TEST_P(Links, StitchesCloseASeamAsFarAsContactAllows) {
  const auto frames = simulate(weightless + R"(
bodies:
  panel:
    mesh: {grid: {size: [0.2, 0.2], cells: [4, 4]}}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    instances: [{translate: [-0.15, 0, 0]}, {translate: [0.15, 0, 0]}]
    energies: {membrane: {young: 1.0e6}, bending: {young: 1.0e6}, drag: {rate: 200}}
attachments:
  seam: {type: stitch, between: [panel, panel], select: '-0.06 < X[0] < 0', onto: '0 < X[0] < 0.06', duration: 0.2})",
                               30);
  const auto gap = [&](int k) {
    return norm(frames[k].bodies[1].center_of_mass - frames[k].bodies[0].center_of_mass) - 0.2;
  };
  EXPECT_NEAR(gap(10), 0.051, 0.005);
  EXPECT_NEAR(gap(30), 0.002, 0.001);
}

TEST_P(Links, TheirDerivativesAreRight) {
  const auto simulation =
      build(arm("affine") + cube("b", 0.1, "parameterization: rigid, translate: [1, 0, 0]") +
            cube("c", 0.1, kind("soft") + ", translate: [2, 0, 0]") + R"(
joints:
  a: {type: hinge, between: [arm, b], axis: [1, 2, 3], motor: {position: 10, stiffness: 1.0e5}, stiffness: 1.0e3}
  b: {type: slider, between: [arm, b], axis: [1, 2, 3], damping: 10, stiffness: 1.0e3}
attachments:
  a: {between: [b, c], select: [0, 1], stiffness: 10}
  b: {type: stitch, between: [c, arm], select: [0, 1], stiffness: 10}
  c: {type: spring, between: [c, b], vertices: [[0, 1]], stiffness: 10})");
  simulation->advance();
  int checked = 0;
  for (const DerivativeReport& report : simulation->check_derivatives()) {
    EXPECT_TRUE(report.passes()) << report.over << ": " << report.gradient_error << ", "
                                 << report.hessian_error;
    checked += report.energy == "joints" || report.energy == "attachments" ? 1 : 0;
  }
  EXPECT_EQ(checked, 5);
}

TEST_P(Links, MistakesAreNamed) {
  const std::string bodies =
      arm("rigid") + cube("jelly", 0.1, kind("soft") + ", translate: [0, 1, 0]") +
      cube("row", 0.1,
           "parameterization: affine, instances: [{translate: [0, 2, 0]}, {translate: [0, 3, 0]}]");
  const std::map<std::string, std::string> cases{
      {"joints: {j: {type: hing, between: arm}}", "did you mean 'hinge'"},
      {"joints: {j: {type: hinge, between: arm}}", "`axis` is missing"},
      {"joints: {j: {type: ball, between: [arm, jelly]}}", "`attachments`"},
      {"joints: {j: {type: ball, between: [arm, row]}}", "as in 'row.0'"},
      {"joints: {j: {type: ball, between: [arm, arm]}}", "two different sides"},
      {"joints: {j: {type: ball, between: arn}}", "did you mean 'arm'"},
      {"joints: {j: {type: ball, between: arm, limits: [0, 1]}}", "no coordinate"},
      {hinge("limits: [10, 20]"), "must include 0"},
      {"attachments: {a: {between: [jelly, arm]}}", "needs `vertices`"},
      {"attachments: {a: {between: [jelly, arm], within: 0.1}}", "is 0.9 m from 'arm'"},
      {"attachments: {a: {between: [jelly, row], vertices: [[0, 54]]}}", "'row' has 54"}};
  for (const auto& mistake : cases)
    EXPECT_TRUE(
        fails_with<InputError>([&] { build(bodies + mistake.first); }, {"scene.yaml:5:", mistake.second}));
  EXPECT_TRUE(fails_with<SolverError>(
      [&] {
        simulate(arm("rigid") + cube("post", 0.1, "parameterization: static, translate: [0.3, 0.12, 0]") +
                     hinge("motor: {velocity: 100}"),
                 20);
      },
      {"'post'"}));
}

}  // namespace
}  // namespace yasps

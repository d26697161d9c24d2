// What the automatic integrator gets right with nothing set: spin, swings, rolling and bounces.

#include <algorithm>

#include "engine/simulation/time/pace.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {
namespace {

constexpr const char* kWeightless = "gravity: [0, 0, 0]\n";

std::string slab(const std::string& name, Vec3 size, const std::string& keys) {
  return text("  ", name, ": {mesh: {box: {size: [", size.x, ", ", size.y, ", ", size.z,
              "], cells: [2, 2, 1]}}, ", keys, "}\n");
}

std::string ball(const std::string& name, double radius, int subdivisions, const std::string& keys) {
  return text("  ", name, ": {mesh: {sphere: {radius: ", radius, ", subdivisions: ", subdivisions, "}}, ",
              keys, "}\n");
}

double total_energy(const Frame& frame) {
  double sum = 0;
  for (const auto& entry : frame.energies) sum += entry.second;
  return sum;
}

// The highest that the last body's centre rises after its first landing, over its drop to there.
double rebound(const std::vector<Frame>& frames, double rest_height) {
  const auto height = [&](const Frame& frame) { return frame.bodies.back().center_of_mass.y - rest_height; };
  std::size_t landing = 1;
  while (landing + 1 < frames.size() && height(frames[landing + 1]) < height(frames[landing])) ++landing;
  double highest = 0;
  for (std::size_t k = landing; k < frames.size(); ++k) highest = std::max(highest, height(frames[k]));
  return highest / height(frames[0]);
}

}  // namespace

class OnMotion : public OnDevice {
 protected:
  // How much smaller the error of `value` is at half the step. No step is divided but the first, and the
  // reference is a run at a far shorter one.
  double error_ratio(const std::string& yaml, double duration, int steps,
                     const std::function<double(const Frame&)>& value) {
    const auto with = [&](int count) {
      return value(simulate(yaml, 1,
                            {text("time={dt: ", exact_decimal(duration / count), ", substeps: ", count,
                                  ", tolerance: 1}"),
                             "solver.newton.tolerance=1e-7"})
                       .back());
    };
    const double exact = with(8 * steps);
    return (with(steps) - exact) / (with(2 * steps) - exact);
  }
};

YASPS_ON_EVERY_BACKEND(Motions, OnMotion);

// Each turn is under half a turn, so the angles add up.
TEST_P(Motions, AFreeBodyKeepsItsSpin) {
  for (const auto& [name, size, degrees] : {std::tuple{"rigid", 0.2, 3600.0},
                                            {"rigid", 0.001, 15000.0},
                                            {"affine", 5.0, 200.0},
                                            {"soft", 0.1, 720.0}}) {
    const auto frames =
        simulate(text(kWeightless, "bodies:\n",
                      slab("a", size * Vec3{1, 1, 0.3},
                           text(kind(name, 1e7), ", angular_velocity: [0, 0, ", degrees, "]"))),
                 40);
    double turn = 0;
    for (int k = 30; k < 40; ++k) {
      const Vec3 before = frames[k].positions[0];
      const Vec3 after = frames[k + 1].positions[0];
      turn += std::atan2(cross(before, after).z, before.x * after.x + before.y * after.y);
    }
    EXPECT_NEAR(turn * 180 / kPi / (0.1 * degrees), 1, 2e-3) << name << size;
  }
}

TEST_P(Motions, ATumblingBoxKeepsItsEnergyAndAngularMomentum) {
  const Vec3 size{0.1, 0.2, 0.3};
  const auto simulation = build(text(
      kWeightless, "bodies:\n", slab("a", size, "parameterization: rigid, angular_velocity: [60, 900, 60]")));
  const std::vector<int> slots = simulation->surfaces()[0].slots;
  const auto momentum = [&] {
    // The corners of a box have three times its inertia.
    const Frame frame = simulation->frame(true);
    const std::vector<double>& v = std::ranges::find(frame.fields, "velocity", &Field::name)->values;
    Vec3 sum;
    for (std::size_t k = 0; k < slots.size(); ++k) {
      const Vec3 x = frame.positions[slots[k]];
      if (norm(x) > 0.499 * norm(size)) sum += cross(x, Vec3{v[3 * k], v[3 * k + 1], v[3 * k + 2]});
    }
    return sum;
  };
  const Vec3 before = momentum();
  const auto frames = simulate(*simulation, 150);
  EXPECT_NEAR(total_energy(frames.back()) / total_energy(frames[0]), 1, 0.01);
  EXPECT_TRUE(near(momentum(), before, 0.01 * norm(before)));
}

TEST_P(Motions, ABalancedFlywheelNeedsNoTorqueAtAnySpeed) {
  for (const double degrees : {1800.0, 60000.0}) {
    const Frame last =
        simulate(text("bodies:\n", slab("a", {0.2, 0.2, 0.02}, "parameterization: rigid"),
                      "joints: {axle: {type: hinge, between: a, axis: [0, 0, 1], motor: {velocity: ", degrees,
                      "}}}"),
                 6)
            .back();
    const double rate = degrees * kPi / 180;
    EXPECT_NEAR(last.joints[0].coordinate.value(), 0.06 * degrees, 1e-3);
    // It would take this long to stop by itself.
    EXPECT_GT(0.8 * 0.08 / 12 * rate / std::fabs(last.joints[0].motor_force.value()), 100) << degrees;
  }
  EXPECT_TRUE(warnings.empty());
}

TEST_P(Motions, APendulumSwingsBackToWhereItBegan) {
  for (const double length : {0.005, 0.5, 50.0}) {
    const int frames = static_cast<int>(std::sqrt(length) * 400);
    const auto swing =
        simulate(text("time: {substeps: ", length > 1 ? 10 : 1, "}\nbodies:\n",
                      slab("a", length * Vec3{1, 0.04, 0.04},
                           text("parameterization: rigid, translate: [", length / 2, ", 0, 0]")),
                      "joints: {j: {type: hinge, between: a, point: [0, 0, 0], axis: [0, 0, 1]}}"),
                 length > 1 ? frames / 10 : frames);
    const double depth = swing[0].bodies[0].mass * kG * length / 2;
    for (const Frame& frame : swing) EXPECT_LT(total_energy(frame), 0.005 * depth) << length;
    EXPECT_GT(total_energy(swing.back()), -0.06 * depth) << length;
  }
}

TEST_P(Motions, ADampedPendulumIsOfSecondOrder) {
  const std::string yaml =
      text("bodies:\n", slab("a", {0.5, 0.02, 0.02}, "parameterization: rigid, translate: [0.25, 0, 0]"),
           "joints: {j: {type: hinge, between: a, point: [0, 0, 0], axis: [0, 0, 1], damping: 0.02, "
           "friction: 0.05}}");
  EXPECT_NEAR(
      error_ratio(yaml, 0.4, 40, [](const Frame& frame) { return frame.joints[0].coordinate.value(); }), 4.2,
      0.8);
}

// It sags and swings, and its damping takes a good part of that.
TEST_P(Motions, AVibratingBeamIsOfSecondOrder) {
  const std::string yaml = R"(
gravity: [0, -1, 0]
bodies:
  beam:
    mesh: {box: {size: [0.4, 0.08, 0.08], cells: [5, 1, 1]}}
    parameterization: soft
    pins: {wall: {select: "X[0] < -0.199"}}
    energies: {stvk: {young: 1.0e6}, damping: {viscosity: 3000}, drag: {rate: 2}}
)";
  EXPECT_NEAR(error_ratio(yaml, 0.3, 60, [](const Frame& frame) { return frame.bodies[0].center_of_mass.y; }),
              4.2, 0.8);
}

// Friction follows the load on a sliding block, and a motor's speed changes.
TEST_P(Motions, FrictionAndMotorsAreOfSecondOrder) {
  const std::string block = text("bodies:\n", kFloor,
                                 slab("a", {0.2, 0.02, 0.2},
                                      "parameterization: rigid, translate: [0, 0.0106, 0], velocity: [3, 0, "
                                      "0], energies: {force: {acceleration: [0, '-20 * sin(4 * t)^2', 0]}}"));
  // The loss of speed is μ times the normal impulse. The first tenth of a second lets the block settle.
  const auto frames = simulate(block, 3, {"contact.distance=0.001", "time.substeps=10"});
  const Vec3 change = frames[3].bodies[1].velocity - frames[1].bodies[1].velocity;
  const double load = kG * 0.2 + 10 * (0.2 - (std::sin(2.4) - std::sin(0.8)) / 8);
  // A force that lagged by a step would miss by 0.04 m/s.
  EXPECT_NEAR(-change.x, 0.3 * (change.y + load), 2e-3);
  const std::string wheel =
      text("bodies:\n", slab("a", {0.2, 0.2, 0.02}, "parameterization: rigid"),
           "joints: {axle: {type: hinge, between: a, axis: [0, 0, 1], motor: {velocity: 200 * sin(5 * t)}}}");
  EXPECT_NEAR(
      error_ratio(wheel, 0.4, 10, [](const Frame& frame) { return frame.joints[0].coordinate.value(); }), 4.2,
      0.8);
}

TEST_P(Motions, TheToleranceSetsHowFineAVibrationIsFollowed) {
  const double rate = 150;
  const std::string yaml =
      text(kWeightless,
           "bodies:\n  bead: {mesh: {vertices: [[0, 0, 0]]}, parameterization: soft, elements: points, "
           "thickness: 0.01, mass: 1, velocity: [1, 0, 0], pins: {select: [0], stiffness: ",
           rate * rate, "}}");
  for (const double tolerance : {0.02, 0.002}) {
    const Frame last = simulate(yaml, 10, {text("time.tolerance=", tolerance)}).back();
    const Vec3 exact{std::sin(0.1 * rate), std::cos(0.1 * rate), 0};
    EXPECT_TRUE(
        near({rate * last.positions[0].x, last.bodies[0].velocity.x, 0}, exact, 2 * tolerance * 0.1 * rate))
        << tolerance;
  }
}

// The first step is a fortieth of `dt`. The rest is a whole number of the longest steps that count as the
// shortest, so round-off decides on which side of that length they fall.
TEST(Paces, EndEvenIfNoStepIsShortEnough) {
  for (int k = 1; k <= 200; ++k) {
    const double dt = 1e-3 * k;
    Pace pace({dt, dt}, true, dt / 41, false);
    for (int round = 0; round < 2000 && pace.stage() != Pace::Stage::done; ++round) {
      pace.propose();
      pace.refine(0, 0, 1, 1);
      pace.judge({round == 0 ? 1 : 1e6, 0, 1}, false);
    }
    ASSERT_EQ(pace.stage(), Pace::Stage::done) << dt;
    EXPECT_EQ(pace.tried().time, dt);
  }
}

TEST(Paces, GoBelowTheirUsualShortestStepOnlyForABounceAndAtABoundedCost) {
  for (const double resolving_step : {kInfinity, 1e-5, 1e-30}) {
    Pace pace({1, 1}, true, 1, false);
    double shortest = 1;
    for (int round = 0; round < 3000 && pace.stage() != Pace::Stage::done; ++round) {
      pace.propose();
      pace.refine(0, 0, 1, 1);
      shortest = std::min(shortest, pace.tried().step);
      pace.judge({1e6, 0, 1, resolving_step}, false);
    }
    ASSERT_EQ(pace.stage(), Pace::Stage::done) << resolving_step;
    EXPECT_NEAR(shortest / std::clamp(resolving_step, 1.0 / (1024 * 1024), 1.0 / 1024), 1, 0.1);
    EXPECT_LT(pace.steps(), 2100) << resolving_step;
  }
}

TEST_P(Motions, ABallRollsDownASlopeAtFiveSevenths) {
  crossings_allowed = true;  // there is only a plane
  const Frame last = simulate(text("gravity: [4, -9, 0]\nbodies:\n", kFloor,
                                   ball("a", 0.05, 3, "parameterization: rigid, translate: [0, 0.0501, 0]")),
                              60)
                         .back();
  EXPECT_NEAR(last.bodies[1].velocity.x / (4 * 0.6), 5.0 / 7, 0.03);
}

TEST_P(Motions, ARubberBallBouncesAndARigidOneDoesNot) {
  for (const auto& [size, young] : {std::pair{0.03, 1e6}, {0.005, 1e7}, {0.5, 1e7}}) {
    const auto drop = [&, radius = size](const std::string& keys, const std::vector<std::string>& settings) {
      return rebound(
          simulate(text("bodies:\n", kFloor,
                        ball("a", radius, 1, text(keys, ", translate: [0, ", radius + 0.3, ", 0]"))),
                   55, settings),
          radius);
    };
    const double share = drop(kind("soft", young), {});
    EXPECT_GT(share, 0.5) << size;
    EXPECT_LT(share, 1) << size;
    for (const char* integrator : {"auto", "bdf2", "implicit_euler"})
      EXPECT_LT(drop(kind("rigid"), {text("time.integrator=", integrator)}), 0.02) << size << integrator;
  }
}

// The barrier starts too soft for these impacts. The energy that stiffening it adds must not become speed.
TEST_P(Motions, ABallBouncesNearlyToItsDropAndNeverHigher) {
  for (const auto& [radius, young] : {std::pair{0.5, 1e7}, {0.2, 1e6}, {0.1, 1e9}}) {
    for (const double drop : {0.05, 0.15}) {
      const std::string keys = text(kind("soft", young), ", translate: [0, ", radius + drop, ", 0]");
      const double share =
          rebound(simulate(text("bodies:\n", kFloor, ball("a", radius, 1, keys)), 42), radius);
      EXPECT_NEAR(share, 0.9, 0.1) << young << " from " << drop;
    }
  }
}

TEST_P(Motions, RestitutionGivesItsSquareOfTheDrop) {
  for (const auto& [restitution, height, name] :
       {std::tuple{0.8, 0.5, "rigid"}, {0.4, 2.0, "affine"}, {1.0, 0.15, "rigid"}}) {
    for (const char* integrator : {"auto", "bdf2"}) {
      const auto frames = simulate(
          text("contact: {restitution: ", restitution, "}\nbodies:\n", kFloor,
               slab("a", {0.1, 0.1, 0.1}, text(kind(name), ", translate: [0, ", 0.05 + height, ", 0]"))),
          static_cast<int>(110 * std::sqrt(height)), {text("time.integrator=", integrator)});
      EXPECT_NEAR(rebound(frames, 0.05) / (restitution * restitution), 0.98, 0.025)
          << restitution << integrator;
    }
  }
}

TEST_P(Motions, AShockRunsThroughARowAndPairsHaveTheirOwnRestitution) {
  const std::string yaml = text(
      kWeightless, "contact: {restitution: 1, materials: {lead: {restitution: 0}}}\nbodies:\n",
      cube("a", 0.1, "parameterization: rigid, translate: [-0.115, 0, 0], velocity: [1, 0, 0]", 1),
      cube("b", 0.1,
           "parameterization: rigid, instances: {grid: {count: [3, 1, 1], spacing: [0.1002, 0, 0]}}", 1));
  const Frame row = simulate(yaml, 6).back();
  for (int k = 0; k < 4; ++k) EXPECT_NEAR(row.bodies[k].velocity.x, k == 3 ? 1 : 0, 0.01) << k;
  for (const std::vector<std::string>& settings :
       {std::vector<std::string>{"bodies.a.material=lead", "bodies.b.material=lead"},
        {"contact.pairs=[{between: [a, b], restitution: 0}, {between: [b, b], restitution: 0}]"}}) {
    const auto frames = simulate(yaml, 6, settings);
    for (const BodyState& state : frames.back().bodies) EXPECT_NEAR(state.velocity.x, 0.25, 0.02);
  }
  EXPECT_TRUE(fails_with<InputError>([&] { build(yaml, {"contact.restitution=1.5"}); },
                                     {"contact.restitution", "from 0 to 1"}));
}

TEST_P(Motions, AHingedBarReboundsAtItsRestitution) {
  const auto frames =
      simulate(text(kWeightless, "contact: {restitution: 0.6, friction: 0}\nbodies:\n", kFloor,
                    slab("a", {0.5, 0.02, 0.02},
                         "parameterization: rigid, translate: [0.25, 0.05, 0], velocity: [0, -0.25, 0], "
                         "angular_velocity: [0, 0, -180 / pi]"),
                    "joints: {j: {type: hinge, between: a, point: [0, 0.05, 0], axis: [0, 0, 1]}}"),
               16);
  EXPECT_NEAR(frames.back().joints[0].velocity * kPi / 180, 0.6, 0.01);
  // The joint and the floor together give the bar its change of momentum, in the rebound too.
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const BodyState& bar = body(frames[k], "a");
    const Vec3 impulse = 0.01 * (bar.contact_force + frames[k].joints[0].reaction.force);
    EXPECT_TRUE(near(impulse / bar.mass, bar.velocity - body(frames[k - 1], "a").velocity, 0.004)) << k;
  }
}

TEST_P(Motions, ReportedForcesMatchTheirImpulses) {
  for (const std::string name : {"soft", "rigid"}) {
    const auto frames =
        simulate(text("contact: {restitution: 0.5, report: pairs}\nbodies:\n", kFloor,
                      cube("a", 0.1, kind(name) + ", translate: [0, 0.1, 0], velocity: [1, -1, 0]"),
                      cube("b", 0.1, kind(name) + ", translate: [2, 1, 0], pins: {hook: {select: [6, 24]}}"),
                      cube("c", 0.1, "parameterization: rigid, translate: [4, 1, 0]"),
                      "joints: {j: {type: ball, between: c, point: [4.2, 1, 0.1]}}"),
                 25);
    for (std::size_t k = 1; k < frames.size(); ++k) {
      const Frame& frame = frames[k];
      const std::array forces{frame.bodies[1].contact_force, frame.bodies[2].pins.at("hook").force,
                              frame.joints[0].reaction.force};
      for (int b = 1; b <= 3; ++b) {
        const Vec3 needed =
            (frame.bodies[b].velocity - frames[k - 1].bodies[b].velocity) / 0.01 + Vec3{0, kG, 0};
        EXPECT_TRUE(near(forces[b - 1] / frame.bodies[b].mass, needed, 0.02 * (kG + norm(needed))))
            << name << b << " in " << k;
      }
      EXPECT_TRUE(near(frame.bodies[0].contact_force, -frame.bodies[1].contact_force, 1e-9));
    }
  }
}

TEST_P(Motions, AScriptedBladeStrikesWhatIsInItsPath) {
  for (const char* motion : {"{keyframes: [{t: 0}, {t: 1, rotate: {axis: [0, 0, 1], degrees: 18000}}]}",
                             "'rotation([0, 0, 1], 400 * pi * t) * X'"}) {
    const double tip_speed = (motion[0] == '{' ? 100 : 400) * kPi * std::hypot(0.25, 0.25);
    const Frame last =
        simulate(text(kWeightless, "bodies:\n",
                      slab("blade", {1, 0.02, 0.3}, text("parameterization: static, motion: ", motion)),
                      cube("a", 0.05, "parameterization: rigid, translate: [0.25, 0.25, 0]", 1)),
                 1)
            .back();
    EXPECT_NEAR(norm(last.bodies[1].velocity) / tip_speed, 1.5, 0.8) << motion;
  }
}

// The chord of half a turn would take the box through its own centre, where the cube is.
TEST_P(Motions, AStepOfAStatedLengthTakesAScriptAlongItsArc) {
  const std::string yaml = text(
      kWeightless, "bodies:\n",
      cube("box", 0.3,
           "parameterization: static, elements: triangles, motion: 'rotation([0, 0, 1], 100 * pi * t) * X'",
           1),
      cube("a", 0.05, "parameterization: rigid", 1));
  for (const char* integrator : {"implicit_euler", "bdf2"}) {
    const Frame last = simulate(yaml, 2, {text("time.integrator=", integrator)}).back();
    EXPECT_EQ(last.statistics.steps, 1);
    EXPECT_TRUE(near(last.bodies[1].center_of_mass, {}, 1e-9));
  }
  EXPECT_TRUE(warnings.empty());
}

// A shorter step would only make such a move faster.
TEST_P(Motions, AGoalThatJumpsTakesOneWholeStep) {
  for (const char* pin : {"motion: 'X + [0.05, 0, 0]'", "motion: 'X + [select(t > 0.0137, 0.05, 0), 0, 0]'",
                          "motion: 'X + [select(t > 0.0137, 5e-4, 0), 0, 0]'", "from: 0.0337"}) {
    const auto frames =
        simulate("bodies:\n" +
                     cube("a", 0.1, text(kind("soft"), ", pins: {top: {select: 'X[1] > 0.049', ", pin, "}}")),
                 6);
    for (const Frame& frame : frames) EXPECT_LT(norm(frame.bodies[0].velocity), 15) << pin;
  }
  const auto turned =
      simulate(text("bodies:\n", slab("a", {0.2, 0.2, 0.02}, "parameterization: rigid"),
                    "joints: {axle: {type: hinge, between: a, axis: [0, 0, 1], motor: {position: 250}}}"),
               2);
  EXPECT_NEAR(turned[1].joints[0].coordinate.value(), 250, 1e-3);
  EXPECT_LE(turned[1].statistics.steps, 3);
  EXPECT_TRUE(warnings.empty());
}

TEST_P(Motions, NoIntegratorGainsEnergyInRandomTosses) {
  const std::vector<std::string> kinds = moving_kinds();
  for (int trial = 0; trial < 18; ++trial) {
    const double size = std::pow(10, uniform(-2, 0.5));
    const double speed = std::sqrt(kG * size);
    std::string yaml = text("time: {dt: ", 0.1 * size / speed,
                            ", integrator: ", std::array{"auto", "bdf2", "implicit_euler"}[trial % 3],
                            "}\ncontact: {friction: ", trial % 2 * 0.4,
                            ", restitution: ", trial % 4 < 2 ? 0 : 0.9, "}\nbodies:\n", kFloor);
    for (int k = 0; k < 2; ++k) {
      yaml += cube(text("b", k), size,
                   text(kind(kinds[random() % 3], 1e6 * speed * speed),
                        ", translate: ", text_of(size * Vec3{0.3 * k, 1.0 + 1.9 * k, 0}),
                        ", velocity: ", text_of(random_point(speed)),
                        ", angular_velocity: ", text_of(random_point(60 * speed / size)),
                        ", rotate: {axis: ", text_of(random_point()), ", degrees: 40}"),
                   1);
    }
    const auto frames = simulate(yaml, 40);
    for (const Frame& frame : frames)
      ASSERT_LT(total_energy(frame), 1.003 * total_energy(frames[0])) << yaml << frame.number;
  }
}

}  // namespace yasps

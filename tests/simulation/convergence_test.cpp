// Scenes whose right answers are known, at default settings. In each, Newton's steps are short long before
// the solution is near.

#include "engine/simulation/context/tuning.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(Converged, OnDevice);

namespace {

constexpr const char* kEquilibrium = "time: {integrator: static}\n";

std::string bar(double x, double y, double z, const std::string& cells = "1, 1, 1") {
  return text("mesh: {box: {size: [", x, ", ", y, ", ", z, "], cells: [", cells, "]}}");
}

std::string rod(double length, int cells, double thickness, double stretch, double bending) {
  return text("mesh: {line: {length: ", length, ", cells: ", cells,
              "}}, parameterization: soft, elements: edges, thickness: ", thickness,
              ", energies: {stretch: {young: ", stretch, "}, rod_bending: {young: ", bending, "}}");
}

// How far the first body has turned about z, in degrees. It must be less than half a turn.
double turn_about_z(const Frame& from, const Frame& to) {
  double sine = 0;
  double cosine = 0;
  for (std::size_t k = 0; k < from.positions.size(); ++k) {
    const Vec3 a = from.positions[k] - from.bodies[0].center_of_mass;
    const Vec3 b = to.positions[k] - to.bodies[0].center_of_mass;
    sine += cross(a, b).z;
    cosine += a.x * b.x + a.y * b.y;
  }
  return std::atan2(sine, cosine) * 180 / kPi;
}

// The move of the point that starts nearest to `place`.
Vec3 move_of(const std::vector<Frame>& frames, int frame, Vec3 place) {
  const std::vector<Vec3>& start = frames[0].positions;
  const auto nearest = std::ranges::min_element(start, {}, [&](Vec3 point) { return norm(point - place); });
  return frames[frame].positions[nearest - start.begin()] - *nearest;
}

}  // namespace

TEST_P(Converged, AStiffFreeBodyKeepsTurning) {
  for (const std::string& keys : {kind("affine"), kind("soft", 3e9), kind("soft", 2e11)}) {
    for (const auto& [side, speed] : {std::pair{0.002, 200.0}, {0.02, 90.0}, {0.3, 2.0}, {5.0, 30.0}}) {
      const auto frames =
          simulate(text("gravity: [0, 0, 0]\ncontact: {enabled: false}\nbodies:\n",
                        cube("b", side, text(keys, ", angular_velocity: [0, 0, ", speed, "]"))),
                   20);
      EXPECT_NEAR(turn_about_z(frames[0], frames[20]) / (0.2 * speed), 1, 0.02) << keys << ", " << side;
    }
  }
}

TEST_P(Converged, AStiffDominoFallsFlat) {
  for (const auto& [scale, stiffness] : {std::pair{1.0, 1e10}, {0.5, 1e8}, {3.0, 1e11}}) {
    const auto frames =
        simulate(text("bodies:\n  b: {", bar(0.0075 * scale, 0.048 * scale, 0.024 * scale),
                      ", parameterization: affine, rotate: {axis: [0, 0, 1], degrees: 15}, translate: [0, ",
                      0.02416 * scale + 0.0007, ", 0], energies: {orthogonality: {stiffness: ", stiffness,
                      "}}}\n", kFloor),
                 70);
    EXPECT_NEAR(frames.back().bodies[0].center_of_mass.y, 0.00375 * scale + 0.0005, 0.0005) << scale;
  }
}

TEST_P(Converged, AStiffBarSwingsAsItsEquationSays) {
  for (const auto& [length, stiffness] : {std::pair{0.1, 1e11}, {0.01, 1e9}, {2.0, 1e12}}) {
    const double dt = 0.005 * std::sqrt(length / 0.1);
    const auto frames =
        simulate(text("time: {dt: ", dt, "}\nbodies:\n  b: {", bar(length, length / 10, length / 10),
                      ", parameterization: affine, translate: [", length / 2,
                      ", 0, 0], energies: {orthogonality: {stiffness: ", stiffness,
                      "}}}\njoints: {j: {type: hinge, between: b, point: [0, 0, 0], axis: [0, 0, 1]}}"),
                 24);
    const double inertia = length * length * (1.0 / 3 + 0.01 / 12);
    double angle = 0;
    double speed = 0;
    for (int k = 0; k < 24'000; ++k) {
      speed -= dt / 1000 * kG * length / 2 * std::cos(angle) / inertia;
      angle += dt / 1000 * speed;
    }
    EXPECT_NEAR(frames.back().joints[0].coordinate.value() / (angle * 180 / kPi), 1, 0.05) << length;
  }
}

TEST_P(Converged, ASlowCollisionKeepsMomentum) {
  for (const auto& [side, speed, ratio] :
       {std::tuple{1.0, 0.005, 100.0}, {0.05, 0.001, 1.0}, {20.0, 0.02, 0.01}}) {
    const Frame last =
        simulate(text("gravity: [0, 0, 0]\nbodies:\n",
                      cube("a", side, text("parameterization: rigid, velocity: [", speed, ", 0, 0]"), 1),
                      cube("b", side,
                           text("parameterization: rigid, density: ", 1000 * ratio, ", translate: [",
                                exact_decimal((1 + tuning::kRigidDistance) * side + 0.03 * speed), ", 0, 0]"),
                           1)),
                 50)
            .back();
    EXPECT_NEAR((last.bodies[0].velocity.x + ratio * last.bodies[1].velocity.x) / speed, 1, 0.005) << side;
    EXPECT_GE(last.bodies[1].velocity.x, 0.9 * speed / (1 + ratio)) << side;
  }
}

// In its first mode the tip reaches 1.57 v / ω, and the others add a little.
TEST_P(Converged, ARodThatIsSetMovingSlowlySwings) {
  for (const double speed : {0.005, 1e-5}) {
    const auto frames = simulate(text("gravity: [0, 0, 0]\nbodies:\n  b: {", rod(1, 40, 0.01, 1e9, 1e9),
                                      ", velocity: [0, ", speed, ", 0], pins: {clamp: {select: [0, 1]}}}"),
                                 25);
    double highest = 0;
    for (int frame = 0; frame <= 25; ++frame)
      highest = std::max(highest, move_of(frames, frame, {0.5, 0, 0}).y);
    EXPECT_NEAR(highest / speed, 1.57 / 9, 0.025) << speed;
  }
}

TEST_P(Converged, ASteelBarHangsBelowItsPinnedEdge) {
  for (const double length : {0.1, 0.003, 4.0}) {
    const auto frames = simulate(
        text(kEquilibrium, "contact: {enabled: false}\nbodies:\n  b: {",
             bar(length, length / 10, length / 10, "10, 1, 1"), ", ", kind("soft", 2e11),
             ", density: 7800, pins: {edge: {select: 'X[0] < ", -0.495 * length, " and X[1] > 0'}}}"),
        1);
    EXPECT_NEAR(frames[1].bodies[0].center_of_mass.x / length, -0.5, 0.005) << length;
    EXPECT_LT(frames[1].bodies[0].center_of_mass.y / length, -0.4) << length;
  }
}

TEST_P(Converged, AThreadHangsStraightAndItsPinCarriesIt) {
  for (const double length : {0.1, 3.0}) {
    const BodyState thread =
        simulate(text(kEquilibrium, "bodies:\n  b: {", rod(length, 30, length / 200, 1e9, 1000),
                      ", pins: {end: {select: [0]}}}"),
                 1)[1]
            .bodies[0];
    EXPECT_TRUE(near(thread.center_of_mass / length, {-0.5, -0.5, 0}, 0.01)) << length;
    EXPECT_TRUE(near(thread.pins.at("end").force / (kG * thread.mass), {0, 1, 0}, 0.01)) << length;
  }
}

// By w L⁴ / 8 E I, from the middle of the clamped edge.
TEST_P(Converged, AClampedWireSags) {
  for (const auto& [length, thickness] : {std::pair{0.5, 0.001}, {0.1, 0.0002}, {4.0, 0.05}}) {
    const auto frames =
        simulate(text(kEquilibrium, "bodies:\n  b: {", rod(length, 100, thickness, 2e11, 2e11),
                      ", density: 7850, pins: {clamp: {select: [0, 1]}}}"),
                 1);
    const double sag = 2 * 7850 * kG * std::pow(0.995 * length, 4) / (2e11 * thickness * thickness);
    EXPECT_NEAR(-move_of(frames, 1, {length / 2, 0, 0}).y / sag, 1, 0.02) << length;
  }
}

TEST_P(Converged, ACantileverBendsToOneShapeAtEverySize) {
  const auto drop = [&](double length) {
    const auto frames = simulate(
        text(
            kEquilibrium, "gravity: [0, 0, 0]\ncontact: {enabled: false}\nbodies:\n  b: {",
            bar(length, length / 10, length / 10, "20, 2, 2"),
            ", parameterization: soft, energies: {stable_neo_hookean: {young: 1e6}, force: {select: 'X[0] > ",
            0.49 * length, "', total: [0, ", -20 * length * length, ", 0]}}, pins: {wall: {select: 'X[0] < ",
            -0.49 * length, "'}}}"),
        1);
    return -move_of(frames, 1, {length / 2, 0, 0}).y / length;
  };
  const double expected = drop(1);
  EXPECT_NEAR(expected, 0.41, 0.01);
  for (const double length : {1e-4, 100.0}) EXPECT_NEAR(drop(length), expected, 1e-3) << length;
}

TEST_P(Converged, ABallIsPressedOntoAPlaneWithoutGravity) {
  const auto force = [&](double young) {
    const BodyState ball =
        simulate(text(kEquilibrium, "gravity: [0, 0, 0]\ncontact: {distance: 1.0e-4}\nbodies:\n", kFloor,
                      "  ball: {mesh: {sphere: {radius: 0.1, subdivisions: 2}}, ", kind("soft", young),
                      ", translate: [0, 0.1001, 0], pins: {top: {select: 'X[1] > 0.1', motion: 'X - [0, 0.3 "
                      "* t, 0]'}}}"),
                 1)[1]
            .bodies[1];
    EXPECT_NEAR(ball.pins.at("top").force.y / ball.contact_force.y, -1, 0.01) << young;
    return ball.contact_force.y / young;
  };
  // Hertz's formula, for a depth of 3 mm. The coarse mesh is stiffer.
  const double hertz = 4.0 / 3 / (1 - 0.09) * std::sqrt(0.1) * std::pow(0.003, 1.5);
  for (const double young : {1e4, 1e6, 1e9}) EXPECT_NEAR(force(young) / hertz, 1.7, 0.9) << young;
}

TEST_P(Converged, AFirstTouchOfLimitedMotorsIsAnOrdinaryStep) {
  for (const double most : {0.5, 2.0, 20.0}) {
    const auto finger = [](double side) {
      return text("{", bar(0.01, 0.045, 0.05), ", parameterization: rigid, mass: 0.05, translate: [",
                  0.029 * side, ", 0.028, 0]}\n");
    };
    const auto slider = [&](const char* name, int side) {
      return text("  ", name, ": {type: slider, between: ", name, ", axis: [", -side,
                  ", 0, 0], motor: {velocity: 0.05, max_force: ", most, "}}\n");
    };
    const auto frames = simulate(
        text("contact: {friction: 0.6}\nbodies:\n", kFloor, "  left: ", finger(-1), "  right: ", finger(1),
             cube("cube", 0.04, kind("soft", 1e5) + ", translate: [0, 0.0208, 0]", 3), "joints:\n",
             slider("left", -1), slider("right", 1)),
        30);
    for (const Frame& frame : frames)
      EXPECT_LT(frame.statistics.newton_iterations, 40 * std::max(frame.statistics.steps, 1L))
          << most << " N";
    EXPECT_NEAR(frames.back().joints[0].motor_force.value() / most, 1, 0.01);
    EXPECT_NEAR(body(frames.back(), "left").contact_force.x / most, -1, 0.05);
  }
}

TEST_P(Converged, AStatedToleranceDoesNotExcuseAStandstill) {
  const auto frames = simulate(text("gravity: [0, 0, 0]\nsolver: {newton: {tolerance: 0.01}}\nbodies:\n",
                                    cube("b", 0.02, kind("soft", 3e9) + ", angular_velocity: [0, 0, 90]")),
                               20);
  EXPECT_NEAR(turn_about_z(frames[0], frames[20]), 18, 0.5);
}

// Under implicit Euler, each step's change of momentum is the impulse of the forces at its end.
TEST_P(Converged, ASoftBodyObeysItsContactForceAtAnyStatedTolerance) {
  for (const double tolerance : {0.01, 0.1, 1.0}) {
    for (const double young : {1e5, 1e7}) {
      const auto frames =
          simulate(text("time: {dt: 0.01, integrator: implicit_euler}\ngravity: [0, -10, 0]\ncontact: "
                        "{distance: 0.001}\n",
                        "solver: {newton: {tolerance: ", tolerance, "}}\nbodies:\n",
                        cube("b", 0.2, kind("soft", young) + ", translate: [0, 0.13, 0]", 3), kFloor),
                   40);
      for (std::size_t k = 1; k < frames.size(); ++k) {
        const auto& body = frames[k].bodies[0];
        const double needed =
            body.mass * ((body.velocity.y - frames[k - 1].bodies[0].velocity.y) / 0.01 + 10);
        EXPECT_NEAR(body.contact_force.y, needed, 0.003 * (10 * body.mass + body.contact_force.y))
            << tolerance << ", " << young << ", frame " << k;
      }
    }
  }
}

}  // namespace yasps

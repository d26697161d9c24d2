#include "engine/simulation/contact/stiffness_kernels.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(Contacts, OnDevice);

TEST_P(Contacts, ACrampedGapStiffensItsOwnSideOnly) {
  // Body 0 is cramped against itself, and 1 against 2; 3 has a pair of its own as close as fine meshes do.
  std::vector<Contact> contacts;
  for (const auto& [a, b, gap] : {std::tuple(0, 0, 1e-5), {1, 2, 5e-3}, {3, 3, 5e-3}, {0, 3, 0.5}})
    contacts.push_back({.bodies = {a, b}, .gap = 0.01 * gap, .reach = 0.01});
  Buffer<Contact> on_device(*device);
  on_device.upload(contacts);
  Buffer<BodyStiffness> stiffness(*device);
  stiffness.upload(std::vector<BodyStiffness>(4, {1, {1}, {1}}));
  Buffer<double> gaps(*device);
  Buffer<double> last_gaps(*device, std::vector<double>(8));
  const PairTable table(*device, std::vector<ContactBody>(4));
  Scene scene(*device);
  Clocks clocks(scene, 1, 4, 0.01);
  const Buffer<double> lengths(*device, std::vector<double>(stiffness.size(), 1));
  EXPECT_TRUE(reopen_gaps(on_device, table.on_device(), {clocks.view(), nullptr}, 8, lengths.data(), gaps,
                          last_gaps, stiffness));
  std::vector<double> pascals;
  for (const BodyStiffness& each : stiffness.download())
    pascals.insert(pascals.end(), {each.outer.pascals, each.inner.pascals});
  // The first gap is a twentieth of what cramps a body against itself. The least factor is four.
  EXPECT_EQ(pascals, (std::vector<double>{1, 20, 4, 1, 4, 1, 1, 1}));
}

TEST_P(Contacts, ACrushedGapStiffensOnlyUntilItOpens) {
  Buffer<BodyStiffness> stiffness(*device, std::vector<BodyStiffness>(2, {1, {1}, {1}}));
  Buffer<double> gaps(*device);
  Buffer<double> last_gaps(*device, std::vector<double>(4));
  const PairTable table(*device, std::vector<ContactBody>(2));
  Scene scene(*device);
  Clocks clocks(scene, 1, 2, 0.01);
  const auto stiffness_after = [&](double gap, int iterations, double step_length = 1) {
    const Buffer<double> lengths(*device, std::vector<double>(2, step_length));
    const Buffer<Contact> contacts(*device, std::vector<Contact>{{.bodies = {0, 1}, .gap = gap, .reach = 1}});
    reopen_gaps(contacts, table.on_device(), {clocks.view(), nullptr}, iterations, lengths.data(), gaps,
                last_gaps, stiffness);
    return stiffness.read(0).outer.pascals;
  };
  // It rises by as much as the gap closes, and by four while the gap stays as it is.
  EXPECT_NEAR(stiffness_after(1e-5, 0), 10, 1e-9);
  EXPECT_NEAR(stiffness_after(1e-6, 0), 100, 1e-9);
  EXPECT_NEAR(stiffness_after(1e-6, 0), 400, 1e-9);
  for (const double gap : {2e-6, 4e-6, 8e-6}) EXPECT_NEAR(stiffness_after(gap, 0), 400, 1e-9);
  // A step of a hundredth can open it by no more than that.
  for (const double gap : {8.08e-6, 8.16e-6}) EXPECT_NEAR(stiffness_after(gap, 0, 0.01), 400, 1e-9);
  // Only a long solve lowers it, once the gap is open, and no further than to where it began.
  EXPECT_NEAR(stiffness_after(0.9, 8), 400, 1e-9);
  EXPECT_NEAR(stiffness_after(0.5, 40), 400, 1e-9);
  for (const double expected : {25.0, 25.0 / 16, 1.0}) EXPECT_NEAR(stiffness_after(0.9, 40), expected, 1e-9);
}

TEST_P(Contacts, ARestingCubeReportsItsWeight) {
  for (const std::string& name : moving_kinds()) {
    for (const double dt : {0.01, 0.002}) {
      // The shorter step would follow the ringing of a cube that nothing damps.
      const auto frames =
          simulate(text("time: {dt: ", dt, dt < 0.01 ? ", integrator: implicit_euler" : "", "}\nbodies:\n",
                        kFloor, cube("a", 0.1, kind(name) + ", mass: 1, translate: [0, 0.051, 0]")),
                   80);
      EXPECT_TRUE(near(body(frames.back(), "a").contact_force, {0, kG, 0}, 0.01 * kG))
          << name << " at " << dt;
      EXPECT_TRUE(near(body(frames.back(), "floor").contact_force, {0, -kG, 0}, 0.01 * kG));
    }
  }
}

TEST_P(Contacts, ToleranceMayBeFinerThanTheEnergysRoundOff) {
  for (const std::string name : {"soft", "affine", "cage"}) {
    const auto frames =
        simulate(text("solver: {newton: {tolerance: 1e-9, max_iterations: 60}}\nbodies:\n", kFloor,
                      cube("a", 0.1, kind(name, 1e9) + ", mass: 1, translate: [0, 0.051, 0]")),
                 40);
    EXPECT_TRUE(near(body(frames.back(), "a").contact_force, {0, kG, 0}, 1e-5)) << name;
    EXPECT_TRUE(warnings.empty());
  }
}

TEST_P(Contacts, NoBounceGainsEnergyHoweverShortTheStep) {
  for (const double dt : {1e-2, 1e-3, 1e-4, 1e-5}) {
    for (const double speed : {0.1, 0.3, 1.0, 10.0}) {
      const auto frames = simulate(
          text("gravity: [0, 0, 0]\ntime: {dt: ", dt, ", substeps: ", std::ceil(0.003 / speed / dt) + 2,
               "}\nbodies:\n", kFloor,
               cube("a", 0.1,
                    text(kind("rigid"), ", translate: [0, 0.0511, 0], velocity: [0, ", -speed, ", 0]"), 1)),
          1);
      EXPECT_LE(frames[1].energies.at("kinetic"), 1.05 * frames[0].energies.at("kinetic"))
          << dt << " s, " << speed << " m/s";
    }
  }
}

// The impact strains the affine ball by more than it may be, in steps far shorter than `dt`.
TEST_P(Contacts, AnAffineBodyGainsNoEnergyAsItsStiffnessGrows) {
  const std::string ball = "mesh: {sphere: {radius: 0.25, subdivisions: 1}}";
  for (const double speed : {2.0, 4.0, 16.0}) {
    const auto frames = simulate(
        text(
            "gravity: [0, 0, 0]\ntime: {dt: 0.02}\nbodies:\n  a: {", ball,
            ", parameterization: {type: cage, cells: 2}, density: 2000, energies: {corotated: {young: 3.0e9, "
            "poisson: 0.1}}}\n  b: {",
            ball, ", parameterization: affine, translate: [0.52, 0.2, 0], velocity: [", -speed, ", 0, 0]}\n"),
        3);
    EXPECT_GT(body(frames[3], "b").velocity.x, -0.8 * speed) << speed;
    EXPECT_LT(frames[3].energies.at("kinetic"), frames[0].energies.at("kinetic")) << speed;
  }
}

TEST_P(Contacts, NothingPassesThroughAWallOfNoThickness) {
  for (const std::string name : {"soft", "affine", "rigid"}) {
    const auto frames =
        simulate("bodies:\n  wall: {mesh: {grid: {size: [4, 4]}}, parameterization: static}\n" +
                     cube("a", 0.2,
                          kind(name, 1e8) + ", translate: [0.3, 1, 0.1], rotate: {axis: [1, 2, 3], degrees: "
                                            "20}, velocity: [0, -200, 0]"),
                 2, {"solver.newton.max_iterations=1000"});
    for (const Frame& frame : frames) EXPECT_GT(body(frame, "a").center_of_mass.y, 0) << name;
  }
}

TEST_P(Contacts, AFastRigidBarNeverCrossesAThinObstacle) {
  // In one step the tip's chord passes inside the pin, which only the arc can hit.
  const std::string pin =
      "  pin: {mesh: {box: {size: [0.002, 0.002, 0.4]}}, parameterization: static, translate: [0.485 * "
      "cos(0.4), 0.485 * sin(0.4), 0]}\n";
  for (const std::string name : {"rigid", "hinge"}) {
    const auto frames = simulate(
        text(kHinge,
             "gravity: [0, 0, 0]\nbodies:\n  bar: {mesh: {box: {size: [1, 0.01, 0.1]}}, parameterization: ",
             name, ", angular_velocity: [0, 0, 6000]}\n", pin),
        1);
    const Vec3 tip = frames[1].positions[1];
    const Vec3 to_pin = body(frames[1], "pin").center_of_mass - tip;
    EXPECT_GT(cross(tip - frames[1].positions[0], to_pin).z, 0) << name;
    EXPECT_GT(norm(body(frames[1], "pin").contact_force), 1) << name;
  }
}

TEST_P(Contacts, EveryStencilHasRightDerivativesOnEveryPairOfKinds) {
  std::map<std::string, int> seen;
  const std::vector<std::string> kinds = moving_kinds();
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    const auto simulation =
        build(text("contact: {distance: 0.03, barrier: ", k % 2 == 0 ? "log" : "log_squared",
                   ", assembly: ", k % 3 == 0 ? "fused" : "separate", "}\nbodies:\n", kFloor,
                   cube("a", 0.2, kind(kinds[k]) + ", translate: [0, 0.11, 0]"),
                   cube("b", 0.2,
                        kind(kinds[(k + 1) % kinds.size()]) +
                            ", translate: [0.01, 0.33, 0.007], rotate: {axis: [1, 9, 1], degrees: 1}"),
                   cube("c", 0.2, "parameterization: static, translate: [0.22, 0.115, 0.01]")));
    simulation->advance();
    for (const DerivativeReport& report : simulation->check_derivatives()) {
      EXPECT_TRUE(report.passes()) << kinds[k] << ": " << report.energy << " over " << report.over << ": "
                                   << report.gradient_error << ", " << report.hessian_error;
      seen[report.over] += report.instances;
    }
  }
  for (const char* stencil :
       {"point_point", "point_edge", "point_triangle", "edge_edge", "point_plane", "friction"})
    EXPECT_GT(seen[stencil], 0) << stencil;
}

TEST_P(Contacts, AlignedStacksStandStillAtAnyScaleAndMassRatio) {
  struct Case {
    double radians;
    double scale;
    double top_density;
  };
  for (const auto& [radians, scale, top_density] : {Case{0, 1, 1e3},
                                                    {1e-12, 1, 1e3},
                                                    {1e-8, 1, 1e3},
                                                    {0, 1, 1e7},
                                                    {0, 0.001, 1e3},
                                                    {0, 10, 1e3},
                                                    {0, 0.001, 1e7}}) {
    std::string yaml = text("contact: {distance: ", 0.001 * scale, "}\nbodies:\n", kFloor);
    for (int k = 0; k < 3; ++k) {
      yaml += cube(text("c", k), scale,
                   text("parameterization: affine, energies: {orthogonality: {stiffness: 1e11}}, density: ",
                        k == 2 ? top_density : 1e3, ", translate: [0, ", (0.5008 + 1.0008 * k) * scale,
                        ", 0], rotate: {axis: [0, 1, 0], degrees: ", k * radians * 180 / kPi, "}"),
                   1);
    }
    const auto frames = simulate(yaml, 100);
    const BodyState& top = body(frames.back(), "c2");
    SCOPED_TRACE(yaml);
    EXPECT_TRUE(near(top.center_of_mass, body(frames[0], "c2").center_of_mass, 0.004 * scale));
    EXPECT_LT(norm(top.velocity), 1e-3 * scale);
    EXPECT_NEAR(top.contact_force.y / (top.mass * kG), 1, 0.01);
  }
}

TEST_P(Contacts, AFrictionlessBallSlidesOverAnEdgeAndLeavesIt) {
  const auto frames = simulate("contact: {friction: 0}\nbodies:\n" +
                                   cube("box", 1, "parameterization: static, translate: [0, -0.5, 0]", 1) +
                                   "  ball: {mesh: {sphere: {radius: 0.1}}, parameterization: affine, "
                                   "translate: [0.3, 0.1008, 0], velocity: [0.5, 0, 0]}",
                               100);
  EXPECT_NEAR(body(frames[25], "ball").velocity.x, 0.5, 1e-3);
  EXPECT_GT(body(frames.back(), "ball").velocity.x, 0.5);
  EXPECT_LT(body(frames.back(), "ball").center_of_mass.y, -0.5);
  EXPECT_EQ(frames.back().contacts, 0);
}

TEST_P(Contacts, ASceneWithNoForcesStaysStill) {
  const auto frames = simulate(
      text("gravity: [0, 0, 0]\nbodies:\n", kFloor, cube("a", 0.2, kind("soft") + ", translate: [0, 1, 0]"),
           cube("b", 0.2, kind("rigid") + ", translate: [0, 2, 0]")),
      10);
  EXPECT_TRUE(near(flat(frames.back().positions), flat(frames[0].positions), 1e-14));
  EXPECT_EQ(frames.back().statistics.newton_iterations, frames.back().statistics.steps);
  EXPECT_EQ(simulate(text("bodies:\n", kFloor), 2).size(), 3U);
}

TEST_P(Contacts, AHeavyBodyFarAwayChangesNothing) {
  const std::string yaml =
      text("bodies:\n", kFloor, cube("a", 0.1, kind("soft", 1e5) + ", translate: [0, 0.06, 0]"));
  const auto alone = simulate(yaml, 40);
  const auto together =
      simulate(yaml + cube("heavy", 10, kind("affine") + ", density: 8000, translate: [100, 5.01, 0]"), 40);
  for (const int frame : {5, 10, 40})
    EXPECT_TRUE(near(body(together[frame], "a").center_of_mass, body(alone[frame], "a").center_of_mass, 2e-5))
        << frame;
}

TEST_P(Contacts, ThicknessKeepsSheetsRodsAndPointsApart) {
  const auto frames =
      simulate(text("bodies:\n", kFloor,
                    "  sheet: {mesh: {grid: {size: [0.3, 0.3], cells: [20, 20]}}, parameterization: soft, "
                    "elements: triangles, thickness: 0.02, translate: [0, 0.012, 0]}\n"
                    "  rod: {mesh: {line: {length: 0.2, cells: 20}}, parameterization: rigid, thickness: "
                    "0.04, translate: [1, 0.03, 0]}\n"
                    "  beads: {mesh: {vertices: [[2, 0.06, 0], [2, 0.17, 0]]}, parameterization: soft, "
                    "elements: points, thickness: 0.1}\n"),
               50);
  EXPECT_NEAR(body(frames.back(), "sheet").center_of_mass.y, 0.0105, 0.0005);
  EXPECT_NEAR(body(frames.back(), "rod").center_of_mass.y, 0.0205, 0.0005);
  EXPECT_NEAR(body(frames.back(), "beads").center_of_mass.y, 0.10075, 0.00075);
  EXPECT_NEAR(body(frames.back(), "sheet").mass, 0.09 * 0.02 * 1000, 1e-12);
  EXPECT_NEAR(body(frames.back(), "rod").mass, 0.2 * kPi * 0.0004 * 1000, 1e-12);
}

TEST_P(Contacts, ABodyMeetsItselfUnlessToldNotTo) {
  const std::string yaml =
      "gravity: [0, -9.81, 0]\nbodies:\n  a:\n    parameterization: soft\n    elements: triangles\n    mass: "
      "1\n"
      "    mesh: {vertices: [[-1, 0, -1], [1, 0, -1], [0, 0, 1], [-0.1, 0.1, 0], [0.1, 0.1, 0], [0, 0.1, "
      "0.1]], triangles: [[0, 1, 2], [3, 4, 5]]}\n"
      "    pins: {base: {select: [0, 1, 2]}}\n";
  const auto lowest = [](const Frame& frame) { return bounds_of(frame.positions).low.y; };
  EXPECT_EQ(lowest(simulate(yaml, 30).back()), 0);
  EXPECT_LT(lowest(simulate(yaml, 30, {"bodies.a.self_contact=false"}).back()), -0.2);
}

TEST_P(Contacts, ThePairTablePrefersTheMostParticularRule) {
  const auto frames = simulate(
      text("contact:\n  friction: 0.1\n  materials: {grippy: {friction: 0.4}, plain: {}}\n  pairs:\n",
           "    - {between: [a.3, floor], friction: 0}\n    - {between: [floor, a.4], enabled: false}\n",
           "    - {between: [plain, floor], friction: 0.3}\n    - {between: [a.5, floor], stiffness: "
           "1e9}\nbodies:\n",
           kFloor,
           "  a:\n    mesh: {box: {size: [0.4, 0.1, 0.4]}}\n    parameterization: affine\n    translate: [0, "
           "0.0508, 0]\n    velocity: [3, 0, 0]\n"
           "    instances: [{}, {translate: [0, 0, 1], material: grippy}, {translate: [0, 0, 2], material: "
           "plain},\n"
           "                {translate: [0, 0, 3], material: plain}, {translate: [0, 0, 4]}, {translate: [0, "
           "0.0002, 5]}]\n"),
      60);
  const std::array frictions{0.1, 0.2, 0.3, 0.0};
  for (int k = 0; k < 4; ++k)
    EXPECT_NEAR((frames[40].bodies[k + 1].velocity.x - frames[60].bodies[k + 1].velocity.x) / (0.2 * kG),
                frictions[k], 0.003);
  EXPECT_LT(body(frames.back(), "a.4").center_of_mass.y, -1);
  EXPECT_GT(body(frames.back(), "a.5").center_of_mass.y, body(frames.back(), "a.0").center_of_mass.y + 1e-5);
}

// The blow would strain the cube by a twentieth, so every step is easy if the whole cube responds to it.
TEST_P(Contacts, AFastColliderCarriesABodyAlongWithoutCrushingIt) {
  for (const int speed : {9, 12, 30}) {
    const auto frames =
        simulate(text("gravity: [0, 0, 0]\nbodies:\n  paddle: {mesh: {box: {size: [0.01, 1, 1]}}, "
                      "parameterization: static, motion: 'X + [",
                      speed, " * t, 0, 0]'}\n", cube("a", 0.05, kind("soft") + ", translate: [0.15, 0, 0]")),
                 4, {kEuler});
    for (const Frame& frame : frames) EXPECT_LT(frame.statistics.newton_iterations, 25) << speed;
    EXPECT_NEAR(body(frames.back(), "a").velocity.x, speed, 0.1 * speed);
    EXPECT_NEAR(body(frames.back(), "paddle").center_of_mass.x, 0.04 * speed, 1e-12);
    EXPECT_GT(body(frames.back(), "a").center_of_mass.x, 0.04 * speed);
  }
}

TEST_P(Contacts, HardStepsEndInBoundedTime) {
  const auto flattened = simulate(
      text("bodies:\n", kFloor,
           "  tet: {mesh: {vertices: [[0, 0.001, 0], [0.2, 0.001, 0], [0, 0.001, 0.2], [0.05, 0.1, 0.05]], "
           "tets: [[0, 2, 1, 3]]}, ",
           kind("soft", 1e4),
           "}\n  lid: {mesh: {grid: {size: [9, 9]}}, parameterization: static, translate: [0, 0.102, 0],"
           " motion: 'X - [0, min(t, 0.1), 0]'}"),
      15);
  EXPECT_LT(body(flattened.back(), "tet").center_of_mass.y, 0.002);

  const std::string beam = "mesh: {box: {size: [2, 0.2, 0.2], cells: [3, 1, 1]}}, " + kind("soft");
  const auto beams = simulate(text("time: {dt: 0.1, integrator: implicit_euler}\nbodies:\n", kFloor, "  a: {",
                                   beam, ", translate: [0, 0.5, 0]}\n  b: {", beam,
                                   ", translate: [0.1, 1.5, 0], rotate: {axis: [0, 1, 0.1], degrees: 70}}"),
                              20);
  EXPECT_LT(body(beams.back(), "b").center_of_mass.y, 0.31);
}

// The long steps give CCD something to cut, and the stated distance keeps the solution unique. With the
// automatic one and no friction, a corner of `b` can catch on either side of an edge of the dent that it
// makes.
TEST_P(Contacts, EveryMethodFindsTheSameSolution) {
  for (const char* second : {"soft", "affine", "rigid"}) {
    const std::string scene = text(
        "time: {integrator: implicit_euler}\ncontact: {friction: 0, distance: 0.001, stiffness: 1e5}\n"
        "solver: {newton: {tolerance: 1e-5}}\nbodies:\n",
        kFloor,
        cube("a", 0.2,
             kind("soft", 1e7) +
                 ", translate: [0, 0.115, 0], velocity: [0, -4, 0], rotate: {axis: [1, 0, 1], degrees: 5}",
             3),
        cube("b", 0.1,
             kind(second, 1e7) + ", translate: [0.01, 0.29, 0.02], velocity: [0, -8, 0], rotate: {axis: [1, "
                                 "0, 2], degrees: 10}"));
    const Frame plain = simulate(scene, 2, {"solver.newton.accelerate=false"}).back();
    const Frame usual = simulate(scene, 2).back();
    const Frame augmented = simulate(scene, 2, {"contact.method=augmented_lagrangian"}).back();
    EXPECT_FALSE(near(flat(usual.positions), flat(plain.positions), 0));
    EXPECT_FALSE(near(flat(usual.positions), flat(augmented.positions), 0)) << second;
    for (const Frame* frame : {&usual, &augmented})
      EXPECT_TRUE(near(flat(frame->positions), flat(plain.positions), 1e-5));
  }
}

TEST_P(Contacts, ATrialStateThatPenetratesIsNeverAFrame) {
  for (const char* body_kind : {"soft", "affine", "rigid", "cage"}) {
    const auto frames = simulate(
        "contact: {method: augmented_lagrangian}\nbodies:\n  wall: {mesh: {grid: {size: [4, 4], cells: [3, "
        "3]}}, parameterization: static}\n" +
            cube("a", 0.1,
                 kind(body_kind) + ", translate: [0, 0.3, 0], velocity: [3, -50, 0], rotate: {axis: [1, 2, "
                                   "3], degrees: 20}"),
        4, {"output.trace=true"});
    for (const Frame& frame : frames) {
      EXPECT_GT(body(frame, "a").center_of_mass.y, 0) << body_kind;
      EXPECT_EQ(count_of(frame.statistics.trace), frame.statistics.newton_iterations);
    }
  }
}

TEST_P(Contacts, KeepingTheHessianCostsNoAccuracy) {
  crossings_allowed = true;  // brute force is too slow here
  // Large enough for each back end to keep it.
  const std::string scene =
      text("time: {integrator: implicit_euler}\ncontact: {friction_iterations: 1}\nbodies:\n", kFloor,
           cube("a", 0.2, kind("soft", 1e5) + ", translate: [0, 0.102, 0], velocity: [0.5, -0.5, 0]",
                device->is_cuda() ? 26 : 8));
  const Frame exact = simulate(scene, 6, {"solver.newton={reuse: 0, tolerance: 1e-5}"}).back();
  const Frame fresh = simulate(scene, 6, {"solver.newton.reuse=0"}).back();
  const Frame kept = simulate(scene, 6).back();
  EXPECT_FALSE(near(flat(kept.positions), flat(fresh.positions), 0));
  for (const Frame* frame : {&fresh, &kept})
    EXPECT_TRUE(near(flat(frame->positions), flat(exact.positions), 1e-4));
}

// The old Hessian of a stiff cube that has turned gives useless steps.
TEST_P(Contacts, KeepingTheHessianCostsAPileOfStiffCubesFewIterations) {
  crossings_allowed = true;  // brute force is too slow here
  const std::string scene = R"(
time: {integrator: implicit_euler}
contact: {distance: 0.001, friction: 0.2, slip_velocity: 0.01, friction_iterations: 1}
solver: {newton: {tolerance: 0.05}, linear: {tolerance: 0.01}}
bodies:
  sheet:
    mesh: {grid: {size: [0.5, 0.5], cells: [20, 20]}}
    parameterization: soft
    elements: triangles
    thickness: 0.002
    density: 200
    energies: {membrane: {young: 5.0e6, poisson: 0.3}}
    pins: {border: {select: "max(abs(X[0]), abs(X[2])) > 0.249"}}
  cube:
    mesh: {box: {size: [0.03, 0.03, 0.03]}}
    parameterization: affine
    energies: {orthogonality: {stiffness: 1.0e8}}
    rotate: {axis: [1, 2, 3], degrees: 25}
    translate: [-0.1, 0.03, -0.1]
    instances: {grid: {count: [4, 4, 4], spacing: [0.051, 0.051, 0.055]}}
)";
  const auto iterations = [&](const std::vector<std::string>& overrides) {
    int total = 0;
    for (const Frame& frame : simulate(scene, 25, overrides)) total += frame.statistics.newton_iterations;
    return total;
  };
  EXPECT_LT(iterations({}), 1.15 * iterations({"solver.newton.reuse=0"}));
}

// The bar has enough tets for Hessians in single precision, which the hardest is far too stiff for.
TEST_P(Contacts, ABarThatSpinsFreelyDoesSoAtAnyStiffness) {
  crossings_allowed = true;  // brute force is too slow here
  for (const double young : {1e6, 1e13}) {
    const std::string scene = text(
        "gravity: [0, 0, 0]\nbodies:\n  bar: {mesh: {box: {size: [0.2, 0.05, 0.05], cells: [18, 5, 5]}}, ",
        kind("soft", young), ", angular_velocity: [0, 0, 30]}\n");
    const Frame usual = simulate(scene, 3).back();
    const Frame plain = simulate(scene, 3, {"solver.newton.accelerate=false"}).back();
    EXPECT_TRUE(near(flat(usual.positions), flat(plain.positions), 5e-6)) << young;
    EXPECT_NEAR(body(usual, "bar").angular_velocity.z,
                body(simulate(scene, 0).back(), "bar").angular_velocity.z,
                0.01 * body(usual, "bar").angular_velocity.z)
        << young;
  }
}

}  // namespace yasps

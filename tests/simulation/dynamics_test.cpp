#include "formats/scene/scene_reader.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(Dynamics, OnDevice);

TEST_P(Dynamics, EveryKindOfBodyFallsAsImplicitEulerSays) {
  for (const std::string& name : moving_kinds()) {
    for (const double dt : {0.01, 0.001}) {
      const auto frames = simulate(
          text("time: {dt: ", dt, ", substeps: 2}\nbodies:\n", cube("a", 0.2, kind(name))), 5, {kEuler});
      const BodyState& state = body(frames.back(), "a");
      EXPECT_TRUE(near(state.center_of_mass, {0, -kG * dt * dt * 10 * 11 / 2, 0}, 1e-9)) << name;
      EXPECT_TRUE(near(state.velocity, {0, -kG * dt * 10, 0}, 1e-7)) << name;
      EXPECT_NEAR(state.mass, 8, 1e-12) << name;
    }
  }
}

TEST_P(Dynamics, ARigidGrainThatFallsFurtherThanItsSizeNeedsNoRetry) {
  const auto frames = simulate(text("contact: {distance: 1e-5}\nbodies:\n",
                                    cube("a", 0.001, kind("rigid") + ", angular_velocity: [0, 100, 200]")),
                               5, {kEuler});
  EXPECT_NEAR(frames.back().bodies[0].center_of_mass.y, -kG * 1e-4 * 15, 1e-9);
  EXPECT_TRUE(warnings.empty());
}

TEST_P(Dynamics, Bdf2IsOfSecondOrder) {
  const auto error_with = [&](int steps) {
    const auto frames = simulate(
        text("time: {dt: ", 1.0 / steps, ", integrator: bdf2}\nbodies:\n", cube("a", 0.2, kind("affine"))),
        steps);
    return body(frames.back(), "a").center_of_mass.y + kG / 2;
  };
  EXPECT_NEAR(error_with(20) / error_with(40), 4, 0.05);
}

TEST_P(Dynamics, CollisionsKeepMomentum) {
  for (const std::string& name : moving_kinds()) {
    const auto frames = simulate(
        "gravity: [0, 0, 0]\nsolver: {newton: {tolerance: 1e-4}}\nbodies:\n" +
            cube("a", 0.2, kind(name, 1e5) + ", velocity: [1, 0.1, 0]") +
            cube(
                "b", 0.2,
                kind("soft", 1e5) +
                    ", density: 3000, translate: [0.25, 0.03, 0.05], rotate: {axis: [1, 2, 3], degrees: 10}"),
        15);
    const BodyState& a = body(frames.back(), "a");
    const BodyState& b = body(frames.back(), "b");
    EXPECT_GT(b.velocity.x, 0.15) << name;
    EXPECT_TRUE(near(a.mass * a.velocity + b.mass * b.velocity, {8, 0.8, 0}, 2e-3)) << name;
  }
}

TEST_P(Dynamics, StiffBodiesHaveTheirExactInertia) {
  for (const std::string name : {"affine", "rigid", "cage", "skinned"}) {
    const auto frames = simulate(
        "bodies:\n" +
            cube("a", 0.3, kind(name) + ", mass: 2, angular_velocity: [0, 180, 0], translate: [5, 6, 7]"),
        0);
    EXPECT_NEAR(frames[0].energies.at("kinetic"), 2 * 0.09 / 6 * kPi * kPi / 2, 1e-10) << name;
    EXPECT_TRUE(near(frames[0].bodies[0].center_of_mass, {5, 6, 7}, 1e-12));
  }
}

TEST_P(Dynamics, MassMayBeGivenAndTheShapeMayBeAnotherOrNone) {
  std::string matrix;  // 3 kg at the origin, with a second moment of 0.5 along each axis
  for (int k = 0; k < 144; ++k)
    matrix += text(k % 12 == 0 ? "[" : "", k % 13 != 0 ? 0 : (k < 36 ? 3 : 0.5), k % 12 == 11 ? "], " : ", ");
  crossings_allowed = true;
  const auto frames = simulate(text("bodies:\n", kFloor,
                                    "  proxy: {parameterization: affine, mass: 2, inertia: [1, 2, 2], "
                                    "center_of_mass: [1, 0, 0], rotate: {axis: [0, 0, 1], degrees: 90},"
                                    " angular_velocity: [0, 180 / pi, 0]}\n"
                                    "  matrix: {parameterization: affine, mass_matrix: [",
                                    matrix,
                                    "], angular_velocity: [0, 180 / pi, 0], translate: [3, 0.11, 0],"
                                    " collision: {box: {size: [0.2, 0.2, 0.2]}}}\n",
                                    cube("ghost", 0.2, "parameterization: rigid, collision: false")),
                               60);
  EXPECT_TRUE(near(body(frames[0], "proxy").center_of_mass, {0, 1, 0}, 1e-15));
  EXPECT_NEAR(frames[0].energies.at("kinetic"), 0.5 + 0.5, 1e-12);
  EXPECT_NEAR(body(frames.back(), "matrix").contact_force.y, 3 * kG, 0.3);
  EXPECT_LT(body(frames.back(), "ghost").center_of_mass.y, -1);
}

TEST_P(Dynamics, AHingeSwingsWithItsPeriod) {
  const auto frames = simulate(text(kHinge, "time: {dt: 0.01, integrator: bdf2}\nbodies:\n",
                                    "  bar: {mesh: {box: {size: [0.1, 1, 0.1]}}, parameterization: {type: "
                                    "hinge, pivot: [0, 0.5, 0], angle: 0.05}}"),
                               220);
  std::vector<double> passes;
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const double before = frames[k - 1].bodies[0].center_of_mass.x;
    const double now = frames[k].bodies[0].center_of_mass.x;
    if (before * now < 0) passes.push_back(frames[k].time - 0.01 * now / (now - before));
  }
  ASSERT_EQ(passes.size(), 3U);
  const double period = 2 * kPi * std::sqrt((1.01 / 12 + 0.25) / (kG * 0.5));
  EXPECT_NEAR(passes[2] - passes[0], period, 0.003 * period);
}

TEST_P(Dynamics, ARigidBodyTurnsManyTimesAndKeepsItsShape) {
  const auto frames = simulate("gravity: [0, 0, 0]\ntime: {integrator: bdf2}\nbodies:\n" +
                                   cube("a", 0.2, kind("rigid") + ", angular_velocity: [0, 0, 360]", 1),
                               300);
  double turned = 0;
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const Vec3 before = frames[k - 1].positions[1] - frames[k - 1].positions[0];
    const Vec3 now = frames[k].positions[1] - frames[k].positions[0];
    turned += std::atan2(cross(before, now).z, dot(before, now));
    ASSERT_NEAR(norm(now), 0.2, 1e-14);
  }
  EXPECT_NEAR(turned / (2 * kPi), 3, 0.05);
}

TEST_P(Dynamics, AHangingBarStretchesByItsModulus) {
  for (const std::string material : {"stable_neo_hookean", "macklin_mueller", "stvk"}) {
    const auto frames = simulate(
        text("time: {dt: 1}\nsolver: {newton: {tolerance: 1e-7}}\nbodies:\n  bar:\n    mesh: {box: {size: "
             "[0.1, 1, 0.1], cells: [2, 20, 2]}}\n",
             "    parameterization: soft\n    pins: {top: {select: 'X[1] > 0.499'}}\n    energies: {",
             material, ": {young: 1e7, poisson: 0}}"),
        3);
    // The centre of mass drops by two thirds of the lengthening.
    const double lengthening = 1000 * kG / (2 * 1e7);
    EXPECT_NEAR(-frames.back().bodies[0].center_of_mass.y, 2 * lengthening / 3, 0.01 * lengthening)
        << material;
  }
}

TEST_P(Dynamics, AnAffineBodyTakesAnElasticEnergyAndEachInstanceItsOwnStiffness) {
  const auto simulation = build(text("bodies:\n", kFloor,
                                     "  a:\n    mesh: {box: {size: [1, 1, 1]}}\n    parameterization: "
                                     "affine\n    translate: [0, 0.5008, 0]\n",
                                     "    energies: {orthogonality: false, stvk: {young: 1e6, poisson: 0}}\n",
                                     "    instances: [{}, {translate: [2, 0, 0], energies: {stvk: {young: "
                                     "4e6}}}, {translate: [4, 1, 0], fixed: true}]\ntime: {dt: 0.1}"));
  const auto frames = simulate(*simulation, 20);
  const auto strain = [&](int instance) {
    const std::vector<int> slots = simulation->surfaces()[instance].slots;
    return 1 - norm(frames.back().positions[slots[2]] - frames.back().positions[slots[0]]);
  };
  EXPECT_NEAR(strain(0), 1000 * kG / 2 / 1e6, 1e-4);
  EXPECT_NEAR(strain(1), 1000 * kG / 2 / 4e6, 3e-5);
  EXPECT_TRUE(near(body(frames.back(), "a.2").center_of_mass, {4, 1.5008, 0}, 1e-15));
}

TEST_P(Dynamics, PinsHoldMoveAndLetGo) {
  for (const std::string& name : moving_kinds()) {
    const auto simulation =
        build("bodies:\n" +
              cube("a", 0.2,
                   kind(name) + ", pins: {hook: {select: [6, 24], motion: 'X + [t, 0, 0]', until: 0.2}}"));
    const auto frames = simulate(*simulation, 30);
    const auto corner = [&](int frame) {
      return frames[frame].positions[simulation->surfaces()[0].slots[6]];
    };
    for (int frame = 0; frame <= 20; ++frame)
      ASSERT_TRUE(near(corner(frame), {-0.1 + 0.01 * frame, 0.1, -0.1}, name == "soft" ? 1e-16 : 1e-8))
          << name;
    EXPECT_NEAR(frames[30].bodies[0].velocity.y - frames[20].bodies[0].velocity.y, -kG * 0.1, 2e-2) << name;
  }
}

TEST_P(Dynamics, ASoftPinIsASpring) {
  const auto frames = simulate(
      "time: {dt: 0.5}\nbodies:\n  bead: {mesh: {vertices: [[0, 0, 0]]}, parameterization: soft, elements: "
      "points, mass: 2,"
      " pins: {select: [0], stiffness: 1000}}",
      10, {kEuler});
  EXPECT_NEAR(frames.back().positions[0].y, -2 * kG / 1000, 1e-9);
}

TEST_P(Dynamics, KeyframesInterpolateThroughWholeTurns) {
  const auto frames = simulate(
      "time: {dt: 0.05}\nbodies:\n  arm:\n    mesh: {vertices: [[1, 0, 0]]}\n    parameterization: static\n  "
      "  translate: [0, 5, 0]\n"
      "    motion: {keyframes: [{t: 0}, {t: 1, translate: [0, 0, 2], rotate: {axis: [0, 0, 1], degrees: "
      "720}}]}",
      25);
  EXPECT_TRUE(near(frames[5].positions[0], {-1, 5, 0.5}, 1e-12));
  EXPECT_TRUE(near(frames[2].positions[0], {std::cos(0.4 * kPi), 5 + std::sin(0.4 * kPi), 0.2}, 1e-12));
  EXPECT_TRUE(near(frames[25].positions[0], {1, 5, 2}, 1e-12));
}

TEST_P(Dynamics, RunsRepeatExactlyAndAgreeWithOneCpuThread) {
  const std::string yaml = text("solver: {newton: {tolerance: 1e-6}}\nbodies:\n", kFloor,
                                cube("a", 0.2, kind("soft", 1e5) + ", translate: [0, 0.102, 0]", 8),
                                cube("b", 0.1,
                                     kind("affine") + ", translate: [0.013, 0.265, 0.007], rotate: {axis: "
                                                      "[1, 2, 3], degrees: 7}, velocity: [0, -0.5, 0]"));
  const std::vector<Vec3> first = simulate(yaml, 4).back().positions;
  EXPECT_TRUE(near(flat(simulate(yaml, 4).back().positions), flat(first), 0));
  const std::unique_ptr<Device> one_thread = open_device(Backend::cpu, 1);
  Jit reference(*one_thread);
  Simulation simulation(parse_scene(yaml), reference);
  EXPECT_TRUE(
      near(flat(simulate(simulation, 4).back().positions), flat(first), device->is_cuda() ? 1e-6 : 0));
}

TEST_P(Dynamics, ASteelBlocksRoundOffDoesNotStallAThread) {
  const std::string thread = R"(
time: {dt: 0.02}
contact: {enabled: false}
solver: {newton: {tolerance: 1.0e-3}}
bodies:
  thread:
    {mesh: {line: {length: 0.1, cells: 8}}, parameterization: soft, elements: edges, thickness: 0.001, density: 100,
     translate: [2, 0, 0], energies: {stretch: {young: 1.0e5}}, pins: {end: {select: [0]}}}
)";
  const auto with_steel = [&](const std::string& keys) {
    return thread + cube("block", 1,
                         "parameterization: soft, density: 8000, energies: {neo_hookean: {young: 2.0e11, "
                         "poisson: 0.3}}, " +
                             keys,
                         1);
  };
  const auto end_of = [&](const std::string& scene, int frames, const std::vector<std::string>& overrides) {
    return simulate(*build(scene, overrides), frames).back().bodies[0].center_of_mass;
  };
  EXPECT_TRUE(
      near(end_of(with_steel("angular_velocity: [0.1, 0.2, 0.3]"), 30, {}), end_of(thread, 30, {}), 2e-4));
  // It hangs from its end, and its weight lowers its centre by density g L² / (3 E) more.
  EXPECT_TRUE(
      near(end_of(with_steel("rotate: {axis: [1, 0, 0], degrees: 5}, pins: {base: {select: 'X[1] < 0'}}"), 1,
                  {"time.integrator=static"}),
           {1.95, -0.05 - 100 * kG * 0.01 / 3e5, 0}, 2e-5));
}

TEST_P(Dynamics, ACubeSwingsFromOneCornerAsAPendulum) {
  // About the corner, across the diagonal r: I = m (s² / 6 + r²), and the angle obeys a'' = -m g r sin(a) /
  // I.
  const double r = 0.05 * std::sqrt(3.0);
  double angle = std::acos(0.05 / r);
  double rate = 0;
  for (int k = 0; k < 12'000; ++k)
    angle += 1e-5 * (rate -= 1e-5 * kG * r * std::sin(angle) / (0.01 / 6 + r * r));
  for (const char* name : {"rigid", "affine"}) {
    for (const char* pin : {"{select: [7]}", "{select: [7], stiffness: 1e8}"}) {
      const Frame last = simulate("time: {integrator: bdf2}\nbodies:\n" +
                                      cube("a", 0.1, kind(name) + ", pins: {top: " + pin + "}", 1),
                                  12)
                             .back();
      EXPECT_NEAR(last.bodies[0].center_of_mass.y, 0.05 - r * std::cos(angle), 5e-4) << name << pin;
    }
  }
}

}  // namespace yasps

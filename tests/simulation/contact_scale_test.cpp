// What contact gets right with nothing set: any size, clearances, flat meshes, and sticking.

#include <algorithm>

#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {
namespace {

std::string block(const std::string& name, Vec3 size, const std::string& keys) {
  return text("  ", name, ": {mesh: {box: {size: ", text_of(size), "}}, ", keys, "}\n");
}

// The speed that a body's spin about the vertical, which is in degrees a second, gives a point at `radius`.
double rim_speed(const BodyState& body, double radius) {
  return std::abs(body.angular_velocity.y) * kPi / 180 * radius;
}

// A square peg above a square hole of four walls, which a slider pushes in.
std::string peg_in_hole(double side, double clearance) {
  std::string yaml =
      "bodies:\n" + block("peg", side * Vec3{1, 4, 1},
                          text("parameterization: rigid, translate: [0, ", 2.6 * side, ", 0]"));
  for (const Vec3 way : {Vec3{1, 0, 0}, Vec3{-1, 0, 0}, Vec3{0, 0, 1}, Vec3{0, 0, -1}}) {
    yaml += block(text("wall", way.x + 2 * way.z + 2), {side, side, side},
                  text("parameterization: static, translate: [", exact_decimal((side + clearance) * way.x),
                       ", 0, ", exact_decimal((side + clearance) * way.z), "]"));
  }
  return text(yaml, "joints: {j: {type: slider, between: peg, axis: [0, -1, 0], motor: {velocity: ", 5 * side,
              "}}}\n");
}

}  // namespace

YASPS_ON_EVERY_BACKEND(ContactScales, OnDevice);

TEST_P(ContactScales, MillimetrePartsShareASceneWithMetreParts) {
  for (const std::string name : {"rigid", "affine", "soft"}) {
    const Frame last =
        simulate(
            text("bodies:\n", kFloor, cube("big", 1, "parameterization: rigid, translate: [2, 0.51, 0]", 1),
                 cube("a", 0.001,
                      kind(name) +
                          ", instances: [{translate: [0, 0.00052, 0]}, {translate: [0, 0.00154, 0]}]")),
            30)
            .back();
    EXPECT_NEAR(body(last, "a.1").center_of_mass.y, 0.001505, 1e-5) << name;
    EXPECT_NEAR(body(last, "a.1").center_of_mass.x, 0, 5e-5) << name;
    EXPECT_NEAR(body(last, "big").center_of_mass.y, 0.501, 0.001) << name;
  }
}

TEST_P(ContactScales, ABodyAtRestDoesNotFeelItself) {
  const std::string rod =
      "  a: {mesh: {line: {length: 0.01, cells: 40}}, parameterization: soft, elements: edges, thickness: "
      "0.0004, energies: {stretch: {young: 1000}}}\n";
  for (const std::string& bodies : {cube("a", 0.01, kind("soft", 1000) + ", scale: [1, 0.2, 1]", 6), rod}) {
    for (const char* distance : {"auto", "0.001", "0.1"}) {
      warnings.clear();
      const auto frames =
          simulate(text("gravity: [0, 0, 0]\ncontact: {distance: ", distance, "}\nbodies:\n", bodies), 2);
      EXPECT_TRUE(near(flat(frames.back().positions), flat(frames[0].positions), 1e-12)) << distance;
      EXPECT_EQ(frames.back().contacts, 0) << distance;
      EXPECT_TRUE(distance[0] != 'a' || warnings.empty());
    }
    ASSERT_EQ(warnings.size(), 1U);
    EXPECT_TRUE(mentions(warnings[0], {"`contact.distance` of 0.1 m is wider than the edges of 'a'"}));
  }
}

TEST_P(ContactScales, APegWithClearanceTouchesNothing) {
  for (const double side : {0.008, 2.0}) {
    const Frame last = simulate(peg_in_hole(side, side / 250), 30).back();
    EXPECT_EQ(last.contacts, 0);
    EXPECT_NEAR(last.joints[0].motor_force.value() / (kG * last.bodies[0].mass), -1, 0.01);
  }
  EXPECT_TRUE(warnings.empty());
}

TEST_P(ContactScales, AStatedDistanceThatIsWiderThanAClearanceGetsANote) {
  const auto frames = simulate(peg_in_hole(0.008, 5e-5), 40, {"contact={distance: 0.001, friction: 0}"});
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(mentions(warnings[0], {"wider than the clearance of 'peg'", "5e-05 m"}));
  // No stiffness opens a clearance, so the barrier must not go on growing.
  EXPECT_LT(frames[40].energies.at("contact"), 2 * frames[30].energies.at("contact"));
}

// The depths are 0.25 and 2.5 times the block's contact distance, which alone would give 290% and 12% too
// much.
TEST_P(ContactScales, AShallowPressHasItsTrueForceInDynamics) {
  const std::string lid = "  lid: {mesh: {box: {size: [2 * s, s, 2 * s]}}, translate: [0, 1.52 * s, 0], ";
  const std::string scripted = lid + "parameterization: static, motion: 'X - [0, travel, 0]'}\n";
  const std::string motored =
      lid +
      "parameterization: rigid}\njoints:\n  ram: {type: slider, between: lid, axis: [0, -1, 0], "
      "motor: {position: travel}}\n";
  for (const auto& [size, young, strain, integrator, press] :
       {std::tuple{0.1, 1e6, 1e-2, "auto", scripted},
        {0.1, 2e11, 1e-3, "auto", scripted},
        {1e-3, 1e5, 1e-3, "auto", motored},
        {10.0, 1e10, 1e-3, "implicit_euler", scripted}}) {
    const std::vector<Frame> frames = simulate(
        text("time: {integrator: ", integrator,
             "}\ngravity: [0, 0, 0]\ncontact: {friction: 0}\nparameters: {s: ", size,
             ", travel: 's * (0.02 + ", strain, ") * (1 - cos(pi * min(t / 0.3, 1))) / 2'}\nbodies:\n",
             kFloor,
             "  b: {mesh: {box: {size: [s, s, s], cells: [2, 2, 2]}}, parameterization: soft, order: 1, "
             "translate: [0, 0.51 * s, 0], energies: {linear: {poisson: 0.3, young: ",
             young, "}}}\n", press),
        40);
    EXPECT_NEAR(body(frames[40], "lid").contact_force.y / (young * strain * size * size), 1, 0.025)
        << size << " " << young;
  }
}

// Each press is by less than the body's contact distance, except the last of the block's.
TEST_P(ContactScales, AShallowPressHasItsTrueForceInStatics) {
  const auto press = [&](double size, const std::string& body_keys, const std::string& depth, int frames) {
    return simulate(
        text("time: {integrator: static, dt: 1}\ngravity: [0, 0, 0]\ncontact: {friction: 0}\n"
             "parameters: {s: ",
             size, ", depth: '", depth, "'}\nbodies:\n", kFloor,
             "  lid: {mesh: {box: {size: [2 * s, s, 2 * s]}}, parameterization: static, "
             "translate: [0, 1.52 * s, 0], motion: 'X - [0, s * (0.02 * min(t, 1) + depth), 0]'}\n",
             body_keys),
        frames);
  };
  const std::string block =
      "  b: {mesh: {box: {size: [s, s, s], cells: [2, 2, 2]}}, parameterization: soft, order: 1, "
      "translate: [0, 0.51 * s, 0], energies: {linear: {young: 1.0e6, poisson: 0.3}}}";
  for (const double size : {1e-3, 10.0}) {
    const std::vector<Frame> frames = press(size, block, "4.0e-4 * t^3", 3);
    for (int frame = 1; frame <= 3; ++frame) {
      EXPECT_NEAR(body(frames[frame], "lid").contact_force.y / (400 * size * size * std::pow(frame, 3)), 1,
                  0.01)
          << size << " " << frame;
    }
  }
  // A lid that stops just short of the block does not touch it.
  EXPECT_EQ(body(press(1, block, "-1.0e-4 * t", 1)[1], "lid").contact_force.y, 0);
  // A rigid plate between the two has gaps of its own.
  const std::string stack =
      "  plate: {mesh: {box: {size: [1.5, 0.5, 1.5]}}, parameterization: rigid, translate: [0, 0.765, 0]}\n"
      "  b: {mesh: {box: {size: [1, 0.5, 1], cells: [2, 2, 2]}}, parameterization: soft, order: 1, "
      "translate: [0, 0.26, 0], energies: {linear: {young: 1.0e6, poisson: 0.3}}}";
  EXPECT_NEAR(body(press(1, stack, "1.0e-3 * t", 1)[1], "lid").contact_force.y, 2000, 20);
  EXPECT_EQ(warnings, std::vector<std::string>{});
}

// Only inertia resists the paddle, so no depth is stated and a narrow distance would gain nothing. It
// accelerates 5.5 kg at 2 m/s².
TEST_P(ContactScales, AFreeMechanismThatIsPushedKeepsItsWholeDistance) {
  const std::vector<Frame> frames = simulate(R"(
gravity: [0, 0, 0]
contact: {friction: 0.5}
bodies:
  paddle: {mesh: {box: {size: [0.02, 0.2, 0.2]}}, parameterization: static, translate: [-0.0601, 0, 0], motion: "X + [t^2, 0, 0]"}
  block: {mesh: {box: {size: [0.1, 0.1, 0.1], cells: [2, 2, 2]}}, parameterization: soft, energies: {linear: {young: 1.0e8}}}
  a: {mesh: {box: {size: [0.1, 0.15, 0.15]}}, parameterization: rigid, translate: [0.1001, 0, 0]}
  b: {mesh: {box: {size: [0.1, 0.15, 0.15]}}, parameterization: rigid, translate: [0.25, 0, 0]}
joints:
  weld: {type: fixed, between: [a, b]})",
                                             60);
  double force = 0;
  for (int frame = 41; frame <= 60; ++frame) force -= body(frames[frame], "paddle").contact_force.x / 20;
  EXPECT_NEAR(force, 11, 0.3);
  EXPECT_GT(frames.back().min_distance.value(), 1e-5);
}

TEST_P(ContactScales, ABodyThatOnlyRestsKeepsItsWholeDistanceInStatics) {
  const std::vector<Frame> frames = simulate(
      text("time: {integrator: static}\nbodies:\n", kFloor,
           "  b: {mesh: {box: {size: [1, 1, 1]}}, parameterization: rigid, translate: [0, 0.51, 0]}"),
      3);
  const double gap = body(frames[1], "b").center_of_mass.y - 0.5;
  EXPECT_GT(gap, 1.5e-3 / 4);
  EXPECT_NEAR(body(frames[3], "b").center_of_mass.y - 0.5, gap, 0.02 * gap);
  EXPECT_LE(frames[3].statistics.newton_iterations, 3);
}

// It lands with its corners over the floor's vertices, and then slides across its edges at a slant.
TEST_P(ContactScales, AFlatMeshPushesNothingSideways) {
  for (const std::string name : {"rigid", "affine", "soft"}) {
    for (const char* floor : {"{grid: {size: [4, 4], cells: [16, 16]}}",
                              "{box: {size: [4, 0.2, 4], cells: [8, 1, 5]}}, translate: [0, -0.1, 0]"}) {
      for (const Vec3 velocity : {Vec3{}, Vec3{2, 0, 0.7}}) {
        const Frame last =
            simulate(
                text("contact: {friction: 0, distance: 0.01}\nbodies:\n  floor: {mesh: ", floor,
                     ", parameterization: static}\n",
                     cube("a", 0.5,
                          text(kind(name), ", translate: [0, 0.265, 0], velocity: ", text_of(velocity)))),
                30)
                .back();
        EXPECT_GT(last.bodies[1].center_of_mass.y, 0.24);
        EXPECT_TRUE(near({last.bodies[1].velocity.x, 0, last.bodies[1].velocity.z}, velocity, 5e-4))
            << name << floor;
      }
    }
  }
}

// A cube overhangs a divided rail on both sides, so it rests on the rail's creases. It lands with its edges
// over their vertices, or creeps across them with too little energy to climb any bump.
TEST_P(ContactScales, AStraightCreasePushesNothingAlongIt) {
  for (const double size : {0.01, 1.0, 30.0}) {
    const auto scaled = [&](double x, double y, double z) { return text_of(size * Vec3{x, y, z}); };
    const std::string solid = text("{box: {size: ", scaled(0.4, 0.05, 0.05),
                                   ", cells: [8, 1, 2]}}, translate: ", scaled(0, -0.025, 0));
    const std::string sheet = text("{grid: {size: [", 0.4 * size, ", ", 0.05 * size, "], cells: [8, 2]}}");
    for (const auto& [rail, name] : {std::pair(solid, "rigid"), std::pair(sheet, "affine")}) {
      for (const double speed : {0.0, 0.01 * std::sqrt(size)}) {
        const BodyState last =
            simulate(text("time: {dt: ", 0.01 * std::sqrt(size), "}\ncontact: {friction: 0}\nbodies:\n",
                          "  rail: {mesh: ", rail, ", parameterization: static}\n",
                          block("a", 0.1 * size * Vec3{1, 1, 1},
                                text(kind(name), ", velocity: [", speed, ", 0, 0], translate: ",
                                     speed == 0 ? scaled(0, 0.065, 0) : scaled(-0.002, 0.0503, 0)))),
                     40)
                .back()
                .bodies[1];
        EXPECT_NEAR(last.center_of_mass.y, 0.05 * size, 0.001 * size) << size << name;
        EXPECT_NEAR(last.velocity.x, speed, 1e-4 * std::sqrt(size)) << size << name;
      }
    }
  }
}

// A cube lands without friction, with its corners on the slab's vertices or on its diagonal edges. It lands
// at 0.5 √size m/s, and may keep a hundredth of that sideways, at its centre or at its rim.
TEST_P(ContactScales, ASoftSlabPushesNothingSideways) {
  struct Case {
    double size;
    double side;  // of the cube, in cells
    double young;
    const char* kind;
  };
  for (const auto& [size, side, young, name] : {Case{1, 2, 1e6, "rigid"}, Case{1, 1.4, 1e9, "affine"},
                                                Case{0.01, 2, 1e7, "rigid"}, Case{10, 1.4, 1e7, "rigid"}}) {
    const double cell = 0.05 * size;
    const BodyState last =
        simulate(text("time: {dt: ", 0.01 * std::sqrt(size), "}\ncontact: {friction: 0}\nbodies:\n",
                      "  slab: {mesh: {box: {size: ", text_of(cell * Vec3{8, 1, 8}),
                      ", cells: [8, 1, 8]}}, parameterization: soft, order: 1, energies: "
                      "{stable_neo_hookean: {young: ",
                      young, ", poisson: 0.3}}, pins: {base: {select: 'X[1] < 0'}}}\n",
                      block("a", side * cell * Vec3{1, 1, 1},
                            text(kind(name), ", translate: [0, ", (0.8 + side / 2) * cell, ", 0]"))),
                 20)
            .back()
            .bodies[1];
    const double allowed = 0.005 * std::sqrt(size);
    EXPECT_NEAR(last.center_of_mass.y, (0.5 + side / 2) * cell, 0.3 * cell) << size << ' ' << side;
    EXPECT_LT(std::hypot(last.velocity.x, last.velocity.z), allowed) << size << ' ' << side;
    EXPECT_LT(rim_speed(last, side * cell / 2), allowed) << size << ' ' << side;
  }
}

// Neither block fits on the other, so the edges of each cross the inner edges of the other. The stiffest
// bounces, and is stopped before it lands again: it is tilted by then, so it is truly pushed sideways.
TEST_P(ContactScales, SoftBlocksThatOverhangEachOtherPushNothingSideways) {
  for (const auto& scale : {std::tuple(0.1, 1e6, 15), {0.1, 1e9, 12}, {3.0, 1e8, 15}}) {
    const double size = std::get<0>(scale);
    const double young = std::get<1>(scale);
    const auto soft_block = [&](int cells, double height) {
      return text("{mesh: {box: {size: ", text_of(size * Vec3{1, 0.5, 1}), ", cells: [", cells, ", 2, ",
                  cells, "]}}, parameterization: soft, energies: {stable_neo_hookean: {young: ", young,
                  "}}, translate: [0, ", height * size, ", 0], ");
    };
    const BodyState last =
        simulate(text("time: {dt: ", 0.03 * std::sqrt(size), "}\ncontact: {friction: 0}\nbodies:\n",
                      "  low: ", soft_block(4, 0.25), "pins: {base: {select: 'X[1] < ", 0.01 * size, "'}}}\n",
                      "  top: ", soft_block(3, 0.85), "rotate: {axis: [0, 1, 0], degrees: 45}}\n"),
                 std::get<2>(scale))
            .back()
            .bodies[1];
    EXPECT_NEAR(last.center_of_mass.y, 0.8 * size, 0.06 * size) << size << ' ' << young;
    EXPECT_LT(std::hypot(last.velocity.x, last.velocity.z), 0.005 * std::sqrt(size)) << size << ' ' << young;
  }
}

// What lands is too wide to fit on what carries it, and its edges come down a hair beside rows of vertices.
TEST_P(ContactScales, AnOverhungBlockOrRodPushesNothingSideways) {
  for (const double size : {0.01, 1.0}) {
    const auto scaled = [&](double x, double y, double z) { return text_of(size * Vec3{x, y, z}); };
    const std::string elastic =
        text("{mesh: {box: {size: ", scaled(0.1, 0.1, 0.1), ", cells: [4, 4, 4]}}, parameterization: soft, ",
             "order: 1, energies: {stable_neo_hookean: {young: ", 1e9 * size, "}}, ");
    const std::string pedestal = text(elastic, "translate: ", scaled(0, -0.05, 0),
                                      ", pins: {base: {select: 'X[1] < ", -0.099 * size, "'}}}");
    const std::string steel = text("{young: ", 2e11 * size, "}");
    const std::string rails = text("{mesh: {line: {length: ", 0.4 * size,
                                   ", cells: 16}}, parameterization: soft, elements: edges, ",
                                   "thickness: ", 0.01 * size, ", energies: {stretch: ", steel,
                                   ", rod_bending: ", steel, "}, pins: {ends: {select: 'abs(X[0]) > ",
                                   0.17 * size, "'}}, instances: [{translate: ", scaled(0, -0.005, 0.03),
                                   "}, {translate: ", scaled(0, -0.005, -0.03), "}]}");
    const std::string plank =
        text("{mesh: {box: {size: ", scaled(0.05, 0.1, 0.2), "}}, parameterization: rigid, ");
    for (const auto& [low, top] : {std::pair(pedestal, plank), {pedestal, elastic}, {rails, plank}}) {
      const BodyState last =
          simulate(text("time: {dt: ", 0.01 * std::sqrt(size), "}\ncontact: {friction: 0}\nbodies:\n",
                        "  top: ", top, "translate: ", scaled(1e-4, 0.051, 0), "}\n  low: ", low, "\n"),
                   15)
              .back()
              .bodies[0];
      const double allowed = 0.002 * std::sqrt(size);
      EXPECT_NEAR(last.center_of_mass.y, 0.05 * size, 0.002 * size) << low << top;
      EXPECT_LT(std::hypot(last.velocity.x, last.velocity.z), allowed) << low << top;
      EXPECT_LT(rim_speed(last, 0.05 * size), allowed) << low << top;
    }
  }
}

TEST_P(ContactScales, ATautSheetPushesNothingSideways) {
  const BodyState last = simulate(R"(
contact: {friction: 0}
bodies:
  plate:
    mesh: {grid: {size: [0.4, 0.4], cells: [8, 8]}}
    parameterization: soft
    elements: triangles
    thickness: 0.003
    energies: {membrane: {young: 2.0e11}, bending: {young: 2.0e11}}
    pins: {rim: {select: "max(abs(X[0]), abs(X[2])) > 0.19"}}
  a: {mesh: {box: {size: [0.1, 0.1, 0.1]}}, parameterization: rigid, translate: [0, 0.0665, 0]})",
                                  20)
                             .back()
                             .bodies[1];
  EXPECT_NEAR(last.center_of_mass.y, 0.0515, 0.015);
  EXPECT_LT(std::hypot(last.velocity.x, last.velocity.z), 0.005);
  EXPECT_LT(rim_speed(last, 0.05), 0.005);
}

TEST_P(ContactScales, APlanarLinePushesNothingSideways) {
  const Frame last = simulate(R"(
dimension: 2
contact: {friction: 0, distance: 0.01}
bodies:
  floor: {mesh: {line: {length: 4, cells: 50}}, parameterization: static}
  a: {mesh: {box: {size: [0.3, 0.3]}}, parameterization: rigid, translate: [-1, 0.158], velocity: [1.3, 0]})",
                              60)
                         .back();
  EXPECT_NEAR(last.bodies[1].velocity.x, 1.3, 1e-5);
}

// Whatever triangles and vertices lie near it, a point has the barrier of its distance from a plane.
TEST_P(ContactScales, APointCountsOnceAgainstAFlatMesh) {
  const auto energy_at = [&](Vec3 point) {
    return build(text("contact: {distance: 0.3}\nbodies:\n  floor: {mesh: {grid: {size: [2, 2], cells: [10, "
                      "10]}}, parameterization: static}\n",
                      "  a: {mesh: {vertices: [", text_of(point),
                      "]}, parameterization: soft, elements: points, mass: 1}\n"))
        ->frame()
        .energies.at("contact");
  };
  const double above_a_vertex = energy_at({0, 0.1, 0});
  EXPECT_GT(above_a_vertex, 0);
  for (const Vec3 point : {Vec3{0.1, 0.1, 0}, Vec3{0.1, 0.1, 0.1}, Vec3{0.2, 0.1, -0.4}})
    EXPECT_NEAR(energy_at(point) / above_a_vertex, 1, 1e-12);
  for (int trial = 0; trial < 10; ++trial)
    EXPECT_NEAR(energy_at({uniform(-0.5, 0.5), 0.1, uniform(-0.5, 0.5)}) / above_a_vertex, 1, 1e-12);
}

TEST_P(ContactScales, WhatSticksDoesNotCreep) {
  for (const std::string name : {"rigid", "affine"}) {
    for (const char* integrator : {"auto", "implicit_euler"}) {
      const auto frames =
          simulate(text("time: {substeps: 20, integrator: ", integrator,
                        "}\ngravity: [4.5, -10, 0]\ncontact: {friction: 0.5}\nbodies:\n", kFloor,
                        block("a", {0.1, 0.025, 0.1}, kind(name) + ", translate: [0, 0.0126, 0]")),
                   15);
      EXPECT_NEAR(frames[15].bodies[1].center_of_mass.x, frames[3].bodies[1].center_of_mass.x, 1e-6)
          << name << integrator;
    }
  }
}

TEST_P(ContactScales, ABlockRidesATurntableWithoutCreeping) {
  const auto frames =
      simulate(text("contact: {friction: 0.8}\nbodies:\n",
                    block("table", {1, 0.1, 1},
                          "parameterization: static, translate: [0, -0.05, 0], motion: 'rotation([0, 1, 0], "
                          "select(t < 1, 2 * t^2, 4 * t - 2)) * X'"),
                    block("a", {0.05, 0.02, 0.05}, "parameterization: rigid, translate: [0.3, 0.01005, 0]")),
               300);
  const Vec3 center = frames.back().bodies[1].center_of_mass;
  EXPECT_TRUE(near({center.x, 0, center.z}, {0.3 * std::cos(10), 0, -0.3 * std::sin(10)}, 2e-4));
}

TEST_P(ContactScales, ASlabThatLandsInsideTheConeStopsThere) {
  for (const double size : {0.004, 0.4, 10.0}) {
    const double speed = 8 * std::sqrt(size);
    const Frame last = simulate(text("time: {dt: ", 0.016 * std::sqrt(size),
                                     "}\ncontact: {friction: 0.5}\nbodies:\n", kFloor,
                                     block("a", size * Vec3{1, 0.05, 1},
                                           text("parameterization: rigid, translate: [0, ", 0.029 * size,
                                                ", 0], velocity: [", 0.4 * speed, ", ", -speed, ", 0]"))),
                                20)
                           .back();
    EXPECT_NEAR(last.bodies[1].center_of_mass.x, 0.0016 * size, 0.002 * size) << size;
  }
}

// Each card needs a friction of at least cot(75°) / 2 = 0.134 at its foot.
TEST_P(ContactScales, AHouseOfCardsStands) {
  const auto card = [](int side) {
    return block(text("card", side + 1), {0.0005, 0.09, 0.06},
                 text("parameterization: rigid, rotate: {axis: [0, 0, 1], degrees: ", 15 * side,
                      "}, translate: [", side,
                      " * (0.045 * sin(pi / 12) + 0.00025 * cos(pi / 12) + 2e-5), 0.045 * cos(pi / 12) + "
                      "0.00025 * sin(pi / 12) + 4e-5, 0]"));
  };
  const std::string yaml = text("bodies:\n", kFloor, card(-1), card(1));
  const auto frames = simulate(yaml, 500, {"contact.friction=0.2"});
  EXPECT_NEAR(frames[500].bodies[1].center_of_mass.y, frames[0].bodies[1].center_of_mass.y, 1e-4);
  EXPECT_TRUE(near(frames[500].bodies[1].center_of_mass, frames[100].bodies[1].center_of_mass, 1e-6));
  EXPECT_LT(simulate(yaml, 100, {"contact.friction=0.1"}).back().bodies[1].center_of_mass.y, 0.01);
}

TEST_P(ContactScales, AnAffineBodyStaysRigidUnlessItsStiffnessIsStated) {
  for (const double load : {1e4, 1e6}) {
    const std::string yaml =
        text("bodies:\n", kFloor, cube("a", 0.1, "parameterization: affine, translate: [0, 0.0502, 0]", 1),
             block("load", {0.3, 0.1, 0.3},
                   text("parameterization: rigid, mass: ", load, ", translate: [0, 0.16, 0]")));
    const auto worst_strain = [&](const std::vector<std::string>& settings) {
      const auto simulation = build(yaml, settings);
      const std::vector<int> slots = simulation->surfaces()[0].slots;
      double worst = 0;
      for (const Frame& frame : simulate(*simulation, 15)) {
        const auto [low, high] =
            std::ranges::minmax(slots, {}, [&](int slot) { return frame.positions[slot].y; });
        worst = std::max(worst, 1 - (frame.positions[high].y - frame.positions[low].y) / 0.1);
      }
      return worst;
    };
    EXPECT_LT(worst_strain({}), 0.002) << load;
    EXPECT_LT(worst_strain({"bodies.a.energies.orthogonality.stiffness=auto"}), 0.002) << load;
    if (load > 1e5) continue;  // it would be crushed flat
    EXPECT_GT(worst_strain({"bodies.a.energies.orthogonality.stiffness=1e8"}), 0.01);
  }
}

}  // namespace yasps

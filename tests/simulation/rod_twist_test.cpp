// The twist of rods against the theory of elastic rods.

#include "engine/base/files.h"
#include "engine/simulation/bodies/saved_frames.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class TwistingRods : public OnDevice {
 protected:
  // A mesh along a curve, whose parameter runs from 0 to 1. Every third edge runs backward.
  static std::string curve(int edges, bool is_closed, const std::function<Vec3(double)>& at) {
    std::vector<std::string> points;
    std::vector<std::string> pairs;
    const int count = is_closed ? edges : edges + 1;
    for (int k = 0; k < count; ++k) {
      const Vec3 x = at(static_cast<double>(k) / edges);
      points.push_back(
          text("[", exact_decimal(x.x), ", ", exact_decimal(x.y), ", ", exact_decimal(x.z), "]"));
    }
    for (int k = 0; k < edges; ++k)
      pairs.push_back(k % 3 == 1 ? text("[", (k + 1) % count, ", ", k, "]")
                                 : text("[", k, ", ", (k + 1) % count, "]"));
    return text("{vertices: [", joined(points), "], edges: [", joined(pairs), "]}");
  }
  // Of wire 2 mm thick, 40 mm across, with a pitch of 5 mm.
  static std::string coil(int turns, int per_turn) {
    return curve(turns * per_turn + 1, false, [=](double s) {
      const double turn = s * (turns + 1.0 / per_turn);
      return Vec3{0.02 * std::cos(2 * kPi * turn), -0.005 * turn, 0.02 * std::sin(2 * kPi * turn)};
    });
  }
  static std::string rod(const std::string& mesh, const std::string& keys) {
    return text(
        "time: {integrator: static, dt: 1}\ngravity: [0, 0, 0]\ncontact: {enabled: false}\nbodies:\n  b: "
        "{mesh: ",
        mesh,
        ", parameterization: soft, elements: edges, thickness: 0.002, density: 8000, energies: {stretch: &m "
        "{young: 2.0e11, poisson: 0.25}, rod_bending: *m}, ",
        keys, "}\n");
  }
  static std::vector<Vec3> points_of(Simulation& simulation) {
    const std::vector<double> values = simulation.read({ArrayName::Of::body, "b", "positions"});
    std::vector<Vec3> points;
    for (std::size_t k = 0; k < values.size(); k += 3)
      points.push_back({values[k], values[k + 1], values[k + 2]});
    return points;
  }
  static double stored(const Frame& frame) { return frame.energies.at("rod_bending"); }

  static constexpr double kShear = 8e10;
  static constexpr double kTorsion = kShear * kPi / 32 * 16e-12;
  const std::string line = "{line: {length: 0.1, cells: 10}}";
};

YASPS_ON_EVERY_BACKEND(Rods, TwistingRods);

// The twist lies between the middles of the end edges.
TEST_P(Rods, APinTwistsARodByItsAngleOrByItsMotion) {
  const auto energy = [&](const std::string& end, const std::vector<std::string>& overrides = {}) {
    return stored(simulate(rod(line, "pins: {wall: {select: [0, 1]}, end: {select: [9, 10], " + end + "}}"),
                           3, overrides)
                      .back());
  };
  const double expected = kTorsion * std::pow(1.5 * kPi, 2) / (2 * 0.09);
  EXPECT_NEAR(energy("twist: 90 * t"), expected, 1e-6 * expected);
  EXPECT_NEAR(energy("twist: pi / 2 * t", {"angles=radians"}), expected, 1e-6 * expected);
  EXPECT_NEAR(energy("motion: 'rotation([1, 0, 0], pi / 2 * t) * X'"), expected, 1e-6 * expected);
  EXPECT_NEAR(
      energy(
          "twist: -90 * t, motion: {keyframes: [{t: 0}, {t: 3, rotate: {axis: [1, 0, 0], degrees: 270}}]}"),
      0, 1e-9);
  EXPECT_NEAR(energy("twist: 90 * t, until: 2"), 0, 1e-9);
  // Springs of k at both ends of an edge l long give it k l² / 2, which here is as stiff as the rod.
  EXPECT_NEAR(energy(text("twist: 90 * t, stiffness: ", exact_decimal(2e4 * kTorsion / 0.09))), expected / 4,
              1e-5 * expected);
  // A rectangle of 2 by 1 has the torsion constant 0.229 a b³.
  EXPECT_NEAR(energy("twist: 90 * t", {"bodies.b.section.width=0.004"}),
              expected * kShear * 0.229 * 32e-12 / kTorsion, 5e-3 * expected);
  EXPECT_TRUE(fails_with<InputError>([&] { build(rod(line, "pins: {p: {select: [0, 2], twist: 1}}")); },
                                     {"pins.p.twist", "both ends"}));
  EXPECT_TRUE(fails_with<InputError>([&] { build(rod(line, "section: {width: 0.01, normal: [1, 0, 0]}")); },
                                     {"section.normal", "edge 0"}));
}

// Its rate is G d⁴ / 8 D³ n. A polygon is shorter than its circle, and its edges lie nearer to the axis.
TEST_P(Rods, ACoilSpringHasItsRateOnAnyMesh) {
  for (const int per_turn : {16, 40}) {
    const int last = 4 * per_turn;
    const Frame frame =
        simulate(rod(coil(4, per_turn), text("pins: {top: {select: [0, 1]}, end: {select: [", last, ", ",
                                             last + 1, "], motion: 'X - [0, 0.001, 0]'}}")),
                 1)
            .back();
    const double half_angle = kPi / per_turn;
    const double polygon = std::pow(std::cos(half_angle), 2) * std::sin(half_angle) / half_angle;
    EXPECT_NEAR(frame.bodies[0].pins.at("end").force.y, -0.625 / polygon, 0.004) << per_turn;
    // The CPU factors a rod's band, where block Jacobi would take thousands of iterations.
    if (GetParam() != Backend::cpu) continue;
    EXPECT_LE(frame.statistics.linear_iterations, 2 * frame.statistics.newton_iterations) << per_turn;
  }
}

// A load across the plane of a quarter circle moves its tip by F R³ (π / 4 EI + (3π / 4 - 2) / GJ).
TEST_P(Rods, ACurvedRodKeepsItsPlaneAndAFlatOneBendsMoreEasilyOneWay) {
  const auto sag = [&](const std::string& mesh, const std::vector<std::string>& overrides = {}) {
    std::vector<std::string> all = overrides;
    all.emplace_back("bodies.b.energies.force={select: [40], total: [0, -0.01, 0]}");
    const auto simulation = build(rod(mesh, "pins: {wall: {select: [0, 1]}}"), all);
    simulate(*simulation, 1);
    return -points_of(*simulation).back().y;
  };
  const double arc = 1e-5 * (kPi / 4 / (1.25 * kTorsion) + (3 * kPi / 4 - 2) / kTorsion);
  EXPECT_NEAR(sag(curve(40, false,
                        [](double s) {
                          const double angle = (40 * s - 0.5) / 39.5 * kPi / 2;
                          return 0.1 * Vec3{std::cos(angle), 0, std::sin(angle)};
                        })),
              arc, 0.005 * arc);
  const std::string beam = "{line: {length: 0.1, cells: 40}}";
  const double flat = 0.01 * std::pow(0.09875, 3) / (3 * 2e11 * 0.006 * 8e-9 / 12);
  EXPECT_NEAR(sag(beam, {"bodies.b.section={width: 0.006}"}), flat, 0.005 * flat);
  EXPECT_NEAR(sag(beam, {"bodies.b.section={width: 0.006, normal: [0, 0, 1]}"}), flat / 9, 0.005 * flat / 9);
}

// Most of its edges end up opposite to where they began.
TEST_P(Rods, AThreadThatIsClampedUprightFallsOverInOneStaticStep) {
  const auto simulation = build(rod("{line: {length: 0.5, cells: 30}}",
                                    "rotate: {axis: [0, 0, 1], degrees: 92}, pins: {wall: {select: [0, 1]}}"),
                                {"gravity=[0.342, -9.81, 0.01]",
                                 // The default allows 0.5 mm, which is three times what is asked below.
                                 "solver.newton.tolerance=1e-5",
                                 "bodies.b.energies={stretch: {young: 8.0e7}, rod_bending: {young: 1.5e7}}"});
  simulate(*simulation, 1);
  const std::vector<Vec3> x = points_of(*simulation);
  EXPECT_TRUE(near(normalized(x[30] - x[20]), normalized(Vec3{0.342, -9.81, 0.01}), 1e-3));
}

// Michell: a ring leaves its plane once it holds √3 EI / GJ turns.
TEST_P(Rods, ATwistedRingBucklesAtMichellsTwist) {
  const std::string ring = curve(48, true, [](double s) {
    return Vec3{std::cos(2 * kPi * s), 0, std::sin(2 * kPi * s)} / (2 * kPi);
  });
  const auto growth = [&](double share) {
    const auto simulation =
        build(rod(ring, "pins: {}"),
              {"time={dt: 0.002}", "bodies.b.energies.drag.rate=300",
               "bodies.b.parameterization={type: soft, point: 'X + [0, 0.04 * X[0] * X[2], 0]'}",
               text("bodies.b.energies.rod_bending={young: 2.0e11, poisson: 0.25, straight: true, turns: ",
                    share * std::sqrt(3.0) * 1.25, "}")});
    const auto height_after = [&](int frames) {
      simulate(*simulation, frames);
      return bounds_of(points_of(*simulation)).size().y;
    };
    const double before = height_after(30);
    return height_after(60) / before;
  };
  EXPECT_LT(growth(0.97), 0.97);
  EXPECT_GT(growth(1.03), 1.03);
}

// The free edge has the inertia ρ J l, on a spring of G J / l.
TEST_P(Rods, ASpinningSectionSwingsAsATorsionPendulum) {
  const double rate = std::sqrt(kShear / 8000) / 0.05;
  const auto frames = simulate(rod("{line: {length: 0.1, cells: 2}}",
                                   "pins: {wall: {select: [0, 1]}}, angular_velocity: [180000, 0, 0]"),
                               120, {text("time={dt: ", exact_decimal(0.05 / rate), "}")});
  const double spin = 8000 * kTorsion / kShear * 0.05 * std::pow(1000 * kPi, 2) / 2;
  for (const Frame& frame : std::span(frames).subspan(1)) {
    EXPECT_NEAR(stored(frame), spin * std::pow(std::sin(rate * frame.time), 2), 0.01 * spin) << frame.number;
    EXPECT_NEAR(stored(frame) + frame.energies.at("kinetic"), spin, 0.01 * spin) << frame.number;
  }
}

TEST_P(Rods, SectionsFollowAnyStartOrEditAndOlderCheckpoints) {
  const std::string scene = rod(coil(2, 12), "pins: {}");
  const auto simulation = build(scene);
  const Mat3 turn = rotation_about(normalized(Vec3{1, 2, 0.5}), 3);
  simulation->write({ArrayName::Of::body, "b", "orientation"}, flat(std::vector{turn.x, turn.y, turn.z}));
  EXPECT_LT(stored(simulation->frame()), 1e-12);
  EXPECT_LT(
      stored(build(scene, {"bodies.b.parameterization={type: soft, point: 'rotation([1, 2, 3], 3) * X'}"})
                 ->frame()),
      1e-12);

  // The first release saved no sections.
  SavedState old = simulation->save();
  std::erase_if(old[0], [](const auto& array) { return array.first.starts_with("rods/"); });
  old[0][kOfVersion1] = "";
  const auto resumed = build(scene);
  resumed->restore(old);
  EXPECT_LT(stored(resumed->frame()), 1e-12);
  simulate(*resumed, 1);
  EXPECT_TRUE(near(flat(points_of(*resumed)), flat(points_of(*simulation)), 1e-8));
}

TEST_P(Rods, TwistIsPartOfEachWorldsState) {
  const std::string scene =
      "worlds: {count: 3}\n" +
      rod(coil(2, 12), "pins: {top: {select: [0, 1]}, end: {select: [24, 25], twist: 10 * world * t}}");
  const auto batch = build(scene);
  batch->advance();
  const SavedState saved = batch->save();
  batch->advance();
  const Frame expected = simulate(scene, 2, {"worlds={count: 1, first: 2}"}).back();
  EXPECT_GT(stored(expected), 1e-3);
  EXPECT_TRUE(near(flat(batch->frames(2, 1)[0].positions), flat(expected.positions), 0));
  batch->restore(saved);
  batch->reset(std::array{1});
  EXPECT_LT(stored(batch->frames(1, 1)[0]), 1e-12);
  batch->advance();
  EXPECT_TRUE(near(flat(batch->frames(2, 1)[0].positions), flat(expected.positions), 0));
}

// The turns that the ends give it stay in it, as twist or as writhe (Călugăreanu), and writhe is Gauss's
// integral.
TEST_P(Rods, ATwistedRopeCoilsIntoAPlectonemeAndKeepsItsTurns) {
  const auto simulation =
      build(read_file(source_folder() / "scenes/twisted_rope.yaml").value(),
            {"parameters.cells=48", "time={dt: 0.04, integrator: implicit_euler}",
             "solver.newton.tolerance=0.005", "output.fields.twist={primitive: rope.bends}"});
  const Frame last = simulate(*simulation, 110).back();
  std::vector<Vec3> x{{-100, 0, 0}};
  for (const int slot : std::vector(simulation->surfaces()[0].slots)) x.push_back(last.positions[slot]);
  x.push_back({100, 0, 0});
  const auto solid_angle = [](Vec3 a, Vec3 b, Vec3 c) {
    return 2 * std::atan2(dot(a, cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a));
  };
  double writhe = 0;
  for (std::size_t i = 0; i + 1 < x.size(); ++i) {
    for (std::size_t j = i + 2; j + 1 < x.size(); ++j) {
      const auto way = [&](int k, int l) { return normalized(x[j + l] - x[i + k]); };
      writhe +=
          (solid_angle(way(0, 0), way(1, 0), way(1, 1)) + solid_angle(way(0, 0), way(1, 1), way(0, 1))) /
          (2 * kPi);
    }
  }
  double twist = 0;
  for (const double angle : std::vector(simulation->frame(true).fields.back().values))
    twist += angle / (2 * kPi);
  EXPECT_GT(writhe, 3);
  EXPECT_NEAR(twist + writhe, 8, 1e-3);
  EXPECT_GT(last.contacts, 3);
}

}  // namespace yasps

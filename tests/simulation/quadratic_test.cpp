// Elements of second order, vibrations, and stability.

#include "engine/base/files.h"
#include "engine/geometry/quadratic_mesh.h"
#include "engine/simulation/bodies/body_shape.h"
#include "tests/support/scenes.h"
#include "tests/support/solids.h"

namespace yasps {

class Beams : public OnDevice {
 protected:
  // It is a metre long and 0.1 m square, and has a Young's modulus of 10 GPa.
  static std::string beam(const std::string& keys, const std::string& load = "0, 0, 0") {
    return text(
        "gravity: [0, 0, 0]\nbodies:\n  b:\n    mesh: {box: {size: [1, 0.1, 0.1], cells: [10, 1, 1]}}\n",
        "    parameterization: soft\n    energies:\n      stable_neo_hookean: {young: 1.0e10, poisson: 0}\n",
        "      traction: {select: 'X[0] > 0.499', total: [", load, "]}\n", keys);
  }

  Vec3 tip(const std::string& scene, const std::vector<std::string>& overrides = {}) {
    const auto simulation = build(kAtRest + scene, overrides);
    simulate(*simulation, 1);
    return moved_at(*simulation, simulation->frame(true), {0.5, 0, 0});
  }

  const std::string wall = "    pins: {wall: {select: 'X[0] < -0.499'}}\n";
  const std::string clamped = "    order: 2\n" + wall;
  const std::string slender = "bodies.b.mesh.box.size=[1, 0.03, 0.04]";
  const double euler_load = kPi * kPi / 4 * 1e10 * 0.04 * std::pow(0.03, 3) / 12;
};

YASPS_ON_EVERY_BACKEND(Quadratic, Beams);

TEST_P(Quadratic, ACoarseBeamBendsAsTimoshenkosDoesAndALinearOneGetsANote) {
  const double sag = 100 / (3 * 1e10 * 1e-4 / 12) + 100 / (5.0 / 6 * 5e9 * 0.01);
  EXPECT_NEAR(tip(beam(clamped, "0, -100, 0")).y / -sag, 1, 0.005);
  build(kAtRest + beam(wall + "    order: 1\n"));
  build(kAtRest + beam(wall), {"bodies.b.mesh.box.cells=[40, 4, 4]"});
  build(kAtRest + beam(wall), {"bodies.b.mesh.box={size: [1, 1, 1]}"});
  EXPECT_TRUE(warnings.empty());
  build(kAtRest + beam(wall));
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_TRUE(mentions(warnings[0], {"bodies.b", "`order: 2`"}));
}

// With a Poisson ratio of 0, a bar that hangs under its weight and a load moves as a quadratic of X.
TEST_P(Quadratic, AHangingBarIsExact) {
  const auto simulation = build(kAtRest + beam(clamped, "50, 0, 0"),
                                {"gravity=[10, 0, 0]", "bodies.b.pins.wall.select=[0, 11, 22, 33]"});
  simulation->advance();
  const Frame frame = simulation->frame(true);
  const CellMesh cells = simulation->cells();
  ASSERT_EQ(cells.corners.size(), 60 * 10);
  for (std::size_t cell = 0; cell < cells.ends.size(); ++cell) {
    double middle = 0;
    for (int k = 0; k < 4; ++k) middle += frame.positions[cells.slots[cells.corners[10 * cell + k]]].x / 4;
    EXPECT_TRUE(near(stress_in(frame, cell).x, {5000 + 1e4 * (0.5 - middle), 0, 0}, 1));
  }
  EXPECT_TRUE(near(moved_at(*simulation, frame, {0.5, 0.05, 0}), {1e-6, 0, 0}, 1e-9));
  EXPECT_TRUE(near(frame.bodies[0].pins.at("wall").force, {-150, 0, 0}, 0.01));
}

// One tet, whose edge from (1, 0, 0) to (0, 1, 0) bulges.
TEST_P(Quadratic, FilesKeepTheirCurvedEdges) {
  const TemporaryFolder folder;
  const std::string scene = text(kAtRest, "bodies:\n", cube("b", 1, kind("soft")));
  const std::string nodes =
      "1 0 0 0\n2 0.5 0 0\n3 1 0 0\n4 0 1 0\n5 0 0 1\n6 0.6 0.6 0\n7 0 0.5 0\n8 0 0 0.5\n9 0 0.5 0.5\n10 0.5 "
      "0 0.5\n";
  write_file_atomically(folder.path() / "a.msh",
                        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n10\n" + nodes +
                            "$EndNodes\n$Elements\n1\n1 11 2 7 1 1 3 4 5 2 6 7 8 9 10\n$EndElements\n");
  write_file_atomically(folder.path() / "a.node", "10 3 0 0\n" + nodes);
  write_file_atomically(folder.path() / "a.ele", "1 10 1\n1 1 3 4 5 9 8 2 6 10 7 7\n");
  for (const char* name : {"a.msh", "a.node"}) {
    const std::string file = text("bodies.b.mesh={file: '", (folder.path() / name).string(), "', scale: 2}");
    const auto simulation = build(scene, {file});
    const Frame frame = simulation->frame(true);
    const CellMesh cells = simulation->cells();
    ASSERT_EQ(cells.corners.size(), 10) << name;
    EXPECT_TRUE(near(frame.positions[cells.slots[cells.corners[5]]], {1.2, 1.2, 0}, 1e-14));
    // The slanted face moves out by 4 λ₁ λ₂ (0.1, 0.1, 0), which adds a fifth.
    EXPECT_NEAR(frame.bodies[0].mass, 1000 * 8 * 1.2 / 6, 1e-9);
    EXPECT_EQ(values_of(frame, "region"), std::vector{7.0});
    EXPECT_NEAR(values_of(frame, "von_mises")[0], 0, 1e-3);
    EXPECT_EQ(build(scene, {file, "bodies.b.order=1"})->cells().slots.size(), 4);
  }
  EXPECT_TRUE(warnings.empty());
  write_file_atomically(folder.path() / "a.ele", "1 10 0\n1 1 3 4 5 9 8 2 1 10 7\n");
  EXPECT_TRUE(fails_with<InputError>(
      [&] { build(scene, {text("bodies.b.mesh={file: '", (folder.path() / "a.node").string(), "'}")}); },
      {"tet 0", "folds over", "`order: 1`"}));
  EXPECT_TRUE(fails_with<InputError>(
      [&] { build("bodies:\n  a: {mesh: {grid: {size: [1, 1]}}, parameterization: static, order: 2}\n"); },
      {"`order: 2` is for a solid"}));
}

TEST_P(Quadratic, ABlockLandsOnOthersAndResumesBitForBit) {
  const std::string scene =
      text("time: {integrator: implicit_euler}\nbodies:\n", kFloor,
           cube("low", 0.2, kind("rigid") + ", translate: [0, 0.101, 0]", 1),
           cube("b", 0.1,
                kind("soft", 1e5) + ", order: 2, translate: [0.01, 0.26, 0.02], velocity: [0, -1, 0]", 1));
  const auto simulation = build(scene);
  const Frame first = simulation->frame();
  EXPECT_NEAR(first.energies.at("kinetic"), 0.5, 1e-9);
  simulate(*simulation, 5);
  const auto resumed = build(scene);
  resumed->restore(simulation->save());
  const Frame last = simulate(*simulation, 45).back();
  EXPECT_TRUE(near(body(last, "b").contact_force, {0, kG, 0}, 0.02 * kG));
  EXPECT_NEAR(body(last, "b").center_of_mass.y, 0.25, 0.003);
  EXPECT_TRUE(near(flat(simulate(*resumed, 45).back().positions), flat(last.positions), 0));
}

// A quarter of a block, whose base has a radius of 1 m, is pressed on a plane. Its cells grow away from the
// patch of contact, whose radius is a. Hertz's force is 4 E a³ / 3 (1 - ν²).
TEST_P(Quadratic, TheForceOfABallOnAPlaneNearsHertzs) {
  constexpr double kPatch = 0.02;
  const TemporaryFolder folder;
  const auto force = [&](int fine, int coarse) {
    const int cells = fine + coarse;
    SimplexMesh mesh = make_box({1, 1, 1}, {cells, cells, cells});
    for (Vec3& vertex : mesh.vertices) {
      for (int axis = 0; axis < 3; ++axis) {
        const double place = (vertex[axis] + 0.5) * cells;
        vertex[axis] =
            place <= fine ? 1.2 * kPatch * place / fine : std::pow(1.2 * kPatch, (cells - place) / coarse);
      }
    }
    finish_tets(mesh);
    std::vector<Edge> outline;
    const QuadraticMesh quadratic = make_quadratic(mesh, outline);
    std::string nodes = text(mesh.vertices.size(), " 3 0 0\n");
    for (int v = 0; v < count_of(mesh.vertices); ++v) {
      const auto [x, y, z] = mesh.vertices[v];
      const double height = 0.012 * std::tanh((x * x + z * z) / 0.024) + 1e-6;
      nodes += text(v, " ", exact_decimal(x), " ", exact_decimal(y + height), " ", exact_decimal(z), "\n");
    }
    std::string tets = text(quadratic.cell_count(), " 10 0");
    for (int k = 0; k < count_of(quadratic.cells); ++k)
      tets += text(k % 10 == 0 ? text("\n", k / 10) : "", " ", quadratic.cells[k]);
    write_file_atomically(folder.path() / "a.node", nodes);
    write_file_atomically(folder.path() / "a.ele", tets + "\n");
    const std::string scene = text(
        "time: {integrator: static}\ngravity: [0, 0, 0]\ncontact: {friction: 0, distance: 1.0e-6}\nbodies:\n",
        kFloor, "  b:\n    mesh: {file: '", (folder.path() / "a.node").string(), R"yaml('}
    parameterization: soft
    self_contact: false
    energies: {stable_neo_hookean: {young: 1.0e9}}
    pins:
      x: {select: "X[0] < 1.0e-6", axes: [0]}
      z: {select: "X[2] < 1.0e-6", axes: [2]}
      far: {select: "X[0] > 0.999 or X[1] > 0.999 or X[2] > 0.999", motion: "X - [0, 0.02^2, 0]"}
)yaml");
    return 4 * body(simulate(scene, 1).back(), "b").contact_force.y /
           (4e9 * std::pow(kPatch, 3) / (3 * 0.91));
  };
  const double error = std::fabs(force(2, 5) - 1);
  EXPECT_LT(error, 0.05);
  EXPECT_LT(error, std::fabs(force(1, 3) - 1) / 2);
}

YASPS_ON_EVERY_BACKEND(Vibration, Beams);

// Euler and Bernoulli's ω is β² sqrt(EI / ρA) for a unit length. Shear takes 0.4% off the third.
TEST_P(Vibration, ABeamHasItsFrequenciesClampedAndFree) {
  const double unit = 0.03 * std::sqrt(1e7 / 12) / (2 * kPi);
  const auto simulation = build(kAtRest + beam(clamped), {slender});
  const Modes modes = simulation->modes(3);
  ASSERT_EQ(modes.frequencies.size(), 3);
  EXPECT_NEAR(modes.frequencies[0] / (3.5160 * unit), 1, 0.01);
  EXPECT_NEAR(modes.frequencies[1] / (3.5160 * unit * 4 / 3), 1, 0.01);
  EXPECT_NEAR(modes.frequencies[2] / (22.0345 * unit), 1, 0.01);
  // Vertex 10 is at the free end, and 5 in the middle.
  EXPECT_NEAR(std::fabs(modes.shapes[0][10].y), 1, 0.01);
  EXPECT_NEAR(modes.shapes[0][5].y / modes.shapes[0][10].y, 0.3395, 0.005);
  EXPECT_EQ(norm(modes.shapes[0][0]), 0);

  const std::vector<double> loose = build(kAtRest + beam("    order: 2\n"), {slender})->modes(7).frequencies;
  EXPECT_TRUE(near(std::span(loose).first(6), std::vector<double>(6), 0.1));
  EXPECT_NEAR(loose[6] / (22.3733 * unit), 1, 0.01);
}

TEST_P(Vibration, APendulumSwingsOnItsHingeWhateverItsDamping) {
  const auto simulation = build(
      "contact: {enabled: false}\nbodies:\n" + cube("a", 0.2, kind("rigid") + ", translate: [0, -1, 0]", 1) +
      "joints:\n  pivot: {type: hinge, between: a, point: [0, 0, 0], axis: [0, 0, 1], damping: 5, "
      "armature: 2}\n");
  simulate(*simulation, 2);
  const std::vector<double> frequencies = simulation->modes(3).frequencies;
  ASSERT_EQ(frequencies.size(), 1);
  EXPECT_NEAR(frequencies[0], std::sqrt(8 * kG / (8 * (1 + 0.04 / 6) + 2)) / (2 * kPi), 1e-3);
}

YASPS_ON_EVERY_BACKEND(Buckling, Beams);

// The tip of Euler's elastica at twice its buckling load is 0.929 lengths down and 0.797 aside.
TEST_P(Buckling, AColumnStaysStraightBelowEulersLoadAndBowsAboveIt) {
  const auto loaded = [&](double share) { return beam(clamped, text(-share * euler_load, ", 0, 0")); };
  EXPECT_NEAR(tip(loaded(0.95), {slender}).y, 0, 1e-5);
  const Vec3 bowed = tip(loaded(2), {slender});
  EXPECT_TRUE(near({bowed.x, std::fabs(bowed.y), bowed.z}, {-0.929, 0.797, 0}, 0.02));
  EXPECT_TRUE(warnings.empty());

  const auto straight = build(kAtRest + loaded(1.5), {slender, "solver.newton.stability=false"});
  straight->advance();
  const std::vector<double> frequencies = straight->modes(2).frequencies;
  EXPECT_LT(frequencies[0], 0);
  EXPECT_GT(frequencies[1], 0);
}

TEST_P(Buckling, AnUprightPendulumFallsWhileItsNeighbourHangsStill) {
  const Frame last = simulate(text(kAtRest, kHinge, "bodies:\n",
                                   cube("up", 0.2, "parameterization: hinge, translate: [0, 1, 0]", 1),
                                   cube("down", 0.2, "parameterization: hinge, translate: [0, -1, 1]", 1)),
                              1)
                         .back();
  EXPECT_TRUE(near(body(last, "up").center_of_mass, {0, -1, 0}, 1e-3));
  EXPECT_TRUE(near(body(last, "down").center_of_mass, {0, -1, 1}, 1e-9));
}

// A stiffness that is left to grow is checked before stability is, and that check leaves no body unsolved.
TEST_P(Buckling, AnUprightPendulumFallsBesideABodyWhoseStiffnessMayGrow) {
  const std::string held =
      "parameterization: affine, energies: {orthogonality: {}}, pins: {all: {select: true}}";
  const Frame last = simulate(text(kAtRest, kHinge, "bodies:\n",
                                   cube("up", 0.2, "parameterization: hinge, translate: [0, 1, 0]", 1),
                                   cube("held", 0.2, held + ", translate: [0, 0, 1]", 1)),
                              1)
                         .back();
  EXPECT_TRUE(near(body(last, "up").center_of_mass, {0, -1, 0}, 1e-3));
}

}  // namespace yasps

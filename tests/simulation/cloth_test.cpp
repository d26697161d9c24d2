// Sheets, rods and particles against beam theory, the catenary and statics.

#include "engine/base/files.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {
namespace {

class ThinBodies : public OnDevice {
 protected:
  // The first body's vertices, in the mesh's order, after some frames.
  std::vector<Vec3> pose(const std::string& yaml, int frames = 1) {
    const auto simulation = build(yaml);
    last = simulate(*simulation, frames).back();
    const std::vector<Surface> surfaces = simulation->surfaces();
    std::vector<Vec3> x;
    for (const int slot : surfaces[0].slots) x.push_back(last.positions[slot]);
    return x;
  }

  static std::string sheet(const std::string& mesh, const std::string& keys) {
    return text("  sheet: {mesh: ", mesh, ", parameterization: soft, elements: triangles, ", keys, "}\n");
  }

  const std::string statics =
      "time: {integrator: static, dt: 1}\nsolver: {newton: {tolerance: 1.0e-9}}\ncontact: {enabled: false}\n";
  Frame last;
};

YASPS_ON_EVERY_BACKEND(Cloth, ThinBodies);

// Two rows are pinned, so the clamp is midway between them.
TEST_P(Cloth, AClampedStripSagsAsABeam) {
  for (const std::string material : {"membrane", "baraff_witkin"}) {
    const auto x = pose(statics + "bodies:\n" +
                        sheet("{grid: {size: [0.205, 0.02], cells: [41, 4]}}",
                              "thickness: 0.002, pins: {wall: {select: 'X[0] < -0.096'}}, energies: {" +
                                  material + ": &m {young: 1.0e10, poisson: 0}, bending: *m}"));
    const double sag = 1000 * 0.002 * kG * std::pow(0.2025, 4) / (8 * 1e10 * std::pow(0.002, 3) / 12);
    EXPECT_NEAR(-x.back().y, sag, 0.01 * sag) << material;
  }
}

// Navier's series gives a simply supported plate a sag of 0.00406 q a⁴ / D.
TEST_P(Cloth, APlateSagsAsInTheoryOnCheckeredAndIrregularMeshes) {
  const double sag = 0.004062 * 1000 * 0.01 * 0.01 / (1e9 * std::pow(0.01, 3) / (12 * (1 - 0.3 * 0.3)));
  const std::string irregular = source_folder() / "scenes" / "validation" / "meshes" / "square.obj";
  for (const std::string& mesh :
       {text("{grid: {size: [1, 1], cells: [16, 16]}}"), text("{grid: {size: [1, 1], cells: [12, 30]}}"),
        text("{file: '", irregular, "'}")}) {
    const auto x = pose(statics + "gravity: [0, -0.01, 0]\nbodies:\n" +
                        sheet(mesh,
                              "thickness: 0.01, pins: {rim: {select: 'max(abs(X)) > 0.499'}}, "
                              "energies: {membrane: &m {young: 1.0e9}, bending: *m}"));
    EXPECT_NEAR(-x[x.size() / 2].y, sag, 0.02 * sag) << mesh;
  }
}

// The floor cuts the first step short, after which a solve is rough. That of a thin body, which may buckle,
// is so only while less than half of each step is taken.
TEST_P(Cloth, AThinBodyIsSolvedRoughlyOnlyAfterAStepThatIsMostlyCut) {
  const std::string thrown =
      "translate: [0, 0.125, 0], velocity: [0, -8, 0], rotate: {axis: [1, 0, 2], degrees: 5}";
  const std::string solid = cube("a", 0.2, kind("soft", 1e7) + ", " + thrown, 4);
  const auto thin = [](double height) {
    return sheet("{grid: {size: [0.2, 0.2], cells: [4, 4]}}",
                 text("thickness: 0.001, translate: [1, ", height,
                      ", 0], velocity: [0, -8, 0], rotate: {axis: [1, 0, 2], "
                      "degrees: 5}, energies: {membrane: {young: 1.0e5}}"));
  };
  const auto work = [&](const std::string& bodies, const char* accelerate) {
    const std::string scene = text("output: {trace: true}\nsolver: {newton: {accelerate: ", accelerate,
                                   "}}\nbodies:\n", kFloor, bodies);
    return simulate(scene, 1, {kEuler}).back().statistics.trace;
  };
  EXPECT_LT(work(solid, "true").at(1).linear_iterations, work(solid, "false").at(1).linear_iterations);
  int mostly_taken = 0;
  for (const double height : {0.03, 0.087, 0.0895}) {
    const auto fast = work(thin(height), "true");
    const bool is_mostly_cut = fast.at(0).step_length < 0.5;
    EXPECT_EQ(fast.at(1).linear_iterations < work(thin(height), "false").at(1).linear_iterations,
              is_mostly_cut)
        << height;
    mostly_taken += is_mostly_cut ? 0 : 1;
  }
  EXPECT_GT(mostly_taken, 0);
  EXPECT_LT(mostly_taken, 3);
}

// The coarse level of one chunk does not hold the folds of a sheet that fills several.
TEST_P(Cloth, ALargeSheetOnItsOwnIsNeverSolvedRoughly) {
  const auto second_solve = [&](int cells, const char* accelerate) {
    const std::string body =
        sheet(text("{grid: {size: [0.2, 0.2], cells: [", cells, ", ", cells, "]}}"),
              "thickness: 0.001, translate: [0, 0.03, 0], velocity: [0, -8, 0], rotate: {axis: [1, 0, 2], "
              "degrees: 5}, energies: {membrane: {young: 1.0e8}}");
    const std::string scene = text("output: {trace: true}\nsolver: {newton: {accelerate: ", accelerate,
                                   "}}\nbodies:\n", kFloor, body);
    const auto trace = simulate(scene, 1, {kEuler}).back().statistics.trace;
    EXPECT_LT(trace.at(0).step_length, 0.5);
    return trace.at(1).linear_iterations;
  };
  EXPECT_LT(second_solve(20, "true"), second_solve(20, "false"));
  EXPECT_EQ(second_solve(28, "true"), second_solve(28, "false"));
}

TEST_P(Cloth, AClampedRodSagsAsABeam) {
  for (const int dimension : {3, 2}) {
    const auto x = pose(text(statics, "dimension: ", dimension, R"(
bodies:
  rod:
    mesh: {line: {length: 1, cells: 50}}
    parameterization: soft
    elements: edges
    thickness: 0.02
    energies: {stretch: {young: 1.0e10}, rod_bending: {young: 1.0e10}}
    pins: {wall: {select: [0, 1]}})"));
    const double sag = 1000 * kG * std::pow(0.99, 4) / (8 * 1e10 * 0.02 * 0.02 / (dimension == 3 ? 16 : 12));
    EXPECT_NEAR(-x.back().y, sag, 0.01 * sag);
  }
}

// Its length is 2 a sinh(span / 2a), which is 2 for a = 1 and a span of 2 asinh(1).
TEST_P(Cloth, AHangingChainIsACatenary) {
  const auto x = pose(text(R"(
time: {dt: 0.05}
solver: {newton: {tolerance: 1.0e-4}}
bodies:
  chain:
    mesh: {line: {length: 2, cells: 40}}
    parameterization: soft
    elements: edges
    thickness: 0.005
    energies: {stretch: {young: 1.0e9}, drag: {rate: 3}}
    pins: {ends: {select: [0, 40], motion: 'X * (1 - min(t, 1) * )",
                           1 - std::asinh(1.0), ")'}}"),
                      120);
  for (const Vec3& point : x) EXPECT_NEAR(point.y, std::cosh(point.x) - std::sqrt(2.0), 5e-4);
  EXPECT_NEAR(last.bodies[0].pins.at("ends").force.y, last.bodies[0].mass * kG,
              1e-3 * last.bodies[0].mass * kG);
}

TEST_P(Cloth, SheetsHaveTheirYoungsModulusAndPoissonsRatio) {
  for (const std::string material : {"membrane", "baraff_witkin"}) {
    const auto x =
        pose(statics + "gravity: [0, 0, 0]\nbodies:\n" +
             sheet("{grid: {size: [1, 1]}}",
                   "thickness: 0.001, energies: {" + material +
                       ": {young: 1.0e6, poisson: 0.4}, force: {each: '[sign(X[0]) * 0.05, 0, 0]'}}"));
    EXPECT_NEAR(norm(x[1] - x[0]) - 1, 1e-4, 1e-7) << material;
    EXPECT_NEAR(norm(x[2] - x[0]) - 1, -0.4e-4, 1e-7) << material;
  }
}

TEST_P(Cloth, ThreadsFollowTheUvsOrTheMesh) {
  const TemporaryFolder folder;
  const std::string path = folder.path() / "square.obj";
  // Here u runs along z, and one triangle is wound the other way.
  write_file_atomically(path,
                        "v -.5 0 -.5\nv .5 0 -.5\nv -.5 0 .5\nv .5 0 .5\nvt 0 0\nvt 0 3\nvt 2 0\nvt 2 3\nf "
                        "1/1 2/2 4/4\nf 1/1 3/3 4/4\n");
  const auto strain = [&](const std::string& mesh, const std::string& keys, const std::string& weave = "") {
    const auto x = pose(
        statics + "gravity: [0, 0, 0]\nbodies:\n" +
        sheet(mesh,
              keys + "thickness: 0.001, energies: {baraff_witkin: {" + weave +
                  "young: 1.0e6, poisson: 0, warp: 1.0e7}, force: {each: '[sign(X[0]) * 0.05, 0, 0]'}}"));
    return norm(x[1] - x[0]) + norm(x[2] - x[0]) - 2;
  };
  EXPECT_NEAR(strain("{grid: {size: [1, 1]}}", ""), 1e-5, 1e-8);
  EXPECT_NEAR(strain("{grid: {size: [1, 1]}}", "rotate: {axis: [0, 1, 0], degrees: 90}, "), 1e-4, 1e-8);
  EXPECT_NEAR(strain("{file: " + path + "}", ""), 1e-4, 1e-8);
  EXPECT_NEAR(strain("{file: " + path + "}", "", "degrees: 90, "), 1e-5, 1e-8);
}

TEST_P(Cloth, AHeavyLoadDoesNotPassTheStrainLimit) {
  const auto simulation = build("output: {fields: {stretch: 'singular_values(F)[0]'}}\nbodies:\n" +
                                sheet("{grid: {size: [0.5, 0.5], cells: [6, 6]}}",
                                      R"(thickness: 0.001, pins: {top: {select: 'X[0] < -0.24'}},
      energies: {membrane: {young: 1.0e4}, strain_limit: {limit: 1.1}, force: {select: 'X[0] > 0.24', total: [0, -2000, 0]}})"));
  double largest = 0;
  for (int frame = 0; frame < 20; ++frame) {
    simulation->advance();
    largest = std::max(largest, std::ranges::max(simulation->frame(true).fields.back().values));
  }
  EXPECT_TRUE(largest > 1.08 && largest < 1.1) << largest;
  EXPECT_EQ(simulation->totals().unconverged_steps + simulation->totals().retried_steps, 0);
}

TEST_P(Cloth, StackedSheetsRodsAndParticlesKeepTheirThickness) {
  const auto frames =
      simulate(text("contact: {distance: 0.0005}\nbodies:\n", kFloor,
                    sheet("{grid: {size: [0.2, 0.2], cells: [5, 5]}}",
                          R"(thickness: 0.004, energies: {membrane: {young: 1.0e6}, bending: {young: 1.0e6}},
      instances: [{translate: [0, 0.003, 0]}, {translate: [0, 0.01, 0], scale: 0.9}, {translate: [0, 0.02, 0], scale: 0.8}])"),
                    R"(
  rod: {mesh: {line: {length: 0.1, cells: 20}}, parameterization: soft, elements: edges, thickness: 0.01, translate: [0, 0.04, 0.03],
        energies: {stretch: {young: 1.0e6}, rod_bending: {young: 1.0e6}}}
  bead: {mesh: {vertices: [[0.01, 0.04, -0.02]]}, parameterization: soft, elements: points, thickness: 0.02})"),
               60);
  const std::map<std::string, std::pair<double, int>> expected{{"sheet.0", {0.002, 1}},
                                                               {"sheet.1", {0.006, 2}},
                                                               {"sheet.2", {0.01, 3}},
                                                               {"rod", {0.017, 4}},
                                                               {"bead", {0.022, 4}}};
  for (const auto& [name, place] : expected) {
    for (const Frame& frame : frames) EXPECT_GT(body(frame, name).center_of_mass.y, place.first) << name;
    EXPECT_LT(body(frames.back(), name).center_of_mass.y, place.first + 0.0005 * place.second) << name;
  }
}

TEST_P(Cloth, CurvedAndBranchingShapesRestAsTheyAreUnlessToldToFlatten) {
  const std::string corners = "vertices: [[0, 0, 0], [0, 0, 1], [1, 0.3, 0], [-1, 0.3, 0], [0, -1, 0]]";
  const auto posed = [&](const std::string& cells, const std::string& keys) {
    return pose(text(statics, "gravity: [0, 0, 0]\nbodies:\n  a: {mesh: {", corners, ", ", cells,
                     "}, parameterization: soft, thickness: 0.1, ", keys, "}"));
  };
  const std::string fin = "triangles: [[0, 1, 2], [0, 1, 3], [0, 1, 4]]";
  const std::string cloth =
      "elements: triangles, energies: {membrane: {young: 1.0e6}, bending: {young: 1.0e6";
  EXPECT_TRUE(near(posed(fin, cloth + "}}")[2], {1, 0.3, 0}, 1e-9));
  auto x = posed("triangles: [[0, 1, 2], [0, 1, 3], [0, 3, 4]]", cloth + ", flat: true}}");
  EXPECT_NEAR(signed_volume(x[0], x[1], x[2], x[3]), 0, 1e-7);

  const std::string rod = "elements: edges, energies: {stretch: {young: 1.0e6}, rod_bending: {young: 1.0e6";
  EXPECT_TRUE(near(posed("edges: [[0, 1], [0, 2], [0, 3], [4, 0]]", rod + "}}")[2], {1, 0.3, 0}, 1e-9));
  x = posed("edges: [[1, 2], [2, 0], [0, 3], [3, 4]]", rod + ", straight: true}}");
  EXPECT_NEAR(norm(x[2] - x[3]), 2 * std::sqrt(1.09), 1e-6);
}

TEST_P(Cloth, AFallingSheetReachesItsTerminalSpeedAndAHeldOneFeelsTheWind) {
  const std::string mesh = "{grid: {size: [1, 1], cells: [2, 2]}}";
  const std::string keys =
      "thickness: 0.0002, energies: {membrane: {young: 1.0e6}, wind: {coefficient: 1, density: 1, velocity: "
      "[3, 1, 0]}}";
  pose("bodies:\n" + sheet(mesh, keys), 100);
  EXPECT_TRUE(near(last.bodies[0].velocity, {0, 1 - std::sqrt(2 * 0.2 * kG), 0}, 5e-3));
  pose(statics + "gravity: [0, 0, 0]\nbodies:\n" +
       sheet(mesh, keys + ", pins: {all: {select: true, stiffness: 1.0e6}}"));
  EXPECT_TRUE(near(last.bodies[0].pins.at("all").force, {0, -0.5, 0}, 1e-4));
}

// A thin sphere's strain is p r (1 - poisson) / (2 young thickness).
TEST_P(Cloth, ABalloonSwellsAndAnOpenSheetPushesOnItsFrame) {
  for (const std::string load : {"pressure", "inflation"}) {
    const auto x =
        pose(statics + "gravity: [0, 0, 0]\nbodies:\n" +
             sheet("{sphere: {radius: 1, subdivisions: 3}}",
                   "thickness: 0.001, energies: {membrane: &m {young: 1.0e8, poisson: 0.3}, bending: *m, " +
                       load + ": {pressure: 100}}"));
    double radius = 0;
    for (const Vec3& point : x) radius += norm(point) / count_of(x);
    EXPECT_NEAR(radius - 1, 3.5e-4, 1e-5) << load;
  }
  const auto x = pose(statics + "gravity: [0, 0, 0]\nbodies:\n" +
                      sheet("{grid: {size: [1, 1], cells: [8, 8]}}",
                            R"(thickness: 0.001, pins: {rim: {select: 'max(abs(X)) > 0.49'}},
      energies: {membrane: &m {young: 1.0e8}, bending: *m, inflation: {pressure: 100}})"));
  EXPECT_GT(x[40].y, 0.01);
  EXPECT_NEAR(last.bodies[0].pins.at("rim").force.y, -100, 0.5);
}

}  // namespace
}  // namespace yasps

#include "engine/base/files.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class Specimens : public OnDevice {
 protected:
  static std::vector<double> field(const Frame& frame, const std::string& name) {
    return std::ranges::find(frame.fields, name, &Field::name)->values;
  }
  static testing::AssertionResult uniform_at(const std::vector<double>& values, double expected,
                                             double tolerance) {
    return near(values, std::vector(values.size(), expected), tolerance);
  }
  // A unit cube or square that starts at `point`.
  static std::string specimen(int dimension, const std::string& point, const std::string& energies) {
    return text("dimension: ", dimension, "\ncontact: {enabled: false}\nbodies:\n  a: {mesh: {box: {size: ",
                dimension == 2 ? "[1, 1]" : "[1, 1, 1]", "}}, parameterization: {type: soft, point: '", point,
                "'}, energies: {", energies, "}}\n");
  }
};

YASPS_ON_EVERY_BACKEND(Materials, Specimens);

// Stretched to twice its length along x, with mu = 3 and lambda = 5.
TEST_P(Materials, DensitiesMatchTheirClosedForms) {
  const double ln2 = std::log(2.0);
  const std::map<std::string, double> densities{
      {"neo_hookean", 4.5 - 3 * ln2 + 2.5 * ln2 * ln2},
      {"macklin_mueller", 4.5 - 3 + 4},
      {"linear", 3 + 2.5},
      {"stvk", 2.25 * 5.5},
      {"arap", 1.5},
      {"corotated", 3 + 2.5},
      {"mooney_rivlin", 1.2 * (6 / std::cbrt(4.0) - 3) + 0.3 * (9 / std::cbrt(16.0) - 3) + 3.5 * ln2}};
  for (const int n : {2, 3}) {
    std::string energies = "fibre: {stiffness: 8}";
    for (const auto& entry : densities) energies += ", " + entry.first + ": {mu: 3, lambda: 5}";
    const auto simulation = build(specimen(n, "X + X[0] * col(identity(dimension), 0)", energies));
    const Frame frame = simulation->frame();
    for (const auto& [name, density] : densities)
      EXPECT_NEAR(frame.energies.at(name), density, 1e-12) << name << n;
    EXPECT_NEAR(frame.energies.at("fibre"), 4, 1e-12);
    for (const DerivativeReport& report : simulation->check_derivatives())
      EXPECT_TRUE(report.passes()) << report.energy << n;
  }
}

// The check shifts the vertices a little, so the exact state is tested by a step from it.
TEST_P(Materials, SingularValuesAreSmoothAtRestFlatAndInverted) {
  for (const int n : {2, 3}) {
    for (const char* along_x : {"0", "-1", "-1.5"}) {
      const auto simulation =
          build(specimen(n, text("X + ", along_x, " * X[0] * col(identity(dimension), 0)"),
                         "corotated: {young: 1.0e7}"),
                {kEuler});
      for (const DerivativeReport& report : simulation->check_derivatives())
        EXPECT_TRUE(report.passes()) << along_x << n;
      crossings_allowed = true;
      EXPECT_LT(simulate(*simulation, 40).back().energies.at("corotated"), 1) << along_x << n;
    }
  }
}

TEST_P(Materials, FieldsGiveTheStressOfAnyEnergy) {
  const std::string fields =
      "output: {fields: {height: {over: vertices, value: 'x[1]'}, C: transpose(F) * F, m: {energy: "
      "neo_hookean, value: mu}}}\n";
  const Frame frame = build(fields + specimen(3, "rotation([1, 2, 3], 1) * [2 * X[0], X[1], X[2]]",
                                              "neo_hookean: {mu: 3, lambda: 5}"))
                          ->frame(true);
  // Cauchy's stress is (mu (B - I) + lambda ln J I) / J, and its von Mises value mu (4 - 1) / 2.
  EXPECT_TRUE(uniform_at(field(frame, "von_mises"), 4.5, 1e-12));
  EXPECT_TRUE(uniform_at(field(frame, "J"), 2, 1e-12));
  EXPECT_TRUE(uniform_at(field(frame, "volume"), 2.0 / 6, 1e-12));
  EXPECT_TRUE(uniform_at(field(frame, "energy_density"), frame.energies.at("neo_hookean"), 1e-12));
  EXPECT_TRUE(uniform_at(field(frame, "m"), 3, 0));
  EXPECT_NEAR(field(frame, "C")[9], 4, 1e-12);
  EXPECT_NEAR(field(frame, "height")[0] + 0.5, field(frame, "displacement")[1], 1e-12);

  // k |A'A - I|² has the stress 4k A (A'A - I) A' / J.
  const Frame affine =
      build("bodies:\n" + cube("a", 1,
                               "parameterization: {type: affine, A: [[2, 0, 0], [0, 1, 0], [0, 0, 1]]}, "
                               "energies: {orthogonality: {stiffness: 1}}"))
          ->frame(true);
  EXPECT_TRUE(uniform_at(field(affine, "von_mises"), 24, 1e-12));
  EXPECT_TRUE(uniform_at(field(affine, "energy_density"), 9, 1e-12));

  for (const std::string& name : moving_kinds()) {
    const Frame rest =
        build("bodies:\n" + cube("a", 0.2, kind(name)) +
              "  b: {mesh: {sphere: {radius: 1}}, parameterization: static, translate: [3, 0, 0]}\n")
            ->frame(true);
    EXPECT_TRUE(uniform_at(field(rest, "von_mises"), 0, 1e-6)) << name;
    EXPECT_TRUE(uniform_at(field(rest, "J"), 1, 1e-12)) << name;
  }
}

// Two tets from a 1-based TetGen file, with a region each.
TEST_P(Materials, VaryByRegionAndByFormula) {
  const TemporaryFolder folder;
  write_file_atomically(folder.path() / "a.node", "5 3 0 0\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0 0 1\n5 0 0 -2\n");
  write_file_atomically(folder.path() / "a.ele", "2 4 1\r\n1 1 2 3 4 7\r\n2 1 3 2 5 -3\r\n");
  const auto scene = [&](const std::string& keys) {
    return text("bodies:\n  a: {mesh: {file: '", (folder.path() / "a.node").string(), "'}, ", keys, "}\n");
  };
  const std::string soft = "parameterization: {type: soft, point: 2 * X}, energies: {arap: {mu: ";
  const Frame frame =
      build(scene(soft + "{regions: {7: 4, -3: 10}}}}, density: 'select(region == 7, 6, 12)'"))->frame(true);
  EXPECT_EQ(field(frame, "region"), (std::vector<double>{7, -3}));
  EXPECT_TRUE(near(field(frame, "energy_density"), std::vector<double>{6, 15}, 1e-12));
  EXPECT_NEAR(frame.bodies[0].mass, 1 + 4, 1e-12);
  const Frame stiff = build(scene("parameterization: affine, density: 'select(X[2] > 0, 6, 12)'"))->frame();
  EXPECT_NEAR(stiff.bodies[0].center_of_mass.z, (0.25 - 4 * 0.5) / 5, 1e-12);
  EXPECT_TRUE(
      fails_with<InputError>([&] { build(scene(soft + "{regions: {7: 4}}}}")); }, {"mu", "element 1"}));
  EXPECT_TRUE(fails_with<InputError>([&] { build(specimen(3, "X", "arap: {mu: 1 + region}")); },
                                     {"`region`", "have none"}));
}

TEST_P(Materials, DampingStillsVibrationButNotRigidMotion) {
  const auto last_energy = [&](const std::string& point, const std::string& motion, double viscosity) {
    const auto frames =
        simulate(text("time: {dt: 0.002, integrator: bdf2}\ngravity: [0, 0, 0]\nsolver: {newton: {tolerance: "
                      "1.0e-5}}\nbodies:\n",
                      cube("a", 1,
                           text("parameterization: {type: soft, point: ", point, "}, ", motion,
                                "energies: {stvk: {young: 1.0e6}, damping: {viscosity: ", viscosity, "}}"),
                           1)),
                 100);
    return frames.back().energies.at("kinetic") + frames.back().energies.at("stvk");
  };
  EXPECT_LT(last_energy("1.01 * X", "", 1e4), 0.01 * last_energy("1.01 * X", "", 0));
  const std::string spin = "velocity: [1, 0, 0], angular_velocity: [0, 0, 90], ";
  const double free = last_energy("X", spin, 0);
  EXPECT_NEAR(last_energy("X", spin, 1e4), free, 2e-3 * free);
}

// A pressure p on all sides strains a solid by p / (n lambda + 2 mu).
TEST_P(Materials, PressureSwellsASolidAndForcesAccelerateIt) {
  for (const int n : {2, 3}) {
    const auto simulation = build(
        "gravity: zeros(dimension)\ntime: {integrator: static}\n" +
            specimen(n, "X + 100", "neo_hookean: {mu: 1.0e6, lambda: 2.0e6}, pressure: {pressure: 1000}"),
        {"solver.newton.tolerance=1.0e-7"});
    simulate(*simulation, 1);
    EXPECT_TRUE(uniform_at(field(simulation->frame(true), "J"), 1 + n * 1000 / (n * 2e6 + 2e6), 1e-6));
  }
  EXPECT_TRUE(fails_with<InputError>(
      [&] {
        build(
            "bodies: {a: {mesh: {grid: {size: [1, 1]}}, parameterization: soft, elements: triangles, "
            "thickness: 0.01, energies: {pressure: {pressure: 1}}}}");
      },
      {"closed surface"}));
  const auto frames = simulate(
      "gravity: [0, 0, 0]\nbodies:\n" + cube("a", 1,
                                             "parameterization: affine, energies: {"
                                             "top: {type: force, select: 'X[1] > 0.4', total: [0, 1000, 0], "
                                             "each: [0, 1000, 0]}, force: {acceleration: [2, 0, 0]}}"),
      10);
  EXPECT_TRUE(near(frames.back().bodies[0].velocity, {0.2, 1, 0}, 2e-3));
}

}  // namespace yasps

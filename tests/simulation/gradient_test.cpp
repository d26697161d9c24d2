// Gradients against closed forms and against central differences of whole runs.

#include "engine/simulation/gradient.h"

#include "engine/base/files.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class WithGradients : public OnDevice {
 protected:
  static std::filesystem::path folder() { return source_folder() / "tests" / "data" / "gradients"; }

  void expect_differences(const std::string& name, const std::vector<std::string>& overrides = {}) {
    Simulation simulation(read_scene(folder() / (name + ".yaml"), overrides), jit);
    const std::vector<GradientCheck> checks = check_gradient(simulation, find_gradient(simulation));
    EXPECT_FALSE(checks.empty());
    for (const GradientCheck& check : checks) {
      // In statics, a starting velocity has no effect.
      EXPECT_TRUE(check.adjoint != 0 || simulation.spec().time.is_static()) << check.label;
      EXPECT_TRUE(check.passes) << name << ", " << check.label << ": " << check.adjoint << " against "
                                << check.difference;
    }
  }

  // A rigid box that slides to a stop within 0.3 s, if its size is 1.
  static std::string skid(double size) {
    return text(
        "time: {frames: 30, dt: ", 0.01 * std::sqrt(size),
        "}\nparameters: {grip: 0.5, speed: ", std::sqrt(size), "}\ncontact: {friction: grip}\n",
        "fit: {parameters: [grip, speed], final_loss: 'box.center_of_mass[0]'}\nbodies:\n", kFloor,
        cube("box", 0.1 * size,
             text("parameterization: rigid, velocity: [speed, 0, 0], translate: [0, ", 0.05 * size, ", 0]"),
             1));
  }
};

YASPS_ON_EVERY_BACKEND(Gradients, WithGradients);

// The distance is v² / (2 μ g).
TEST_P(Gradients, OfASkidAreThoseOfCoulombsLawAtAnyScale) {
  for (const double size : {0.01, 1.0, 100.0}) {
    const Gradient gradient = find_gradient(*build(skid(size)));
    const double distance = size / kG;
    EXPECT_NEAR(gradient.loss / distance, 1, 0.01) << size;
    EXPECT_NEAR(gradient.by_parameter.at("grip")[0] / (-distance / 0.5), 1, 0.02) << size;
    EXPECT_NEAR(gradient.by_parameter.at("speed")[0] / (2 * distance / std::sqrt(size)), 1, 0.02) << size;
  }
}

// A linear body's sag is proportional to its density over its modulus.
TEST_P(Gradients, OfAUsersOwnMaterialNeedNoFurtherWord) {
  const Gradient gradient = find_gradient(*build(R"(
time: {integrator: static, frames: 1}
contact: {enabled: false}
parameters: {modulus: 1.0e6, rho: 800}
define:
  energies:
    mine: {over: tets, parameters: {k: 1}, energy: 'k * volume * squared_norm(F - identity(3))'}
fit: {parameters: [modulus, rho], final_loss: 'bar.center_of_mass[1]'}
bodies:
)" + cube("bar", 0.1,
          "parameterization: soft, density: rho, energies: {mine: {k: modulus}}, "
          "pins: {wall: {select: 'X[0] < -0.049'}}")));
  EXPECT_LT(gradient.loss, 0);
  EXPECT_NEAR(gradient.by_parameter.at("modulus")[0] * 1e6 / gradient.loss, -1, 1e-6);
  EXPECT_NEAR(gradient.by_parameter.at("rho")[0] * 800 / gradient.loss, 1, 1e-6);
}

TEST_P(Gradients, AgreeForEveryKindOfParameterAndIntegrator) {
  for (const char* integrator : {"auto", "implicit_euler", "bdf2", "static"})
    expect_differences("swing", {text("time.integrator=", integrator), "time.frames=6"});
}

TEST_P(Gradients, AgreeThroughFriction) {
  for (const char* name : {"slide", "touch", "press"}) expect_differences(name);
}

TEST_P(Gradients, AgreeByEachVertexOfARestShape) { expect_differences("shape"); }
TEST_P(Gradients, AgreeForSolids) { expect_differences("solids"); }
TEST_P(Gradients, AgreeForSheets) { expect_differences("sheets"); }
TEST_P(Gradients, AgreeForRods) { expect_differences("rod"); }
TEST_P(Gradients, AgreeThroughHistory) { expect_differences("history"); }
TEST_P(Gradients, AgreeForParameterizationsAndAttachments) { expect_differences("kinds"); }
TEST_P(Gradients, AgreeForJoints) { expect_differences("joints"); }
TEST_P(Gradients, AgreeForARobot) { expect_differences("robot"); }
TEST_P(Gradients, AgreeThroughRebounds) { expect_differences("bounce"); }
TEST_P(Gradients, AgreeThroughAControllerInSeveralWorlds) { expect_differences("grasp"); }
TEST_P(Gradients, AgreeThroughPairsThatRemember) { expect_differences("glue"); }
TEST_P(Gradients, AgreeInThePlane) { expect_differences("planar"); }

TEST(GradientScenes, UseTheWholeLibrary) {
  std::string scenes;
  for (const auto& entry :
       std::filesystem::directory_iterator(source_folder() / "tests" / "data" / "gradients"))
    scenes += read_file(entry.path()).value();
  const auto library = parse_scene("bodies:\n" + cube("a", 1, kind("rigid"))).definitions;
  for (const auto& entry : library.energies) EXPECT_TRUE(mentions(scenes, {entry.first + ":"}));
  for (const auto& entry : library.parameterizations) EXPECT_TRUE(mentions(scenes, {": " + entry.first}));
  for (const auto& entry : library.joints) EXPECT_TRUE(mentions(scenes, {"type: " + entry.first}));
}

TEST_P(Gradients, AreTheSameFromSavedStatesWhoseMemoryGrowsAsARoot) {
  const auto simulation = build(skid(1), {"time.frames=200", "time.dt=0.001", kEuler});
  const Gradient taped = find_gradient(*simulation);
  start_fit_run(*simulation);
  Recording recording(*simulation, 0);
  std::size_t most = 0;
  std::size_t most_in_a_tenth = 0;
  while (recording.frames() < 200) {
    recording.advance();
    most = std::max(most, recording.bytes());
    if (recording.frames() == 20) most_in_a_tenth = most;
  }
  EXPECT_LT(most, 3.5 * most_in_a_tenth);
  const SavedState end = simulation->save();
  EXPECT_EQ(finish_gradient(*simulation, recording).by_parameter, taped.by_parameter);
  EXPECT_TRUE(simulation->save() == end);
}

TEST_P(Gradients, AreRefusedByNameWhereThereAreNone) {
  const std::string scene = R"(
time: {frames: 2}
parameters: {cells: 1, push: 1, twice: 2 * push, ramp: t, height: 0.3}
gravity: [twice + ramp, 0, 0]
fit: {final_loss: 'box.center_of_mass[0]'}
bodies:
  box: {mesh: {box: {size: [0.1, 0.1, 0.1], cells: [cells, 1, 1]}}, parameterization: rigid}
)";
  const auto refusal = [&](const std::string& parameters, const std::vector<std::string>& parts) {
    return fails_with<InputError>([&] { find_gradient(*build(scene, {"fit.parameters=" + parameters})); },
                                  parts);
  };
  EXPECT_TRUE(refusal("[cells]", {"no gradient by 'cells'", "structural"}));
  EXPECT_TRUE(refusal("[ramp]", {"no gradient by 'ramp'", "formula of time"}));
  EXPECT_TRUE(refusal("[push, twice]", {"no gradient by 'twice'", "worked out from 'push'"}));
  EXPECT_TRUE(refusal("[hieght]", {"no parameter 'hieght'", "height"}));
  EXPECT_TRUE(refusal("{push: {min: 2, max: 1}}", {"`min` must be below `max`"}));
  EXPECT_TRUE(refusal("[]", {"needs a `fit` with `parameters`"}));
  EXPECT_TRUE(fails_with<SolverError>(
      [&] {
        find_gradient(*build(
            scene, {"fit={parameters: [push], final_loss: 'norm(push * [0, 0, 0] + [push - 1, 0, 0])'}"}));
      },
      {"not finite"}));
}

}  // namespace yasps

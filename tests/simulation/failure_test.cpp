#include "engine/simulation/contact/start_checks.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(Failures, OnDevice);

TEST_P(Failures, ImpossibleStartsAreRefusedWithTheirRemedy) {
  const std::string sheet =
      "mesh: {grid: {size: [1, 1]}}, parameterization: soft, elements: triangles, thickness: 0.01";
  const std::string affine = kind("affine") + ", translate: ";
  const std::string pinned = ", pins: {all: {select: true}}";
  const std::vector<std::vector<std::string>> cases{
      // What a pin holds cannot be eased away.
      {kFloor + cube("a", 0.2, affine + "[0, 0.1, 0]" + pinned),
       "scene.yaml:4:", "of 'a' touches the plane 'floor'", "translate 'a' by [0, 0.001, 0]"},
      {cube("a", 0.2, affine + "[0.1, 0.1, 0]" + pinned) +
           "  floor: {mesh: {grid: {size: [3, 3]}}, parameterization: static}",
       "touches", "translate 'a' by [0, 0.001, 0]"},
      {kFloor + cube("a", 0.2, affine + "[0, -1, 0]"), "m behind the plane 'floor'",
       "translate 'a' by [0, 1.101, 0]"},
      {cube("a", 0.2, affine + "[0, 0, 0]") + cube("b", 0.2, affine + "[0.17, 0.013, 0.027]"),
       "cross at the start", "translate 'b' by [0.031, 0, 0]"},
      {cube("a", 1, "parameterization: static") + cube("b", 0.2, affine + "[0.1, 0, 0]"),
       "'b' starts wholly inside the solid 'a'", "[0.501, 0, 0]"},
      {"  a: {" + sheet + pinned + "}\n  b: {" + sheet + pinned + ", translate: [0, 0.004, 0]}",
       "a gap of 0.004 m", "more than 0.01 m", "translate 'b' by [0, 0.007, 0]"},
      {"  a: {parameterization: soft, elements: triangles, mass: 1, mesh: {vertices: [[0, 0, 0], [1, 0, 0], "
       "[0, 0, 1], [0.2, -1, 0.2], [0.2, 1, 0.2], [3, 0, 3]],"
       " triangles: [[0, 1, 2], [3, 4, 5]]}}",
       "'a' crosses itself", "edge (3, 4)", "triangle (0, 1, 2)"}};
  for (const auto& parts : cases)
    EXPECT_TRUE(fails_with<StartError>([&] { build("contact: {distance: 0.001}\nbodies:\n" + parts[0]); },
                                       {parts.begin() + 1, parts.end()}));
}

TEST_P(Failures, TheChecksRespectThePairTable) {
  const std::string overlapping = "bodies:\n" + cube("a", 0.2, kind("affine")) +
                                  cube("b", 0.2, kind("affine") + ", translate: [0.1, 0.01, 0.02]");
  EXPECT_NO_THROW(build(overlapping, {"contact.pairs=[{between: [b, a], enabled: false}]"}));
  EXPECT_NO_THROW(build(overlapping, {"contact.enabled=false"}));
  EXPECT_NO_THROW(build(overlapping, {"bodies.a.fixed=true", "bodies.b.parameterization=static"}));
  EXPECT_NO_THROW(build(
      overlapping, {"bodies.a.scale=5", "bodies.a.parameterization=static", "bodies.a.elements=triangles"}));
}

TEST_P(Failures, MeshesThatCannotServeAreNamed) {
  const std::string points =
      "vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0.1, 0.1, 0.5]]";
  const std::vector<std::vector<std::string>> cases{
      {"{" + points + ", tets: [[0, 1, 2, 3], [0, 1, 2, 4]]}, parameterization: soft", "body 'a'",
       "tet 1 (vertices 0, 1, 2, 4) is flat"},
      {"{" + points + ", tets: [[0, 1, 2, 3], [0, 2, 1, 5]]}, parameterization: soft", "tets 0 and 1",
       "inverted"},
      {"{" + points + ", triangles: [[0, 2, 1], [0, 1, 3]]}, parameterization: affine", "closed surface",
       "4 open edges"},
      {"{grid: {size: [1, 1]}}, parameterization: soft, elements: triangles", "has no mass", "`thickness`"},
      {"{box: {size: [1, 1, 1]}}, parameterization: soft, pins: {top: {select: 'X[1] > 2'}}",
       "selection is empty", "[0.5, 0.5, 0.5]"},
      {"{box: {size: [1, 1, 1]}}, parameterization: affine, inertia: [1, 1, 5]", "not positive definite"},
      {"{box: {size: [1, 1, 1]}}, parameterization: soft, energies: {orthogonality: {}}", "'a' has none"}};
  for (const auto& parts : cases) {
    EXPECT_TRUE(fails_with<InputError>([&] { build("bodies:\n  a: {mesh: " + parts[0] + "}"); },
                                       {parts.begin() + 1, parts.end()}));
  }
}

TEST_P(Failures, APlateDrivenIntoTheFloorStopsAndNamesTheBodies) {
  const auto simulation =
      build(text("bodies:\n", kFloor, cube("jelly", 0.1, kind("soft", 1e5) + ", translate: [0, 0.051, 0]", 3),
                 "  plate: {mesh: {box: {size: [2, 0.02, 2]}}, parameterization: static, translate: [0, "
                 "0.113, 0], motion: 'X - [0, 0.9 * t, 0]'}"));
  EXPECT_TRUE(fails_with<SolverError>([&] { simulate(*simulation, 20); },
                                      {"at t = 0.11", "the motion of 'plate'", "'jelly'"}));
  const Frame last = simulation->frame();
  EXPECT_EQ(count_crossings(simulation->surfaces(), last.positions), 0);
}

TEST_P(Failures, AStepPastTheNewtonLimitIsReported) {
  const auto simulation =
      build(text("solver: {newton: {max_iterations: 1}}\nbodies:\n", kFloor,
                 cube("a", 0.2, kind("soft") + ", translate: [0, 0.102, 0], velocity: [0, -3, 0]")),
            {kEuler});
  simulation->advance();
  EXPECT_EQ(simulation->frame().statistics.unconverged_steps, 1);
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(mentions(warnings[0], {"did not converge in 1 Newton"}));
}

TEST_P(Failures, NaNNamesTheEnergyTheBodyAndTheElement) {
  const auto scene_with = [](const std::string& formula) {
    return "define: {energies: {odd: {over: vertices, energy: '" + formula + "'}}}\nbodies:\n" +
           cube("a", 1,
                "parameterization: soft, instances: [{translate: [0, 9, 0]}, {}], energies: {odd: {}}", 1);
  };
  EXPECT_TRUE(fails_with<InputError>([&] { build(scene_with("log(x[0] + x[1] + x[2] + 1)")); },
                                     {"scene.yaml:1:", "'odd'", "vertex 0 of 'a.1'"}));
  EXPECT_TRUE(
      fails_with<SolverError>([&] { simulate(scene_with("sqrt(X[0] + X[1] + X[2] + 1.525 - t)"), 5); },
                              {"t = 0.025", "'odd'", "vertex 0 of 'a.1'"}));
  EXPECT_TRUE(fails_with<SolverError>(
      [&] { simulate(scene_with("norm(X[0] * (x - x_previous))") + "gravity: [0, 0, 0]", 1); },
      {"'odd' has derivatives", "of 'a.0'"}));
}

}  // namespace yasps

// What one world does never changes a bit of another.

#include <nlohmann/json.hpp>

#include "formats/export/checkpoint.h"
#include "formats/export/json_reports.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class Worldly : public OnDevice {
 protected:
  // All that a world reports, but for the seconds.
  static nlohmann::json report(Simulation& simulation, int world) {
    const Frame frame = simulation.frames(world, 1, true)[0];
    nlohmann::json all = nlohmann::json::parse(frame_json(frame));
    all.erase("seconds");
    all["positions"] = flat(frame.positions);
    for (const Field& field : frame.fields) all["fields"][field.name] = field.values;
    return all;
  }
  static testing::AssertionResult same(const nlohmann::json& actual, const nlohmann::json& expected) {
    if (actual == expected) return testing::AssertionSuccess();
    const nlohmann::json changes = nlohmann::json::diff(actual, expected);
    return testing::AssertionFailure()
           << changes.size() << " differ in frame " << actual["frame"] << ", such as " << changes[0]
           << " for " << actual.value(nlohmann::json::json_pointer(changes[0]["path"]), nlohmann::json());
  }
  std::unique_ptr<Simulation> alone(const std::string& scene, int number,
                                    std::vector<std::string> overrides = {}) {
    overrides.push_back(text("worlds={count: 1, first: ", number, "}"));
    return build(scene, overrides);
  }
  void expect_as_alone(const std::string& scene, int frames, std::vector<std::string> overrides = {}) {
    constexpr int kWorlds = 5;
    std::map<int, std::unique_ptr<Simulation>> twins;
    for (const int world : {0, 2, 4}) twins[world] = alone(scene, 3 + world, overrides);
    overrides.push_back(text("worlds={count: ", kWorlds, ", first: 3}"));
    const auto batch = build(scene, overrides);
    for (int frame = 0; frame < frames; ++frame) {
      batch->advance();
      for (const auto& [world, twin] : twins) {
        twin->advance();
        ASSERT_TRUE(same(report(*batch, world), report(*twin, 0)))
            << "world " << world << batch->error(world);
      }
    }
    EXPECT_NE(report(*batch, 0)["positions"], report(*batch, 2)["positions"]);
    EXPECT_EQ(batch->count_crossings(), 0);
  }

  std::string tossed = text(
      R"(
parameters: {stiff: 10^(4 + random(0)), rub: random(1), push: 0}
contact: {friction: rub, report: [pairs, vertices]}
bodies:
)",
      kFloor,
      cube("jelly", 0.1,
           "parameterization: soft, translate: [0, 0.06 + 0.03 * random(2), 0], rotate: {axis: [1, 2, 3], "
           "degrees: 9 * random(3)}, "
           "velocity: [random(4), -1, 0], energies: {stable_neo_hookean: {young: stiff, poisson: 0.3}, "
           "force: {each: '[push, 0, 0]'}}"),
      cube("stone", 0.05,
           "parameterization: rigid, translate: [0.01, 0.19, 0], velocity: [0, -2 * random(5), 0], density: "
           "500 + 500 * random(6)",
           1),
      cube("far", 0.05,
           "parameterization: affine, translate: [1, 0.05, 0], angular_velocity: [0, 0, 500 * random(7)]",
           1));
};

YASPS_ON_EVERY_BACKEND(ManyWorlds, Worldly);

TEST_P(ManyWorlds, EachIsAsItWouldBeAloneUnderEveryIntegrator) {
  for (const char* integrator : {"auto", "implicit_euler", "bdf2"}) {
    SCOPED_TRACE(integrator);
    expect_as_alone(tossed, 9, {text("time.integrator=", integrator)});
  }
}

TEST_P(ManyWorlds, EachIsAsItWouldBeAloneWithLinksScriptsAndAController) {
  expect_as_alone(
      text(R"(
time: {substeps: 2}
parameters: {speed: 100 + 400 * random(0), lift: {times: [0, 0.1], values: [0, 0.02]}}
state: {reach: 0}
update: {reach: reach + 0.002 * random(1) / (1 + norm(blade.contact_force)) + 0.001 * sin(elbow.coordinate)}
contact: {restitution: 0.5 * random(2)}
joints:
  elbow: {type: hinge, between: [world, arm], point: [-0.5, 0.3, 0], axis: [0, 0, 1], motor: {velocity: speed, max_force: 5}}
attachments:
  glue: {between: [rag, arm], select: [0]}
bodies:
  rag:
    mesh: {grid: {size: [0.1, 0.1], cells: [3, 3]}}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    translate: [-0.4, 0.37, 0.1]
    energies: {membrane: {young: 1.0e5, poisson: 0.3}}
    pins: {corner: {select: [15], motion: 'X + [0, lift, 0]', until: 0.09}}
)",
           kFloor, cube("arm", 0.1, "parameterization: affine, translate: [-0.45, 0.3, 0]", 1),
           cube("ball", 0.05,
                "parameterization: rigid, translate: [0, 0.03, 0], velocity: [0, -random(3), 0]", 1),
           cube("blade", 0.04,
                "parameterization: static, translate: [-0.048, 0.03, 0], motion: 'X + [reach, 0, 0]'", 1)),
      7);
}

TEST_P(ManyWorlds, EachIsAsItWouldBeAloneInStaticsAndInThePlane) {
  expect_as_alone(text("time: {integrator: static}\nparameters: {press: 0.02 * random(0)}\nbodies:\n", kFloor,
                       cube("a", 0.2,
                            kind("soft") + ", translate: [0, 0.101, 0], pins: {top: {select: 'X[1] > 0.2', "
                                           "motion: 'X - [0, press * t / dt, 0]'}}")),
                  2);
  expect_as_alone(R"(
dimension: 2
bodies:
  floor: {mesh: {plane: {}}, parameterization: static}
  a: {mesh: {box: {size: [0.1, 0.1], cells: [3, 3]}}, parameterization: soft, translate: [0, 0.06, 0], velocity: [random(0), -1, 0],
      energies: {stable_neo_hookean: {young: 1.0e5, poisson: 0.3}}}
)",
                  5);
}

TEST_P(ManyWorlds, EachHasItsOwnPrimitivesAndObstacles) {
  expect_as_alone(text(R"(
parameters: {pull: 1 + random(0)}
primitives:
  near:
    connect: {ends: {to: [a.vertices, b.vertices], within: 0.06}}
    energies: {glue: 'pull * squared_norm(row(join(ends, x), 0) - row(join(ends, x), 1))'}
bodies:
)",
                       cube("a", 0.1, kind("soft", 1e4), 1),
                       cube("b", 0.1, kind("soft", 1e4) + ", translate: [0.11 + 0.01 * random(1), 0, 0]", 1)),
                  4);
  expect_as_alone(
      text("contact: {method: augmented_lagrangian}\nbodies:\n", kFloor,
           cube("a", 0.1, kind("soft") + ", translate: [0, 0.1, 0], velocity: [0, -10 - random(0), 0]")),
      2);
}

TEST_P(ManyWorlds, OneThatFailsWaitsForItsResetAndHarmsNoOther) {
  const std::string scene = tossed +
                            "define: {energies: {odd: {over: vertices, energy: '1e-9 * sqrt(select(world == "
                            "1, 0.045 - t, 1) * (9 + x[0]))'}}}\n";
  const std::vector<std::string> odd{"bodies.jelly.energies.odd={}", "time.substeps=2"};
  const auto batch = build(scene, {odd[0], odd[1], "worlds=4"});
  const auto twin = alone(scene, 0, odd);
  nlohmann::json last_good;
  for (int frame = 1; frame <= 4; ++frame) {
    batch->advance();
    twin->advance();
    ASSERT_TRUE(same(report(*batch, 0), report(*twin, 0)));
    if (frame == 2) last_good = report(*batch, 1);
  }
  EXPECT_TRUE(mentions(batch->error(1), {"'odd'", "t = 0.045"}));
  EXPECT_TRUE(same(report(*batch, 1), last_good));
  EXPECT_EQ(batch->error(2), "");
  EXPECT_EQ(batch->frame_number(2), 4);

  batch->reset(std::array{1});
  EXPECT_EQ(batch->error(1), "");
  for (int frame = 1; frame <= 2; ++frame) {
    batch->advance();
    twin->advance();
  }
  EXPECT_TRUE(same(report(*batch, 0), report(*twin, 0)));
  EXPECT_TRUE(same(report(*batch, 1), last_good));
}

TEST_P(ManyWorlds, AResetOrARestoreOfSomeLeavesTheRest) {
  const auto batch = build(tossed, {"worlds=4"});
  const auto unbroken = build(tossed, {"worlds=4"});
  std::vector<std::vector<nlohmann::json>> reports;
  for (int frame = 0; frame <= 9; unbroken->advance(), ++frame) {
    reports.emplace_back();
    for (int world = 0; world < 4; ++world) reports.back().push_back(report(*unbroken, world));
  }
  SavedState saved;
  for (int frame = 0; frame < 9; ++frame) {
    if (frame == 3) saved = parse_checkpoint(checkpoint_bytes({{}, batch->save()})).state;
    if (frame == 4) batch->reset(std::array{0});
    if (frame == 6) batch->restore(saved, std::array{2, 3});
    batch->advance();
    for (int world = 0; world < 4; ++world)
      ASSERT_TRUE(same(report(*batch, world), reports[batch->frame_number(world)][world])) << world;
  }
  EXPECT_EQ(batch->frame_number(0), 5);
  EXPECT_EQ(batch->frame_number(1), 9);
  EXPECT_EQ(batch->frame_number(2), 6);
  EXPECT_TRUE(
      fails_with<ModelError>([&] { build(tossed, {"worlds=3"})->restore(saved); }, {"4 worlds", "has 3"}));
  EXPECT_TRUE(fails_with<InputError>([&] { batch->reset(std::array{4}); }, {"no world 4"}));
}

TEST_P(ManyWorlds, AParameterOfOneChangesNoOther) {
  const auto batch = build(tossed, {"worlds=4"});
  const auto twin = alone(tossed, 2);
  for (int frame = 0; frame < 6; ++frame) {
    batch->write({ArrayName::Of::parameter, "push"},
                 std::vector<double>{uniform(), uniform(), 0, uniform(0, 50)});
    std::vector<double> velocities = batch->read({ArrayName::Of::body, "stone", "velocity"});
    velocities[9] += 0.1;
    batch->write({ArrayName::Of::body, "stone", "velocity"}, velocities);
    std::vector<double> centers = batch->read({ArrayName::Of::body, "far", "center_of_mass"});
    centers[10] += 0.1;
    batch->write({ArrayName::Of::body, "far", "center_of_mass"}, centers);
    batch->advance();
    twin->advance();
    ASSERT_TRUE(same(report(*batch, 2), report(*twin, 0)));
  }
}

TEST_P(ManyWorlds, AnInterruptionLeavesAllAtTheirLastFrame) {
  const auto batch = build(tossed, {"worlds=4"});
  const auto unbroken = build(tossed, {"worlds=4"});
  for (int frame = 0; frame < 4; ++frame) {
    int calls = 0;
    batch->monitor([&](const StepProgress& /*progress*/) {
      if (++calls == 1 + frame) throw std::logic_error("enough");
    });
    EXPECT_THROW(batch->advance(), std::logic_error);
    batch->monitor(nullptr);
    batch->advance();
    unbroken->advance();
    for (int world = 0; world < 4; ++world)
      ASSERT_TRUE(same(report(*batch, world), report(*unbroken, world)));
  }
}

TEST_P(ManyWorlds, RandomNumbersAreUniformAndFollowTheSeed) {
  const std::string scene =
      "parameters: {a: random(0), b: random(1), side: 'select(world < 500, 1, -1)'}\nbodies:\n" +
      cube("c", 1, "parameterization: rigid", 1);
  const auto batch = build(scene, {"worlds=1000"});
  const auto read = [](Simulation& simulation, const char* name) {
    return simulation.read({ArrayName::Of::parameter, name});
  };
  const std::vector<double> a = read(*batch, "a");
  const std::vector<double> b = read(*batch, "b");
  std::array<int, 4> quarters{};
  for (std::size_t k = 0; k < a.size(); ++k)
    ++quarters.at(static_cast<int>(2 * a[k]) * 2 + static_cast<int>(2 * b[k]));
  for (const int count : quarters) EXPECT_NEAR(count, 250, 50);
  EXPECT_EQ(std::ranges::count(read(*batch, "side"), 1), 500);
  EXPECT_EQ(read(*alone(scene, 777), "a")[0], a[777]);
  EXPECT_NE(read(*build(scene, {"worlds={count: 1, first: 777, seed: 1}"}), "a")[0], a[777]);
}

TEST_P(ManyWorlds, WhatTheyCannotHaveIsRefusedByName) {
  const auto refuses = [&](const std::string& keys, const std::vector<std::string>& parts,
                           const std::string& top = "") {
    return fails_with<InputError>(
        [&] {
          build(text("worlds: 8\nparameters: {n: 1 + world}\n", top, "bodies:\n", kFloor,
                     "  a: {parameterization: rigid, ", keys, "}\n"));
        },
        parts);
  };
  EXPECT_TRUE(
      refuses("mesh: {box: {size: [1, 1, 1], cells: [n, 1, 1]}}", {"scene.yaml:5:", "'n'", "structural"}));
  EXPECT_TRUE(refuses("mesh: {box: {size: [1, 1, 1]}}", {"'n'", "structural"}, "time: {dt: 0.01 * n}\n"));
  EXPECT_TRUE(
      refuses("mesh: {box: {size: [1, 1, 1]}}, translate: [0, 1, 0], pins: {p: {select: 'X[0] > n - 2'}}",
              {"structural"}));
  EXPECT_TRUE(refuses("mesh: {box: {size: [1, 1, 1]}}, translate: [0, 'select(world == 6, 0.3, 1)', 0]",
                      {"world 6", "'a'", "'floor'"}));
  EXPECT_TRUE(refuses("mesh: {box: {size: [1, 1, 1]}}, translate: [0, 1, 0], density: 4 - n", {"world 3"}));
  EXPECT_TRUE(fails_with<InputError>([&] { build(tossed, {"worlds=1000001"}); }, {"1000000"}));
  EXPECT_TRUE(
      fails_with<InputError>([&] { build("worlds: 1000000\nbodies:\n" + cube("a", 1, kind("soft"), 16)); },
                             {"scene.yaml:1:", "do not fit in memory", "would fit"}));
}

}  // namespace yasps

#include "formats/scene/scene_reader.h"

#include "engine/base/files.h"
#include "engine/simulation/elements/element_kinds.h"
#include "formats/mesh/mesh_file.h"
#include "formats/scene/values.h"
#include "tests/support/fixtures.h"

namespace yasps {
namespace {

constexpr const char* kOneBody =
    "bodies:\n  a:\n    mesh: {box: {size: [1, 1, 1]}}\n    parameterization: affine\n";

}  // namespace

TEST(SceneReader, PlacesTheBodyAndThenEachInstance) {
  const SceneSpec spec = parse_scene(
      text("parameters: {lift: 2 * base, base: 1.5}\ntime: {dt: 1e-2, frames: 2 / dt}\n", kOneBody, R"(
    scale: 2
    rotate: {axis: [0, 0, 5], degrees: 90}
    translate: [0, lift, 0]
    velocity: [1, 0, 0]
    instances: [{}, {scale: 10, translate: [0, 0, 1], velocity: [0, 2, 0], fixed: Yes}]
  b: {mesh: {line: {length: 1}}, parameterization: static, instances: {grid: {count: [2, 3, 2], spacing: [1, 10, 100]}}}
)"));
  EXPECT_EQ(spec.time.frames, 200);
  const std::vector<InstanceSpec>& a = spec.bodies[0].instances;
  EXPECT_TRUE(near(a[0].place({1, 0, 0}), {0, 5, 0}, 1e-14));
  EXPECT_TRUE(near(a[1].place({1, 0, 0}), {0, 50, 1}, 1e-13));
  EXPECT_EQ(std::tuple(a[0].velocity.x, a[1].velocity.x, a[1].fixed, a[1].name),
            std::tuple(1.0, 0.0, true, "a.1"));
  EXPECT_TRUE(near(spec.bodies[1].instances[9].translation, {1, 10, 100}, 0));
  EXPECT_EQ(spec.bodies[0].energies.at(0).type, "orthogonality");
}

TEST(SceneReader, OverridesReachAnyKeyAndOnlyThatOne) {
  const SceneSpec spec = parse_scene(
      "bodies:\n  a: &a {mesh: {line: {length: 1}}, parameterization: static, translate: [1, 2, 3]}\n  b: "
      "*a\n",
      {"bodies.a.translate.1=7", "bodies.a.translate[2]=4 + 4", "solver.newton.tolerance=0.5",
       "gravity=[0, 0, -1]"});
  EXPECT_TRUE(near(spec.bodies[0].instances[0].translation, {1, 7, 8}, 0));
  EXPECT_TRUE(near(spec.bodies[1].instances[0].translation, {1, 2, 3}, 0));
  EXPECT_EQ(spec.solver.newton_tolerance, 0.5);
  EXPECT_EQ(spec.gravity.z, -1);
  EXPECT_TRUE(fails_with<InputError>([] { parse_scene(kOneBody, {"bodies.a.densty=1"}); },
                                     {"--set bodies.a.densty=1", "did you mean 'density'"}));
  EXPECT_TRUE(fails_with<InputError>([] { parse_scene(kOneBody, {"time.dt"}); }, {"PATH=VALUE"}));
}

TEST(SceneReader, RefusesWithFileLineAndCause) {
  const std::vector<std::vector<std::string>> cases{
      {"    densty: 5", "scene.yaml:5:5:", "unknown key 'densty'", "did you mean 'density'"},
      {"    density: -5", "scene.yaml:5:14:", "must be positive"},
      {"    density: 1 / 0", "scene.yaml:5:14:", "not finite"},
      {"    translate: [1, 2]", "scene.yaml:5:16:", "a 3-vector, not a 2-vector"},
      {"    mesh: other", "scene.yaml:5:5:", "given twice"},
      {"    energies: {neo_hooke: {}}", "unknown energy 'neo_hooke'"},
      {"    energies: {orthogonality: {projection: positive}}", "unknown value 'positive'"},
      {"    motion: X", "for static bodies"},
      {"time: {dt:0.1}", "space after the colon"},
      {"time: {frames: 2.5}", "whole number"},
      {"time: {dt: 1 + t}", "cannot depend on t"},
      {"version: 2", "version 1"},
      {"    density:\n\n\ntime: {}", "scene.yaml:5:5:", "not nothing"},
      {"time:\r  dt: 0", "scene.yaml:6:7:", "positive"},
      {"contact: {pairs: [{between: [a, flor]}]}", "scene.yaml:5:33:", "'flor'"},
      {"meshes: {m: {file: nowhere.obj}}", "scene.yaml:5:20:", "nowhere.obj", "No such file"},
      {"meshes: {m: {box: {size: [1, 1, 1], cells: [9999, 9999, 9999]}}}", "fewer cells"},
      {"meshes: {m: {vertices: [[0, 0, 0]], edges: [[0, 1]]}}", "from 0 to 0, not 1"},
      {"\ttime: {}", "scene.yaml:5:", "spaces"},
      {"gravity: " + std::string(5000, '['), "nested"}};
  for (const auto& parts : cases)
    EXPECT_TRUE(
        fails_with<InputError>([&] { parse_scene(kOneBody + parts[0]); }, {parts.begin() + 1, parts.end()}));
  EXPECT_TRUE(fails_with<InputError>([] { parse_scene(""); }, {"no `bodies`"}));
  std::string laughs = "parameters:\n  a0: &a0 [1, 1]\n";
  for (int k = 1; k < 40; ++k) laughs += text("  a", k, ": &a", k, " [*a", k - 1, ", *a", k - 1, "]\n");
  EXPECT_TRUE(fails_with<InputError>([&] { parse_scene(laughs); }, {"aliases"}));
}

TEST(SceneReader, NamesTheKeysPath) {
  const TemporaryFolder folder;
  write_file_atomically(folder.path() / "lib.yaml", "parameters:\n  k: 2 * oops\n");
  write_file_atomically(folder.path() / "bad.obj", "v 0 0 0\nf 1 2 3\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"    density: -5", "scene.yaml:5:14: bodies.a.density: must be positive, not -5"},
      {"    density: 2 * oops", "scene.yaml:5:18: bodies.a.density: unknown name"},
      {"    density:", ": bodies.a.density: expected a number"},
      {"    densty: 5", ": bodies.a.densty: unknown key"},
      {"    mesh: other", ": bodies.a.mesh: the key"},
      {"    rotate: {axis: [0, 0, 1]}", ": bodies.a.rotate.degrees: `degrees` is missing"},
      {"    instances: [{}, {translate: [0, oops, 0]}]", ": bodies.a.instances.1.translate.1: "},
      {"    pins: [{select: [0], stiffness: 0}]", ": bodies.a.pins.0.stiffness: "},
      {"    translate: [0, &low -1, 0]\n    mass: *low", "scene.yaml:5:20: bodies.a.mass: "},
      {"    instances: [&i {velocity: [1, 0, 0]}]\n  b: {<<: *i, mesh: {line: {length: 1}}, "
       "parameterization: static}",
       ": bodies.b.velocity: a static body"},
      {"    <<: [{scale: 1}, {mass: 0}]", ": bodies.a.mass: "},
      {"include: lib.yaml", "lib.yaml:2:10: parameters.k: "},
      {"meshes: {m: {file: none.obj}}", ": meshes.m.file: cannot read"},
      {"meshes: {m: {file: bad.obj}}", "bad.obj:2: meshes.m.file: there is no vertex 2"}};
  for (const auto& [yaml, message] : cases) {
    EXPECT_TRUE(fails_with<InputError>([&, more = yaml] { parse_scene(kOneBody + more, {}, folder.path()); },
                                       {message}));
  }
  const std::vector<std::pair<std::string, std::string>> overrides{
      {"bodies.a.density=-5", ": bodies.a.density: must be positive"},
      {"solver={newton: {tolerance: 0}}", ": solver.newton.tolerance: "},
      {"bodies.a.mesh.box.size[1]=oops", ": bodies.a.mesh.box.size.1: "},
      {"bodies.a.rotate.degrees=5", ": bodies.a.rotate.axis: "},
      {"time.dt=[", ": time.dt: "}};
  for (const auto& [assignment, message] : overrides) {
    EXPECT_TRUE(fails_with<InputError>([given = assignment] { parse_scene(kOneBody, {given}); },
                                       {"--set " + assignment, message}));
  }
}

class SceneErrors : public OnDevice {};

YASPS_ON_EVERY_BACKEND(LateErrors, SceneErrors);

TEST_P(LateErrors, NameTheKeysPathToo) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"    energies: {stable_neo_hookean: {young: 1.0e5, poisson: 0.7}}",
       ": bodies.a.energies.stable_neo_hookean.poisson: "},
      {"    pins: {top: {select: [99]}}", ": bodies.a.pins.top.select: there is no vertex 99"},
      {"joints: {j: {type: ball, between: [a, c]}}", ": joints.j.between.1: there is no body"}};
  for (const auto& [yaml, message] : cases)
    EXPECT_TRUE(fails_with<InputError>([&, more = yaml] { build(kOneBody + more); }, {message}));
}

TEST(SceneReader, TakesFilesAsWindowsSavesThem) {
  const std::string yaml =
      "\xEF\xBB\xBF"
      "bodies:\r\n\r\n  a: {mesh: {line: {length: 1E1}}, parameterization: static, fixed: TRUE}\r\ntime: "
      "{dt: 2 * oops}\r\n";
  EXPECT_TRUE(fails_with<InputError>([&] { parse_scene(yaml); }, {"scene.yaml:4:16:", "'oops'"}));
  EXPECT_EQ(parse_scene(yaml, {"parameters.oops=1"}).bodies[0].mesh->mesh.vertices[1].x, 5);
}

TEST(SceneReader, IncludesDefinitionsOnceEach) {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder.path() / "my lib");
  write_file_atomically(
      folder.path() / "my lib/a.yaml",
      "include: [b.yaml]\nparameters: {k: 1, m: 2}\ndefine: {energies: {mine: {over: tets, energy: 1}}}");
  write_file_atomically(folder.path() / "my lib/b.yaml",
                        "include: a.yaml\ndefine: {functions: {triple(v): 3 * v}}");
  const SceneSpec spec =
      parse_scene(text("include: [my lib/a.yaml]\nparameters: {k: 5}\ntime: {dt: triple(k) + m}\n", kOneBody),
                  {}, folder.path());
  EXPECT_EQ(spec.time.dt, 17);
  EXPECT_TRUE(spec.definitions.energies.contains("mine"));
}

TEST(SceneReader, RefusesWhatIsPastItsLimits) {
  const TemporaryFolder folder;
  OutputFile(folder.path() / "huge.obj").truncate(kMostMeshBytes + 1);
  OutputFile(folder.path() / "huge.yaml").truncate(YamlNode::kMaxBytes + 1);
  const auto refuses = [&](const std::string& yaml, const char* cause) {
    return fails_with<InputError>([&] { parse_scene(kOneBody + yaml, {}, folder.path()); }, {cause});
  };
  EXPECT_TRUE(refuses("meshes: {m: {file: huge.obj}}", "larger than 2048 MiB"));
  EXPECT_TRUE(refuses("include: huge.yaml", "larger than 16 MiB"));
  EXPECT_TRUE(refuses("include: /dev/zero", "larger than 16 MiB"));
  EXPECT_TRUE(
      refuses("    instances: {grid: {count: [100, 100, 100], spacing: [2, 2, 2]}}\n    collision: {sphere: "
              "{radius: 1}}",
              "use fewer"));
  std::string aliases = "parameters: {a: &a '" + std::string(90'000, '1') + "', b: [1";
  for (int k = 0; k < 1000; ++k) aliases += ", *a";
  EXPECT_TRUE(refuses(aliases + "]}", "aliases"));
}

TEST(SceneReader, TakesEveryKindOfElementInAnyLetterCase) {
  const auto over = [](const std::string& word) {
    return parse_scene(kOneBody, {"define.energies.mine={energy: 1, over: " + word + "}"})
        .definitions.energies.at("mine")
        .over;
  };
  EXPECT_EQ(choices_of("energy_definition", "over"), element_kind_names());
  for (const std::string& name : element_kind_names()) EXPECT_EQ(over(name), name);
  EXPECT_EQ(over("Hinges"), "hinges");
  EXPECT_TRUE(fails_with<InputError>([&] { over("hinge"); }, {"did you mean 'hinges'"}));
}

}  // namespace yasps

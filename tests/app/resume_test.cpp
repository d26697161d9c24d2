#include <cstring>

#include "engine/base/bytes.h"
#include "formats/export/checkpoint_migration.h"
#include "formats/scene/fingerprint.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/program.h"

namespace yasps {

// Friction, BDF2, a motor, a stalling motor, a hard pin on a rigid body, a cage and a scripted body.
constexpr const char* kBusyScene = R"(
time: {frames: 40, integrator: bdf2}
bodies:
  belt: {mesh: {plane: {}}, parameterization: static, motion: "X + [0.2 * t, 0, 0]"}
  paddle: {mesh: {box: {size: [0.5, 0.05, 0.05]}}, parameterization: rigid, translate: [0, 0.05, 0]}
  jelly:
    mesh: {box: {size: [0.1, 0.1, 0.1], cells: [2, 2, 2]}}
    parameterization: soft
    instances: [{translate: [0.2, 0.06, -0.1]}, {translate: [0.21, 0.18, -0.09]}]
    energies: {stable_neo_hookean: {young: 1.0e5, poisson: 0.3}}
  caged:
    mesh: {box: {size: [0.1, 0.1, 0.1], cells: [2, 2, 2]}}
    parameterization: {type: cage, cells: 2}
    translate: [-0.2, 0.08, 0.12]
    energies: {stable_neo_hookean: {young: 1.0e5, poisson: 0.3}}
  bob: {mesh: {box: {size: [0.1, 0.1, 0.1]}}, parameterization: rigid, translate: [1, 1, 0], pins: {top: {select: [7]}}}
joints:
  shaft: {type: hinge, between: paddle, axis: [0, 1, 0], friction: 0.01, motor: {velocity: 720, max_force: 5}}
)";

YASPS_ON_EVERY_BACKEND(SavedStates, OnDevice);

TEST_P(SavedStates, GoOnBitForBitFromEveryFrame) {
  const std::string posed = text("time: {integrator: static, dt: 0.02}\nbodies:\n", kFloor,
                                 cube("a", 0.2,
                                      kind("soft") + ", translate: [0, 0.101, 0], pins: {top: {select: 'X[1] "
                                                     "> 0.2', motion: 'X + [t, -0.05 * t, 0]'}}"));
  for (const std::string& scene : {std::string(kBusyScene), posed}) {
    const auto unbroken = build(scene);
    auto resumed = build(scene);
    for (int frame = 0; frame < 24; ++frame) {
      if (frame % 3 == 1) {
        const SavedState state = parse_checkpoint(checkpoint_bytes({{}, resumed->save()})).state;
        resumed = build(scene);
        resumed->restore(state);
      }
      unbroken->advance();
      resumed->advance();
      ASSERT_TRUE(near(flat(resumed->frame().positions), flat(unbroken->frame().positions), 0))
          << "frame " << frame;
    }
    EXPECT_GT(unbroken->frame().contacts, 0);
    EXPECT_EQ(resumed->totals().linear_iterations, unbroken->totals().linear_iterations);
  }
}

TEST_P(SavedStates, ServeTheOtherBackEnd) {
  if (available_backends().size() < 2) GTEST_SKIP() << "there is only one back end";
  const auto first = build(kBusyScene);
  simulate(*first, 10);
  const std::unique_ptr<Device> other =
      open_device(GetParam() == Backend::cpu ? available_backends().back() : Backend::cpu);
  Jit other_jit(*other);
  Simulation second(first->spec(), other_jit);
  second.restore(first->save());
  EXPECT_TRUE(
      near(flat(simulate(second, 2).back().positions), flat(simulate(*first, 2).back().positions), 3e-4));
}

// Each scene in tests/data/version_1 has the checkpoint that the first release wrote after its frame 10.
class OldStates : public OnDevice {
 protected:
  static std::filesystem::path file(const std::string& name) {
    return source_folder() / "tests/data/version_1" / name;
  }
  static Checkpoint checkpoint(const std::string& name) {
    return parse_checkpoint(read_file(file(name + ".yasps")).value());
  }
  static std::vector<double> numbers(const SavedState& state, const std::string& name) {
    return values_of<double>(state[0].at(name));
  }
  std::unique_ptr<Simulation> start(const std::string& name) {
    SceneSpec spec = read_scene(file(name + ".yaml"));
    adopt_defaults(checkpoint(name), spec);
    return std::make_unique<Simulation>(spec, jit);
  }
  std::unique_ptr<Simulation> resume(const std::string& name) {
    auto simulation = start(name);
    const Checkpoint old = checkpoint(name);
    EXPECT_EQ(differences(old.fingerprint, simulation->spec().fingerprint), "");
    simulation->restore(old.state);
    EXPECT_EQ(simulation->frame_number(), 10);
    return simulation;
  }
};

YASPS_ON_EVERY_BACKEND(Version1, OldStates);

TEST_P(Version1, GoesOnAsAnUnbrokenRunDoes) {
  for (const char* name : {"planar", "posed", "rod"}) {
    const Frame resumed = simulate(*resume(name), 4).back();
    EXPECT_TRUE(near(flat(resumed.positions), flat(simulate(*start(name), 14).back().positions), 1e-4))
        << name;
  }
}

TEST_P(Version1, KeepsTheForcesOfPinsJointsAndAttachments) {
  const auto unbroken = start("planar");
  simulate(*unbroken, 10);
  const SavedState present = unbroken->save();
  const SavedState migrated = resume("planar")->save();
  for (const char* name : {"pins/multipliers", "links/set 0/multipliers", "links/set 1/multipliers",
                           "links/set 2/multipliers", "links/set 0/motions", "links/set 1/motions"}) {
    const std::vector<double> expected = numbers(present, name);
    const double largest = std::fabs(std::ranges::max(expected, {}, [](double x) { return std::fabs(x); }));
    EXPECT_GT(largest, 0) << name;
    EXPECT_TRUE(near(numbers(migrated, name), expected, 0.02 * largest)) << name;
  }
}

TEST_P(Version1, KeepsEveryVertexAndItsMotionThoughRepeatedFacesNowCountOnce) {
  const SavedState old = checkpoint("repeats").state;
  const auto resumed = resume("repeats");
  const std::vector<Frame> frames = simulate(*resumed, 1);
  const auto saved = [&](const std::string& name, int slot) {
    const std::vector<double> values = numbers(old, name);
    const std::size_t first = 3 * static_cast<std::size_t>(slot);
    return Vec3{values[first], values[first + 1], values[first + 2]};
  };
  ASSERT_EQ(resumed->surfaces().size(), 3U);
  for (const Surface& surface : resumed->surfaces()) {
    for (const int slot : surface.slots) {
      const Vec3 position = saved("bodies/previous", slot);
      EXPECT_TRUE(near(frames[0].positions[slot], position, 1e-12)) << surface.name;
      if (surface.name == "affine.1") continue;  // the floor pushes this one
      // Gravity and spin bend a path by less than this in a step. The centres have moved ten times as far.
      EXPECT_TRUE(near(frames[1].positions[slot], position + 0.01 * saved("bodies/velocity", slot), 1e-3))
          << surface.name;
    }
  }
  EXPECT_GT(frames[0].contacts, 0);
}

TEST(Checkpoints, OfVersion1AreRefusedIfTheirArraysDisagree) {
  const auto migrate = [](const SavedWorld& world) {
    Checkpoint checkpoint{{}, {world}};
    migrate_from_version_1(checkpoint);
  };
  const std::string number(sizeof(double), '\0');
  EXPECT_TRUE(fails_with<ModelError>([&] { migrate({}); }, {"it lacks 'pins/hardness'"}));
  EXPECT_TRUE(fails_with<ModelError>(
      [&] {
        migrate({{"pins/hardness", "odd"}});
      },
      {"'pins/hardness' is damaged"}));
  EXPECT_TRUE(fails_with<ModelError>(
      [&] {
        migrate({{"pins/hardness", number}, {"pins/stiffnesses", number}, {"pins/shifts", number}});
      },
      {"'pins/shifts' is damaged"}));
}

class Interrupted : public Program {
 protected:
  // Every file that does not hold times.
  std::map<std::string, std::string> results() const {
    std::map<std::string, std::string> files;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(out))
      files[file.filename()] = read_file(file).value();
    files.erase("summary.json");
    files.erase("checkpoint.yasps");
    files["stats.jsonl"].clear();
    for (nlohmann::json line : stats()) {
      line.erase("seconds");
      files["stats.jsonl"] += line.dump();
    }
    return files;
  }
  // Sends a signal as soon as a frame is there.
  std::string signal_at(const char* signal, const char* frame) const {
    return text("\"$@\" & until [ -e '", (out / frame).string(),
                "' ] || ! kill -0 $!; do sleep 0.002; done; kill -", signal, " $!; wait $!");
  }
};

YASPS_ON_EVERY_BACKEND(Resume, Interrupted);

TEST_P(Resume, EndsWithTheSameBytesAfterKillsSignalsAndAnExtension) {
  const auto flags = [](const char* frames) {
    return std::vector<std::string>{
        "--resume", "--format", "obj,vtu,usd", "--set", "output.checkpoint.frames=7", "--frames", frames};
  };
  ASSERT_EQ(run(kBusyScene, flags("60")), 0) << output;
  const auto unbroken = results();
  const long iterations = summary()["newton_iterations"];
  out = folder.path() / "broken";

  // However far a run has got before the signal reaches it, it must not be at its end.
  EXPECT_EQ(run(kBusyScene, flags("100000"), signal_at("KILL", "frame_00003.obj")), 137);
  EXPECT_EQ(run(kBusyScene, flags("100000"), signal_at("KILL", "frame_00010.obj")), 137);
  EXPECT_EQ(run(kBusyScene, flags("100000"), signal_at("TERM", "frame_00018.obj")), 143) << output;
  const int stopped_at = summary()["frames"];
  EXPECT_EQ(
      run(kBusyScene, flags("100000"), signal_at("INT", text("frame_000", stopped_at + 1, ".obj").c_str())),
      130)
      << output;
  EXPECT_EQ(summary()["resumed_from"], stopped_at);
  if (summary()["frames"] > 50) GTEST_SKIP() << "the signals came too late";
  ASSERT_EQ(run(kBusyScene, flags("50")), 0) << output;
  OutputFile(out / "stats.jsonl").append(R"({"frame":51,"ti)");
  ASSERT_EQ(run(kBusyScene, flags("60")), 0) << output;
  ASSERT_EQ(run(kBusyScene, flags("60")), 0) << output;
  EXPECT_EQ(names_of(results()), names_of(unbroken));
  EXPECT_TRUE(results() == unbroken);
  EXPECT_EQ(summary()["newton_iterations"], iterations);
}

// Profilers and preloaded libraries start threads before `main`.
TEST_P(Resume, SavesOnASignalThoughAThreadStartedBeforeMain) {
  const std::string source = folder.path() / "early.cpp";
  const std::string library = folder.path() / "early.so";
  write_file_atomically(source, R"(
#include <pthread.h>
#include <unistd.h>
static pthread_t thread;
static int started = pthread_create(&thread, nullptr, [](void*) -> void* { for (;;) pause(); }, nullptr);
)");
  const ProcessResult compiled = run_process({"c++", "-shared", "-fPIC", source, "-o", library});
  ASSERT_TRUE(compiled.succeeded) << compiled.output;
  const std::string preload = text("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='", library, "' ");
  for (const auto& [signal, status] : {std::pair("TERM", 143), {"INT", 130}}) {
    out = folder.path() / signal;
    ASSERT_EQ(run(drop, {"--frames", "100000"}, preload + signal_at(signal, "frame_00003.obj")), status);
    ASSERT_TRUE(mentions(output, {text("stopped by SIG", signal)}));
    const int stopped_at = summary()["frames"];
    ASSERT_EQ(run(drop, {"--resume", "--frames", text(stopped_at + 1)}), 0) << output;
    EXPECT_EQ(summary()["resumed_from"], stopped_at);
  }
}

TEST_P(Resume, OpensACheckpointOfVersion1) {
  std::filesystem::create_directories(out);
  std::filesystem::copy_file(source_folder() / "tests/data/version_1.yasps", out / "checkpoint.yasps",
                             std::filesystem::copy_options::overwrite_existing);
  ASSERT_EQ(run(kBusyScene, {"--frames", "12", "--resume"}), 0) << output;
  EXPECT_EQ(summary()["resumed_from"], 10);
  EXPECT_TRUE(
      read_file(out / "checkpoint.yasps").value().starts_with(text(kCheckpointSignature, "version 2\n")));
  // These are from frame 11 of the program that wrote the file. The bob swings on just as it did there. The
  // others are in an impact, for which that program did not turn to implicit Euler.
  const nlohmann::json next = stats().front();
  EXPECT_NEAR(next["bodies"]["bob"]["center_of_mass"][1], 0.9749912931, 1e-8);
  EXPECT_NEAR(next["joints"]["shaft"]["coordinate"], 17.8885, 0.5);
  EXPECT_NEAR(next["bodies"]["jelly.1"]["center_of_mass"][1], 0.139047, 1e-3);
  EXPECT_NEAR(next["bodies"]["caged"]["center_of_mass"][1], 0.051745, 1e-3);
  EXPECT_EQ(run(kBusyScene, {"--frames", "13", "--resume"}), 0) << output;
  EXPECT_EQ(summary()["resumed_from"], 12);
}

TEST_P(Resume, RefusesAnotherSceneOrADamagedFileAndChangesNothing) {
  const std::string tet = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\nv 0 0 ";
  write_file_atomically(folder.path() / "a.obj", tet + "1");
  const std::string scene = "bodies:\n  a: {mesh: {file: a.obj}, parameterization: affine, density: 1000}\n";
  ASSERT_EQ(run(scene, {"--frames", "2"}), 0) << output;
  const auto before = results();
  EXPECT_EQ(run(scene, {"--resume", "--set", "bodies.a.density=500"}), 2);
  EXPECT_TRUE(mentions(output, {"bodies.a.density was 1000 and is now 500"}));
  write_file_atomically(folder.path() / "a.obj", tet + "2");
  EXPECT_EQ(run(scene, {"--resume"}), 2);
  EXPECT_TRUE(mentions(output, {"bodies.a.mesh.file was"}));

  write_file_atomically(folder.path() / "a.obj", tet + "1.0\r\n");
  const std::string whole = read_file(out / "checkpoint.yasps").value();
  std::string flipped = whole;
  flipped[flipped.size() / 2] ^= 1;
  const auto versioned = [&](const char* line) {
    return std::string(whole).replace(whole.find("version 2"), 9, line);
  };
  for (const auto& [bytes, cause] :
       {std::pair(flipped, "checksum"),
        {whole.substr(0, 200), "cut short"},
        {versioned("version 3"), "version 3, from a newer yasps-sim, and this one reads up to version 2"},
        {versioned("version x"), "it states no version"}}) {
    write_file_atomically(out / "checkpoint.yasps", bytes);
    EXPECT_EQ(run(scene, {"--resume"}), 2);
    EXPECT_TRUE(mentions(output, {cause}));
  }
  EXPECT_TRUE(results() == before);

  write_file_atomically(out / "checkpoint.yasps", whole);
  EXPECT_EQ(run("# retyped\ntime: {frames: 3}\n" + scene, {"--resume", "--set", "bodies.a.density=1e3"}), 0)
      << output;
  EXPECT_EQ(summary()["resumed_from"], 2);
}

}  // namespace yasps

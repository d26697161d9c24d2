#include <set>

#include "tests/support/program.h"

namespace yasps {

class RunFolders : public Program {
 protected:
  using Files = std::map<std::string, std::string>;

  // Those at the top of a folder, but for its lock.
  static Files files_in(const std::filesystem::path& path) {
    Files files;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(path)) {
      if (is_regular_file(file) && file.filename() != ".yasps-lock")
        files[file.filename()] = read_file(file).value();
    }
    return files;
  }
  std::set<std::string> earlier_names() const {
    std::set<std::string> names;
    for (const std::filesystem::path& entry : std::filesystem::directory_iterator(out / "earlier"))
      names.insert(entry.filename());
    return names;
  }
  // A shell command in which the program is killed just before its n-th rename into `earlier`.
  std::string killed_at_rename(int n) {
    const std::filesystem::path library = folder.path() / "kill.so";
    if (!exists(library)) {
      write_file_atomically(folder.path() / "kill.cpp", R"(
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
extern "C" int renameat(int, const char*, int, const char*);
extern "C" int rename(const char* from, const char* to) {
  static int left = atoi(getenv("RENAMES"));
  if (strstr(to, "/earlier/") && --left == 0) raise(SIGKILL);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
)");
      const ProcessResult compiled =
          run_process({"c++", "-shared", "-fPIC", folder.path() / "kill.cpp", "-o", library});
      EXPECT_TRUE(compiled.succeeded) << compiled.output;
    }
    return text("RENAMES=", n, " ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='", library.string(),
                "' \"$@\"");
  }
  // Leaves the folder as a run does that is killed at frame 6, with its last checkpoint at frame 2.
  void run_past_a_checkpoint() {
    ASSERT_EQ(run(drop, {"--frames", "2"}), 0) << output;
    const std::string checkpoint = read_file(out / "checkpoint.yasps").value();
    ASSERT_EQ(run(drop, {"--frames", "6", "--resume"}), 0) << output;
    write_file_atomically(out / "checkpoint.yasps", checkpoint);
  }

  const std::string lighter = "bodies.jelly.density=500";
};

YASPS_ON_EVERY_BACKEND(EarlierRuns, RunFolders);

TEST_P(EarlierRuns, AreKeptWhateverTheNextRunIs) {
  const std::string fails_at_once = text(
      "solver: {newton: {max_iterations: 50}}\nbodies:\n", kFloor,
      cube("a", 0.2,
           "parameterization: rigid, translate: [0, 0.11, 0], pins: {down: {select: [13], motion: 'X - [0, "
           "100 * t, 0]'}}"));
  ASSERT_EQ(run(drop, {"--frames", "3", "--format", "obj,vtu,usd"}), 0) << output;
  EXPECT_FALSE(exists(out / "earlier"));
  struct Next {
    std::string scene;
    std::vector<std::string> flags;
    int status;
  };
  int number = 0;
  for (const auto& [scene, flags, status] :
       {Next{drop, {"--frames", "1"}, 0}, Next{drop, {"--frames", "2", "--format", "none"}, 0},
        Next{fails_at_once, {}, 3}, Next{drop, {"--frames", "2", "--set", "output.checkpoint=false"}, 0},
        Next{drop, {"--frames", "1", "--resume"}, 0}}) {
    const Files before = files_in(out);
    ASSERT_EQ(run(scene, flags), status) << output;
    const std::filesystem::path kept = out / "earlier" / text(++number);
    EXPECT_TRUE(mentions(output, {"moved the earlier run to " + kept.string()}));
    EXPECT_TRUE(files_in(kept) == before) << number;
    EXPECT_EQ(stats().size(), summary()["frames"].get<std::size_t>() + 1);
  }
  EXPECT_EQ(names_of(files_in(out)),
            (std::vector<std::string>{"checkpoint.yasps", "frame_00000.obj", "frame_00001.obj", "stats.jsonl",
                                      "summary.json"}));

  // Numbers keep their order when a folder is deleted, and each folder is a run that can go on.
  remove_all(out / "earlier/2");
  ASSERT_EQ(run(drop, {"--frames", "0"}), 0) << output;
  EXPECT_EQ(earlier_names(), (std::set<std::string>{"1", "3", "4", "5", "6"}));
  out /= "earlier/1";
  ASSERT_EQ(run(drop, {"--frames", "4", "--format", "usd", "--resume"}), 0) << output;
  EXPECT_EQ(summary()["resumed_from"], 3);
}

TEST_P(EarlierRuns, AreDeletedOnRequestButNothingElseIs) {
  ASSERT_EQ(run(drop, {"--frames", "1"}), 0) << output;
  const Files first = files_in(out);
  const Files mine{{"notes.txt", "mine"}, {"frame_00099.obj", "mine"}, {"screenshot_001.png", "mine"}};
  for (const auto& [name, bytes] : mine) write_file_atomically(out / name, bytes);
  create_directory(out / "recording_001");
  copy_file(out / "frame_00001.obj", out / "recording_001/frame_00001.obj");

  ASSERT_EQ(run(drop, {"--frames", "3"}), 0) << output;
  ASSERT_EQ(run(drop, {"--frames", "0", "--overwrite"}), 0) << output;
  EXPECT_TRUE(mentions(output, {"deleted the earlier run"}));
  EXPECT_FALSE(exists(out / "frame_00001.obj"));
  EXPECT_EQ(earlier_names(), std::set<std::string>{"1"});
  EXPECT_TRUE(files_in(out / "earlier/1") == first);
  for (const auto& [name, bytes] : mine) EXPECT_EQ(read_file(out / name), bytes);
  EXPECT_EQ(read_file(out / "recording_001/frame_00001.obj"), first.at("frame_00001.obj"));

  remove_all(out / "earlier");
  write_file_atomically(out / "earlier", "mine");
  const Files before = files_in(out);
  EXPECT_EQ(run(drop, {}), 2);
  EXPECT_TRUE(mentions(output, {"earlier is not a folder", "--overwrite"}));
  EXPECT_TRUE(files_in(out) == before);
}

TEST_P(EarlierRuns, SurviveAKillAtAnyPointOfTheirMove) {
  ASSERT_EQ(run(drop, {"--frames", "1"}), 0) << output;
  const std::filesystem::path original = out;
  const Files first = files_in(original);
  const std::vector<std::string> flags{"--frames", "0", "--set", lighter};
  // There is one rename for each file, and one for their folder.
  for (int n = 1; n <= count_of(names_of(first)) + 1; ++n) {
    out = folder.path() / text("killed_", n);
    copy(original, out);
    ASSERT_EQ(run(drop, flags, killed_at_rename(n)), 137) << output;
    ASSERT_EQ(run(drop, flags, killed_at_rename(1)), 137) << output;
    std::vector<std::string> next = flags;
    if (n % 3 != 0) next.emplace_back(n % 3 == 1 ? "--resume" : "--overwrite");
    ASSERT_EQ(run(drop, next), 0) << output;
    EXPECT_TRUE(mentions(output, {"whose move was interrupted"}));
    EXPECT_EQ(earlier_names(), std::set<std::string>{"1"});
    EXPECT_TRUE(files_in(out / "earlier/1") == first) << n;
    EXPECT_FALSE(exists(out / "frame_00001.obj") || summary().contains("resumed_from"));
    ASSERT_EQ(stats().size(), 1U);
    EXPECT_NEAR(stats()[0]["bodies"]["jelly.0"]["mass"], 4, 1e-12);
  }
}

TEST_P(EarlierRuns, AreLeftAloneByASceneThatIsNotValid) {
  const std::vector<std::string> crossing{"--overwrite", "--set",
                                          "bodies.jelly.instances.1.translate=[0.05, 0.23, 0.07]"};
  // These are found while the file is read, and while the scene is built.
  const auto expect_refusals = [&] {
    for (const char* wrong : {"gravty=[0, 0, 0]", "output.fields.a=no_such_name"})
      EXPECT_EQ(run(drop, {"--overwrite", "--set", wrong}), 2) << output;
    EXPECT_EQ(run(drop, {"--overwrite", "--format", "png", "--set", "view.field=no_such_field"}), 2)
        << output;
  };
  expect_refusals();
  EXPECT_FALSE(exists(out));
  EXPECT_EQ(run(drop, crossing), 2);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(out), {}), 1);

  // The faces of a refused start are no run.
  ASSERT_EQ(run(drop, {"--frames", "1"}), 0) << output;
  EXPECT_FALSE(exists(out / "earlier") || exists(out / "refused.obj"));
  Files expected = files_in(out);
  expect_refusals();
  EXPECT_EQ(run(drop, crossing), 2);
  expected["refused.obj"] = read_file(out / "refused.obj").value();
  EXPECT_TRUE(files_in(out) == expected);

  const std::string reads_them =
      text("bodies:\n  a: {mesh: {file: out/refused.obj}, parameterization: static}\n",
           cube("b", 0.2, kind("affine") + ", translate: [0.03, 0.2, 0.04]"));
  EXPECT_EQ(run(reads_them, {}), 2);
  EXPECT_TRUE(mentions(output, {"were not saved: the scene reads"}));
  EXPECT_TRUE(files_in(out) == expected);
  EXPECT_FALSE(exists(out / "earlier"));
}

TEST_P(EarlierRuns, StayWhereASceneReadsThem) {
  ASSERT_EQ(run(drop, {"--frames", "1"}), 0) << output;
  const Files first = files_in(out);
  create_symlink(out / "frame_00001.obj", folder.path() / "link.obj");
  const auto reading = [](const std::string& file) {
    return "time: {frames: 0}\nbodies: {a: {mesh: {file: " + file + "}, parameterization: affine}}";
  };
  for (const char* file : {"out/frame_00001.obj", "link.obj"}) {
    EXPECT_EQ(run(reading(file), {"--overwrite"}), 2);
    EXPECT_TRUE(mentions(output, {"the scene reads", "frame_00001.obj"}));
  }
  EXPECT_TRUE(files_in(out) == first);
  ASSERT_EQ(run(drop, {"--frames", "0"}), 0) << output;
  EXPECT_EQ(run(reading("out/earlier/1/frame_00001.obj"), {}), 0) << output;
  EXPECT_TRUE(files_in(out / "earlier/1") == first);
}

TEST_P(EarlierRuns, LoseNothingToAResumeThatWritesLess) {
  run_past_a_checkpoint();
  const std::filesystem::path original = out;
  const Files killed = files_in(out);
  ASSERT_EQ(run(drop, {"--frames", "1", "--resume"}), 0) << output;
  EXPECT_TRUE(mentions(output, {"is at frame 2", "nothing was changed"}));
  EXPECT_TRUE(files_in(out) == killed);

  const auto start_from_killed = [&](const std::string& name) { copy(original, out = folder.path() / name); };
  const auto expect_kept = [&](const std::vector<std::string>& frames) {
    Files expected{{"stats.jsonl", killed.at("stats.jsonl")}, {"summary.json", killed.at("summary.json")}};
    for (const std::string& frame : frames) {
      expected[frame] = killed.at(frame);
      EXPECT_FALSE(exists(out / frame));
    }
    EXPECT_TRUE(files_in(out / "earlier/1") == expected) << out;
    EXPECT_EQ(earlier_names(), std::set<std::string>{"1"});
  };
  start_from_killed("fewer");
  ASSERT_EQ(run(drop, {"--frames", "4", "--resume"}, killed_at_rename(2)), 137) << output;
  ASSERT_EQ(run(drop, {"--frames", "4", "--resume"}), 0) << output;
  expect_kept({"frame_00005.obj", "frame_00006.obj"});
  EXPECT_EQ(stats().size(), 5U);
  EXPECT_EQ(read_file(out / "frame_00004.obj"), killed.at("frame_00004.obj"));

  start_from_killed("no_frames");
  ASSERT_EQ(run(drop, {"--frames", "6", "--resume", "--format", "none"}), 0) << output;
  expect_kept({"frame_00003.obj", "frame_00004.obj", "frame_00005.obj", "frame_00006.obj"});

  start_from_killed("overwritten");
  ASSERT_EQ(run(drop, {"--frames", "4", "--resume", "--overwrite"}), 0) << output;
  EXPECT_EQ(summary()["resumed_from"], 2);
  EXPECT_FALSE(exists(out / "earlier") || exists(out / "frame_00005.obj"));
}

}  // namespace yasps

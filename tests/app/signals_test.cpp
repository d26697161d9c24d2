#include <iomanip>

#include "tests/support/program.h"

namespace yasps {

class Signalled : public Program {
 protected:
  // A shell command that waits for as long as the last job lives and `condition` fails.
  static std::string until(const std::string& condition) {
    return "until " + condition + " || ! kill -0 $!; do sleep 0.01; done; ";
  }
  static std::string is_there(const std::filesystem::path& file) { return "[ -e '" + file.string() + "' ]"; }

  // No machine gets to the end of its first frame.
  std::string endless = text("time: {frames: 2, substeps: 1000000000}\nbodies:\n", kFloor,
                             cube("jelly", 0.2, kind("soft") + ", translate: [0, 0.11, 0]"));
};

YASPS_ON_EVERY_BACKEND(Signals, Signalled);

TEST_P(Signals, EndAFrameThatShowsItsProgress) {
  const std::string log = folder.path() / "log";
  ASSERT_EQ(run(endless, {},
                text("\"$@\" 2>'", log, "' & ", until("grep -q 'frame 1/2 is still' '" + log + "'"),
                     "kill -USR1 $!; wait $!")),
            138);
  EXPECT_TRUE(mentions(read_file(log).value(), {"frame 1/2 is still running", "Newton iteration",
                                                "stopped by SIGUSR1 after frame 0"}));
  EXPECT_EQ(summary()["frames"], 0);
  EXPECT_EQ(summary()["newton_iterations"], 0);
  EXPECT_EQ(stats().size(), 1U);
}

TEST_P(Signals, WithinAFrameLoseNoBit) {
  const std::vector<std::string> flags{"--resume", "--set", "time.substeps=40", "--set", "time.dt=0.001"};
  const auto up_to = [&](int frames) {
    std::vector<std::string> all = flags;
    all.insert(all.end(), {"--frames", text(frames)});
    return all;
  };
  const auto name = [](int frame) { return text("frame_", std::setfill('0'), std::setw(5), frame, ".obj"); };
  int reached = 0;
  for (const auto& [signal, status] : {std::pair("INT", 130), {"TERM", 143}, {"USR1", 138}}) {
    ASSERT_EQ(
        run(drop, up_to(10000),
            text("\"$@\" & ", until(is_there(out / name(reached + 1))), "kill -", signal, " $!; wait $!")),
        status)
        << output;
    EXPECT_EQ(summary()["error"], text("stopped by SIG", signal));
    EXPECT_EQ(summary().value("resumed_from", 0), reached);
    reached = summary()["frames"];
  }
  ASSERT_EQ(run(drop, up_to(reached + 2)), 0) << output;
  const std::string resumed = read_file(out / name(reached + 2)).value();
  const long iterations = summary()["newton_iterations"];
  out = folder.path() / "unbroken";
  ASSERT_EQ(run(drop, up_to(reached + 2)), 0) << output;
  EXPECT_EQ(read_file(out / name(reached + 2)), resumed);
  EXPECT_EQ(summary()["newton_iterations"], iterations);
}

TEST_P(Signals, DuringSetUpLeaveTheFolderAlone) {
  if (GetParam() == Backend::cuda) GTEST_SKIP() << "its compiler is no program that can be stood in for";
  ASSERT_EQ(run(drop, {"--frames", "1"}), 0) << output;
  const std::string before = read_file(out / "stats.jsonl").value();
  // A compiler that makes no library for as long as the test's folder is there.
  const std::filesystem::path compiler = folder.path() / "compiler";
  write_file_atomically(compiler, R"(#!/bin/sh
case "$*" in *-shared*) ;; *) exec c++ "$@";; esac
touch "$STARTED"
while [ -e "$STARTED" ]; do sleep 0.1; done
)");
  permissions(compiler, std::filesystem::perms::owner_all);
  for (const auto& [signal, status] : {std::pair("INT", 130), {"TERM", 143}, {"USR1", 138}}) {
    const std::filesystem::path started = folder.path() / signal;
    EXPECT_EQ(run(drop, {"--overwrite"},
                  text("STARTED='", started.string(), "' YASPS_CACHE='", (folder.path() / "cache").string(),
                       "' YASPS_CXX='", compiler.string(), "' \"$@\" & ", until(is_there(started)), "kill -",
                       signal, " $!; wait $!")),
              status)
        << output;
    EXPECT_EQ(read_file(out / "stats.jsonl"), before);
    EXPECT_TRUE(exists(out / "frame_00001.obj") && exists(out / "checkpoint.yasps"));
  }
}

// Runs the manual's script as the last task of an array, whose job id is that of the whole array.
class SlurmTask : public Signalled {
 protected:
  void SetUp() override {
    const std::string page = read_file(source_folder() / "docs/long-runs.md").value();
    const std::size_t start = page.find("#!/bin/bash\n#SBATCH");
    script = page.substr(start, page.find("```", start) - start);
    for (const char* name : {"build", "scenes", "bin"}) create_directory(folder.path() / name);
    write_file_atomically(folder.path() / "sweep.sh", script);
    add_program("build/yasps-sim", text("exec '", (binary_folder() / "yasps-sim").string(), "' --backend ",
                                        name_of(GetParam()), " \"$@\""));
    // It records whether the run had ended by then.
    add_program("bin/scontrol", "echo \"$@\" $(ls sweep/0.8/summary.json) >> requeued");
    out = folder.path() / "sweep/0.8";
  }
  void add_program(const char* name, const std::string& line) const {
    write_file_atomically(folder.path() / name, "#!/bin/sh\n" + line + "\n");
    permissions(folder.path() / name, std::filesystem::perms::owner_all);
  }
  // In `then`, $! is the script and -$! all of the job's processes. Returns the script's status.
  int submit(const std::string& scene, const std::string& then) {
    write_file_atomically(folder.path() / "scenes/dominoes.yaml", scene);
    return run(scene, {},
               text("cd '", folder.path().string(),
                    "'; PATH=$PWD/bin:$PATH SLURM_JOB_ID=700 SLURM_ARRAY_JOB_ID=700 SLURM_ARRAY_TASK_ID=3 "
                    "SLURM_CPUS_PER_TASK=1 setsid bash sweep.sh & ",
                    then, "wait $!"));
  }
  std::string once_running() const { return until(is_there(out / "checkpoint.yasps")); }
  std::string requeued() const { return read_file(folder.path() / "requeued").value_or(""); }

  std::string script;
};

YASPS_ON_EVERY_BACKEND(SlurmRecipe, SlurmTask);

TEST_P(SlurmRecipe, RequeuesOnlyItsOwnTaskAtTheTimeLimit) {
  EXPECT_TRUE(mentions(script, {"--signal=B:USR1@", "--requeue"}));
  const std::string scene = "time: {frames: 100000}\n" + drop.substr(drop.find("bodies:"));
  submit(scene, until(is_there(out / "frame_00002.obj")) + "kill -USR1 $!; ");
  EXPECT_EQ(requeued(), "requeue 700_3 sweep/0.8/summary.json\n") << output;
  const int stopped_at = summary()["frames"];

  EXPECT_EQ(submit(text("time: {frames: ", stopped_at + 2, "}\n", drop.substr(drop.find("bodies:"))), ""), 0);
  EXPECT_EQ(summary()["resumed_from"], stopped_at) << output;
  EXPECT_EQ(summary()["frames"], stopped_at + 2);
  EXPECT_EQ(requeued(), "requeue 700_3 sweep/0.8/summary.json\n");
}

// Both scancel and preemption send SIGCONT and SIGTERM. After preemption, Slurm requeues the job itself.
TEST_P(SlurmRecipe, StopsWithoutRequeueingWhenCancelledOrPreempted) {
  for (const char* signals : {"kill -CONT -$!; kill -TERM -$!; ", "kill -TERM $!; ",
                              "kill -STOP $!; kill -USR1 $!; kill -TERM -$!; kill -CONT $!; "}) {
    remove_all(out);
    EXPECT_EQ(submit(endless, once_running() + signals), 143) << output;
    EXPECT_EQ(summary()["error"], "stopped by SIGTERM");
    EXPECT_EQ(requeued(), "") << signals;
  }
}

TEST_P(SlurmRecipe, FailsAsTheRunDoes) {
  EXPECT_EQ(submit(drop + "gravty: [0, 0, 0]", ""), 2) << output;
  EXPECT_EQ(requeued(), "");
}

}  // namespace yasps

#include <nlohmann/json.hpp>

#include "engine/base/files.h"
#include "engine/base/process.h"
#include "formats/mesh/mesh_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class Program : public testing::TestWithParam<Backend> {
 protected:
  // Returns the exit status.
  int run(const std::string& yaml, const std::vector<std::string>& flags) {
    write_file_atomically(folder.path() / "scene.yaml", yaml);
    std::vector<std::string> command{"sh",
                                     "-c",
                                     "\"$@\"; echo $?",
                                     "sh",
                                     binary_folder() / "yasps-sim",
                                     folder.path() / "scene.yaml",
                                     "--out",
                                     out,
                                     "--backend",
                                     GetParam() == Backend::cpu ? "cpu" : "cuda"};
    command.insert(command.end(), flags.begin(), flags.end());
    output = run_process(command).output;
    return std::stoi(output.substr(output.rfind('\n', output.size() - 2) + 1));
  }

  std::vector<nlohmann::json> stats() const {
    std::vector<nlohmann::json> lines;
    std::istringstream stream(read_file(out / "stats.jsonl").value());
    for (std::string line; std::getline(stream, line);) lines.push_back(nlohmann::json::parse(line));
    return lines;
  }
  nlohmann::json summary() const { return nlohmann::json::parse(read_file(out / "summary.json").value()); }

  TemporaryFolder folder;
  std::filesystem::path out = folder.path() / "out";
  std::string output;
  std::string drop =
      text("time: {frames: 30}\nbodies:\n", kFloor,
           cube("jelly", 0.2,
                kind("soft") + ", instances: [{translate: [0, 0.11, 0]}, {translate: [1, 1 / 3, 0]}]"));
};

YASPS_ON_EVERY_BACKEND(CommandLine, Program);

TEST_P(CommandLine, WritesFramesStatsAndASummary) {
  ASSERT_EQ(run(drop, {"--set", "contact.report=pairs"}), 0) << output;
  const SimplexMesh first = read_mesh_file(out / "frame_00000.obj");
  EXPECT_EQ(names_of(first.groups), (std::vector<std::string>{"jelly.0", "jelly.1"}));
  EXPECT_EQ(first.vertices.size(), 2U * 26);
  EXPECT_EQ(first.vertices[26].y, -0.1 + 1.0 / 3);
  const std::vector<nlohmann::json> lines = stats();
  ASSERT_EQ(lines.size(), 31U);
  for (const char* key : {"frame", "time", "converged", "newton_iterations", "linear_iterations", "contacts",
                          "min_distance", "energy", "seconds"}) {
    EXPECT_TRUE(lines[30].contains(key)) << key;
  }
  EXPECT_NEAR(lines[30]["bodies"]["jelly.0"]["pairs"]["floor"]["normal"]["force"][1], 8 * kG, 0.1 * kG);
  EXPECT_TRUE(lines[0]["bodies"].contains("floor"));
  EXPECT_EQ(summary()["dofs"], 2 * 81);
  EXPECT_EQ(summary()["backend"], GetParam() == Backend::cpu ? "cpu" : "cuda");

  // A second run compiles nothing, and leaves no frame of the first and every file of the user's.
  write_file_atomically(out / "frame_00099.obj", "mine");
  ASSERT_EQ(run(drop, {"--frames", "2", "--threads", "1", "--set", "bodies.jelly.density=500"}), 0) << output;
  EXPECT_EQ(summary()["kernels"]["compiled"], 0);
  EXPECT_NEAR(stats()[2]["bodies"]["jelly.1"]["mass"], 4, 1e-12);
  EXPECT_TRUE(std::filesystem::exists(out / "frame_00002.obj") &&
              std::filesystem::exists(out / "frame_00099.obj"));
  EXPECT_FALSE(std::filesystem::exists(out / "frame_00003.obj"));
}

TEST_P(CommandLine, WritesVtuFilesWithAnIndex) {
  ASSERT_EQ(run(drop, {"--frames", "2", "--format", "vtu", "--set", "output.fields.lean=F[0,1]"}), 0)
      << output;
  EXPECT_FALSE(std::filesystem::exists(out / "frame_00002.obj"));
  EXPECT_TRUE(mentions(read_file(out / "frames.pvd").value(), {R"(timestep="0.02" file="frame_00002.vtu")"}));
  EXPECT_TRUE(mentions(read_file(out / "frame_00002.vtu").value(),
                       {R"(NumberOfPoints="54" NumberOfCells="96")", "von_mises", "displacement", "lean"}));
}

TEST_P(CommandLine, ChecksWithoutSimulating) {
  EXPECT_EQ(run(drop, {"--check", "--dump-kernels", folder.path() / "kernels"}), 0);
  EXPECT_FALSE(std::filesystem::exists(out));
  EXPECT_FALSE(std::filesystem::is_empty(folder.path() / "kernels"));
  EXPECT_EQ(run(drop, {"--check-derivatives", "--frames", "8"}), 0);
  EXPECT_TRUE(mentions(output, {"stable_neo_hookean", "point_plane", "friction", "ok"}));
  EXPECT_EQ(run(drop, {"--list"}), 0);
  EXPECT_EQ(output, read_file(source_folder() / "docs/library.md").value() + "0\n")
      << "run: build/yasps-sim --list > docs/library.md";
}

TEST_P(CommandLine, ExitStatusSaysWhoseFaultItIs) {
  EXPECT_EQ(run(drop + "gravty: [0, 0, 0]", {}), 2);
  EXPECT_TRUE(mentions(output, {"scene.yaml:5:1:", "'gravity'"}));
  EXPECT_EQ(run(drop, {"--frames", "many"}), 2);
  EXPECT_EQ(run(drop, {"--set", "bodies.jelly.instances.1.translate=[0.05, 0.23, 0.07]"}), 2);
  EXPECT_GT(read_mesh_file(out / "refused.obj").triangles.size(), 0U);

  EXPECT_EQ(run(drop, {"--set", "bodies.jelly.pins={down: {select: [13], motion: 'X - [0, 2 * t, 0]'}}",
                       "--set", "bodies.jelly.parameterization=rigid"}),
            3);
  EXPECT_TRUE(mentions(output, {"pin 'down'", "'floor'"}));
  EXPECT_EQ(stats().size(), summary()["frames"].get<std::size_t>() + 1);
  EXPECT_TRUE(summary().contains("error"));

  out = folder.path() / "scene.yaml" / "out";
  EXPECT_EQ(run(drop, {}), 1);
  EXPECT_TRUE(mentions(output, {"cannot make the output folder"}));
}

}  // namespace yasps

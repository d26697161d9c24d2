#include <yaml-cpp/binary.h>

#include "formats/export/output_folder.h"
#include "formats/mesh/mesh_file.h"
#include "tests/support/file_samples.h"
#include "tests/support/program.h"

namespace yasps {

YASPS_ON_EVERY_BACKEND(CommandLine, Program);

TEST_P(CommandLine, VersionNamesTheBuildAndItsBackEnds) {
  ASSERT_EQ(run(drop, {"--version"}), 0) << output;
  EXPECT_TRUE(mentions(output, {"yasps-sim 0.", "back ends: cpu",
                                "TetGen: ", GetParam() == Backend::cuda ? "CUDA can be used" : "CUDA can"}));
  EXPECT_FALSE(std::filesystem::exists(out));
}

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
  EXPECT_EQ(summary()["backend"], name_of(GetParam()));

  // A second run compiles nothing, and leaves in place no frame of the first and every file of the user's.
  write_file_atomically(out / "frame_00099.obj", "mine");
  ASSERT_EQ(run(drop, {"--frames", "2", "--threads", "1", "--set", "bodies.jelly.density=500"}), 0) << output;
  EXPECT_EQ(summary()["kernels"]["compiled"], 0);
  EXPECT_NEAR(stats()[2]["bodies"]["jelly.1"]["mass"], 4, 1e-12);
  EXPECT_TRUE(std::filesystem::exists(out / "frame_00002.obj") &&
              std::filesystem::exists(out / "frame_00099.obj"));
  EXPECT_FALSE(std::filesystem::exists(out / "frame_00003.obj"));
}

TEST_P(CommandLine, WritesModesOfQuadraticCells) {
  ASSERT_EQ(run(drop, {"--frames", "0", "--modes", "14", "--set", "bodies.jelly.order=2"}), 0) << output;
  // Two loose bodies that are alike.
  const std::vector<double> frequencies = summary()["frequencies"];
  ASSERT_EQ(frequencies.size(), 14U);
  EXPECT_NEAR(frequencies[11], 0, 1e-3);
  EXPECT_NEAR(frequencies[13] / frequencies[12], 1, 1e-6);
  const std::string vtu = read_file(out / "modes.vtu").value();
  EXPECT_TRUE(mentions(vtu, {R"(NumberOfPoints="250" NumberOfCells="96")", "mode_14"}));
  const std::string types = packed<long>({96}, std::endian::native) + std::string(96, 24);
  EXPECT_TRUE(mentions(
      vtu, {YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(types.data()), types.size())}));
  ASSERT_EQ(run(drop, {"--frames", "0"}), 0) << output;
  EXPECT_FALSE(std::filesystem::exists(out / "modes.vtu"));
}

TEST_P(CommandLine, WritesVtuFilesWithAnIndex) {
  ASSERT_EQ(run(drop, {"--frames", "2", "--format", "vtu", "--set", "output.fields.lean=F[0,1]"}), 0)
      << output;
  EXPECT_FALSE(std::filesystem::exists(out / "frame_00002.obj"));
  EXPECT_TRUE(mentions(read_file(out / "frames.pvd").value(), {R"(timestep="0.02" file="frame_00002.vtu")"}));
  const std::string vtu = read_file(out / "frame_00002.vtu").value();
  EXPECT_TRUE(
      mentions(vtu, {R"(NumberOfPoints="54" NumberOfCells="96")", "von_mises", "displacement", "lean"}));
  // Raw bytes would make it invalid XML, which not every ParaView reads.
  EXPECT_TRUE(std::ranges::all_of(vtu, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  const auto bytes_of = [&](const std::string& name) {
    const std::size_t start = vtu.find('>', vtu.find("Name=\"" + name + "\"")) + 1;
    const std::vector<unsigned char> bytes =
        YAML::DecodeBase64(vtu.substr(start, vtu.find('<', start) - start));
    return std::string(bytes.begin(), bytes.end());
  };
  EXPECT_EQ(bytes_of("TimeValue"),
            packed<long>({8}, std::endian::native) + packed({0.02}, std::endian::native));
  EXPECT_EQ(bytes_of("types"), packed<long>({96}, std::endian::native) + std::string(96, 10));
}

TEST_P(CommandLine, ExportsUvsAndTransformsAtAnInterval) {
  write_file_atomically(
      folder.path() / "sheet é.obj",
      "v 0 0 0\nv 1 0 0\nv 1 0 1\nv 0 0 1\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 0.5\nf 1/1 2/2 3/3\nf 1/1 4/4 3/3\n");
  const std::string scene =
      "gravity: [0, 0, 0]\noutput: {every: 2}\nbodies:\n"
      "  'a \"b\"': {mesh: {file: sheet é.obj}, parameterization: soft, elements: triangles, thickness: "
      "0.01}\n" +
      cube("box", 1, "parameterization: affine, translate: [0, 4, 0], velocity: [25, 0, 0]");
  ASSERT_EQ(run(scene, {"--frames", "5", "--format", "obj,usd"}), 0) << output;
  EXPECT_TRUE(mentions(output, {"1 triangles faced against their neighbours"}));
  EXPECT_EQ(stats().size(), 6U);
  EXPECT_FALSE(std::filesystem::exists(out / "frame_00003.obj"));
  const SimplexMesh last = read_mesh_file(out / "frame_00004.obj");
  EXPECT_EQ(last.triangles[1], (Triangle{0, 2, 3}));
  EXPECT_EQ(last.uvs[last.texture[1].uv_of(3)].y, 0.5);
  const std::string usd = read_file(out / "frames.usda").value();
  EXPECT_TRUE(mentions(usd, {"def Mesh \"a__b_\"", R"("a \"b\"")", "endTimeCode = 4",
                             "primvars:st:indices = [0, 1, 2, 0, 2, 3]"}));
  const std::size_t sample = usd.find("\n4: (", usd.find("xformOp:translate.timeSamples"));
  std::string numbers = usd.substr(sample + 5, usd.find(')', sample) - sample - 5);
  std::erase(numbers, ',');
  std::istringstream stream(numbers);
  EXPECT_TRUE(near(std::vector<double>(std::istream_iterator<double>(stream), {}),
                   std::vector<double>{1, 4, 0}, 1e-9));
}

TEST_P(CommandLine, NeverReplacesTheUsersFiles) {
  ASSERT_EQ(run(drop, {"--frames", "2"}), 0) << output;
  const std::string from_frame = "bodies: {a: {mesh: {file: out/frame_00002.obj}, parameterization: affine}}";
  EXPECT_EQ(run(from_frame, {}), 2);
  EXPECT_TRUE(mentions(output, {"the scene reads", "frame_00002.obj"}));
  for (const char* name : {"frame_00001.obj", "summary.json", "stats.jsonl", "checkpoint.yasps"}) {
    write_file_atomically(out / name, "mine");
    EXPECT_EQ(run(drop, {"--frames", "1"}), 2);
    EXPECT_TRUE(mentions(output, {name, "not written by yasps-sim"}));
    EXPECT_EQ(read_file(out / name), "mine");
    std::filesystem::remove(out / name);
  }
  EXPECT_TRUE(std::filesystem::exists(out / "frame_00002.obj"));

  const OutputFolder held(out);
  EXPECT_EQ(run(drop, {}), 1);
  EXPECT_TRUE(mentions(output, {"another run is writing"}));
}

TEST_P(CommandLine, SaysWhatTheMachineLacks) {
  ASSERT_EQ(run(drop, {"--check"}), 0) << output;
  if (GetParam() == Backend::cuda) return;  // its driver needs more than these limits leave
  EXPECT_EQ(run(drop, {"--frames", "400", "--format", "none"}, "ulimit -f 256; \"$@\""), 1);
  EXPECT_TRUE(mentions(output, {"cannot write", "stats.jsonl", "make room"}));
  EXPECT_GT(stats().size(), 10U);  // and every line is whole
  EXPECT_EQ(run(drop, {"--threads", "1", "--set", "bodies.jelly.mesh.box.cells=[200, 200, 200]"},
                "ulimit -v 900000; \"$@\""),
            1);
  EXPECT_TRUE(mentions(output, {"out of memory"}));
  EXPECT_EQ(run(drop, {}, "YASPS_CXX=no-such-compiler \"$@\""), 1);
  EXPECT_TRUE(mentions(output, {"no-such-compiler", "install g++"}));
}

TEST_P(CommandLine, RunsOnlyOnTheCardThatWasAskedFor) {
  for (const char* missing : {"999", "-1"}) {
    EXPECT_EQ(run(drop, {"--device", missing}), 2);
    EXPECT_TRUE(mentions(output, {missing}));
  }
  EXPECT_FALSE(std::filesystem::exists(out));
  EXPECT_EQ(run(drop, {"--device", "0", "--check"}), 0) << output;
}

TEST_P(CommandLine, ProcessesShareAColdCache) {
  const std::string together =
      text("export YASPS_CACHE='", (folder.path() / "cache").string(),
           R"('; for k in 1 2 3; do "$1" "$2" --backend $6 --out "$4$k" & done; wait)");
  ASSERT_EQ(run("time: {frames: 2}\ncontact: {enabled: false}\nbodies:\n  a: {mesh: {sphere: {radius: 1, "
                "subdivisions: 1}}, parameterization: soft}",
                {}, together),
            0);
  for (const char* other : {"out2", "out3"})
    EXPECT_EQ(read_file(folder.path() / other / "frame_00002.obj"),
              read_file(folder.path() / "out1/frame_00002.obj").value())
        << output;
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
  EXPECT_EQ(run(drop, {"--schema"}), 0);
  EXPECT_TRUE(output == read_file(source_folder() / "assets/scene.schema.json").value() + "0\n")
      << "run: build/yasps-sim --schema > assets/scene.schema.json";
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

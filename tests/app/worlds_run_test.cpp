// The files of a run with several worlds.

#include "tests/support/program.h"

namespace yasps {

class WithWorlds : public Program {
 protected:
  // Without the seconds.
  std::vector<nlohmann::json> lines_of(const std::filesystem::path& name) const {
    std::vector<nlohmann::json> lines;
    std::istringstream stream(read_file(out / name).value());
    for (std::string line; std::getline(stream, line);)
      lines.emplace_back(nlohmann::json::parse(line)).erase("seconds");
    return lines;
  }

  std::string scene = text(
      "worlds: 6\ntime: {frames: 8}\noutput: {worlds: [1, 4]}\nparameters: {young: 1.0e4 * (1 + world), "
      "doomed: 99}\nbodies:\n",
      kFloor,
      cube("jelly", 0.1,
           "parameterization: soft, translate: [0, 0.06, 0], energies: {stable_neo_hookean: {young: "
           "'select(world == doomed, young * (0.055 - t), young)', poisson: 0.3}}"));
};

YASPS_ON_EVERY_BACKEND(WorldRuns, WithWorlds);

TEST_P(WorldRuns, GiveEachExportedWorldTheFilesOfARunOfItsOwn) {
  ASSERT_EQ(run(scene, {"--format", "obj,vtu,usd"}), 0) << output;
  EXPECT_EQ(summary()["worlds"], 6);
  EXPECT_EQ(summary()["failed_worlds"], nlohmann::json::array());
  const std::vector<nlohmann::json> worlds = lines_of("worlds.jsonl");
  ASSERT_EQ(worlds.size(), 6);
  long iterations = 0;
  const long total = summary()["newton_iterations"];
  EXPECT_EQ(worlds[4]["parameters"]["young"], 5e4);
  EXPECT_EQ(worlds[4]["bodies"], lines_of("world_00004/stats.jsonl").back()["bodies"]);
  EXPECT_FALSE(std::filesystem::exists(out / "world_00000"));

  const std::filesystem::path batch = out;
  out = folder.path() / "alone";
  for (int world = 0; world < 6; ++world) {
    ASSERT_EQ(run(scene, {"--format", "obj,vtu,usd", "--overwrite", "--set",
                          text("worlds={count: 1, first: ", world, "}")}),
              0)
        << output;
    EXPECT_EQ(lines_of("worlds.jsonl")[0], worlds[world]);
    iterations += summary()["newton_iterations"].get<long>();
    if (world != 4) continue;
    EXPECT_EQ(lines_of("stats.jsonl"), lines_of(batch / "world_00004/stats.jsonl"));
    for (const char* name : {"frame_00008.obj", "frame_00008.vtu", "frames.pvd", "frames.usda"})
      EXPECT_TRUE(read_file(out / name).value() == read_file(batch / "world_00004" / name).value()) << name;
  }
  EXPECT_EQ(iterations, total);
}

TEST_P(WorldRuns, EndWithStatus3OnceTheOthersHaveEndedAndResumeAsOne) {
  const std::vector<std::string> doomed{"--set", "parameters.doomed=4"};
  ASSERT_EQ(run(scene, doomed), 3) << output;
  EXPECT_TRUE(mentions(output, {"world 4 has failed after frame 5", "1 of 6 worlds"}));
  EXPECT_EQ(summary()["failed_worlds"], nlohmann::json::array({4}));
  const std::vector<nlohmann::json> worlds = lines_of("worlds.jsonl");
  EXPECT_TRUE(mentions(worlds[4]["error"], {"young"}));
  EXPECT_EQ(worlds[4]["frame"], 5);
  EXPECT_EQ(worlds[5]["frame"], 8);
  EXPECT_FALSE(worlds[5].contains("error"));
  EXPECT_EQ(lines_of("world_00004/stats.jsonl").size(), 6);

  const std::filesystem::path unbroken = out;
  out = folder.path() / "resumed";
  for (const int frames : {3, 7, 8})
    ASSERT_EQ(run(scene, {doomed[0], doomed[1], "--resume", "--frames", std::to_string(frames)}),
              frames < 6 ? 0 : 3)
        << output;
  for (const char* name : {"worlds.jsonl", "world_00001/stats.jsonl", "world_00004/stats.jsonl"})
    EXPECT_EQ(lines_of(name), lines_of(unbroken / name)) << name;
  EXPECT_EQ(summary()["failed_worlds"], nlohmann::json::array({4}));
}

TEST_P(WorldRuns, KeepAnEarlierRunsWorldsAndTheUsersFiles) {
  ASSERT_EQ(run(scene, {}), 0) << output;
  const std::string frame = read_file(out / "world_00004/frame_00008.obj").value();
  write_file_atomically(out / "world_00001/notes.txt", "mine");
  ASSERT_EQ(run(scene, {"--frames", "1", "--set", "output.worlds=[2]"}), 0) << output;
  EXPECT_EQ(read_file(out / "earlier/1/world_00004/frame_00008.obj"), frame);
  EXPECT_EQ(lines_of("earlier/1/worlds.jsonl").size(), 6);
  EXPECT_FALSE(std::filesystem::exists(out / "world_00004"));
  EXPECT_EQ(read_file(out / "world_00001/notes.txt"), "mine");
  write_file_atomically(out / "world_00001/frame_00000.obj", "mine");
  EXPECT_EQ(run(scene, {"--overwrite"}), 2);
  EXPECT_TRUE(mentions(output, {"world_00001/frame_00000.obj", "not written by yasps-sim"}));
  EXPECT_EQ(lines_of("world_00002/stats.jsonl").size(), 2);
}

}  // namespace yasps

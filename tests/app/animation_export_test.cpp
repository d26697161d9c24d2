#include "engine/base/bytes.h"
#include "formats/animation/mesh_animation.h"
#include "formats/mesh/mesh_file.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/program.h"

namespace yasps {

class ExportedRuns : public Program {
 protected:
  SimplexMesh in_frame(int frame, const std::string& name) const {
    return read_mesh_file(out / text("frame_0000", frame, ".obj"), {.objects = {name}});
  }

  std::string scene = R"(
time: {frames: 6, dt: 0.02}
bodies:
  wall: {mesh: {grid: {size: [1, 1]}}, parameterization: static, translate: [0, -2, 0]}
  a/b: {mesh: {box: {size: [0.1, 0.2, 0.3]}}, parameterization: rigid, angular_velocity: [100, 200, 300], translate: [2, 0, 0]}
  jelly:
    mesh: {box: {size: [0.2, 0.2, 0.2]}}
    parameterization: affine
    angular_velocity: [0, 900, 0]
    translate: [-2, 0, 0]
    energies: {orthogonality: {stiffness: 1.0e5}}
  flag:
    mesh: {file: flag.obj}
    parameterization: soft
    elements: triangles
    thickness: 0.001
    energies: {membrane: {young: 1.0e5}}
    pins: {pole: {select: [0, 3]}}
)";
  void SetUp() override {
    write_file_atomically(
        folder.path() / "flag.obj",
        "v 0 0 0\nv 1 0 0\nv 1 0 1\nv 0 0 1\nv 9 9 9\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0.5 0.25\nvt 0 "
        "1\nf 1/1 2/2 3/3\nf 1/4 3/3 4/5\n");
  }
};

YASPS_ON_EVERY_BACKEND(AnimationExport, ExportedRuns);

TEST_P(AnimationExport, Pc2FilesHoldTheFramesOfTheirObj) {
  ASSERT_EQ(run(scene, {"--format", "obj,pc2", "--set", "output.every=2"}), 0) << output;
  EXPECT_TRUE(exists(out / "body_wall.obj"));
  EXPECT_FALSE(exists(out / "body_wall.pc2"));
  EXPECT_EQ(read_mesh_file(out / "body_flag.obj").uvs.size(), 5U);
  for (const auto& [name, file] :
       {std::pair("a/b", "body_a_b"), {"jelly", "body_jelly"}, {"flag", "body_flag"}}) {
    const SimplexMesh first = read_mesh_file(out / text(file, ".obj"));
    EXPECT_EQ(first.triangles, in_frame(0, name).triangles);
    const std::string bytes = read_file(out / text(file, ".pc2")).value();
    EXPECT_EQ(bytes.substr(0, 12), std::string("POINTCACHE2\0", 12));
    const std::vector<int> words = values_of<int>(bytes);
    const std::vector<float> numbers = values_of<float>(bytes);
    ASSERT_EQ((std::array{words[3], words[4], words[7]}), (std::array{1, count_of(first.vertices), 4}));
    EXPECT_EQ(numbers[6], 2);
    std::vector<double> expected;
    for (int frame = 0; frame <= 6; frame += 2) {
      const SimplexMesh mesh = in_frame(frame, name);
      std::ranges::copy(flat(mesh.vertices), std::back_inserter(expected));
    }
    EXPECT_TRUE(near(std::vector<double>(numbers.begin() + 8, numbers.end()), expected, 1e-6)) << name;
  }
}

TEST_P(AnimationExport, AGlbPlaysTheRunBack) {
  for (const std::string gravity : {"gravity=[0, -9.81, 0]", "gravity=[0, 0, -9.81]"}) {
    ASSERT_EQ(run(scene, {"--format", "obj,gltf", "--set", gravity, "--overwrite"}), 0) << output;
    for (const char* name : {"wall", "a/b", "jelly", "flag"}) {
      const SceneSpec spec =
          parse_scene(text("bodies: {a: {mesh: {file: frames.glb, object: ", name,
                           "}, parameterization: static, motion: {animation: simulation}}}"),
                      {gravity}, out);
      const SimplexMesh& mesh = spec.bodies[0].mesh->mesh;
      const SimplexMesh first = in_frame(0, name);
      EXPECT_EQ(mesh.triangles, first.triangles) << name;
      for (std::size_t k = 0; k < 3 * first.texture.size(); ++k)
        EXPECT_TRUE(
            near(mesh.uvs[mesh.texture[k / 3].uvs[k % 3]], first.uvs[first.texture[k / 3].uvs[k % 3]], 1e-7));
      for (int frame = 0; frame <= 6; ++frame)
        EXPECT_TRUE(near(flat(pose_of(*spec.bodies[0].motion->animation, 0.02 * frame)),
                         flat(in_frame(frame, name).vertices), 2e-6))
            << name << " " << frame;
    }
  }
}

TEST_P(AnimationExport, AResumedRunWritesTheSameFilesAndANewOneMovesThem) {
  const auto contents = [&] {
    return read_file(out / "frames.glb").value() + read_file(out / "body_flag.pc2").value();
  };
  ASSERT_EQ(run(scene, {"--format", "pc2,gltf"}), 0) << output;
  const std::string whole = contents();
  write_file_atomically(out / "body_mine.pc2", read_file(out / "body_flag.pc2").value());
  ASSERT_EQ(run(scene, {"--format", "pc2,gltf", "--frames", "3"}), 0) << output;
  for (const char* name : {"frames.glb", "body_flag.pc2", "body_wall.obj"})
    EXPECT_TRUE(exists(out / "earlier" / "1" / name)) << name;
  EXPECT_TRUE(exists(out / "body_mine.pc2"));
  ASSERT_EQ(run(scene, {"--format", "pc2,gltf", "--resume"}), 0) << output;
  EXPECT_TRUE(contents() == whole);

  write_file_atomically(out / "frames.glb", "mine");
  EXPECT_EQ(run(scene, {"--format", "gltf"}), 2);
  EXPECT_TRUE(mentions(output, {"frames.glb was not written by yasps-sim"}));
  EXPECT_EQ(run(scene, {"--format", "gltf", "--frames", "100000"}), 2);
  EXPECT_TRUE(mentions(output, {"do not fit in a glTF file"}));
}

TEST_P(AnimationExport, ACheckpointKnowsItsAnimation) {
  ASSERT_EQ(run(scene, {"--format", "pc2"}), 0) << output;
  const std::filesystem::path cache = folder.path() / "flag.pc2";
  std::filesystem::copy_file(out / "body_flag.pc2", cache);
  std::filesystem::copy_file(out / "body_flag.obj", folder.path() / "first.obj");
  const std::string player =
      "bodies: {a: {mesh: {file: first.obj}, parameterization: static, motion: {file: flag.pc2}}}";
  ASSERT_EQ(run(player, {"--frames", "2"}), 0) << output;
  ASSERT_EQ(run(player, {"--frames", "3", "--resume"}), 0) << output;
  std::string changed = read_file(cache).value();
  changed[changed.size() - 2] ^= 1;
  write_file_atomically(cache, changed);
  EXPECT_EQ(run(player, {"--frames", "4", "--resume"}), 2);
  EXPECT_TRUE(mentions(output, {"different scene", "a cache of 7 frames"}));
}

}  // namespace yasps

#include "engine/base/files.h"
#include "engine/geometry/mass_properties.h"
#include "formats/mesh/mesh_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/gltf_samples.h"

namespace yasps {

class GltfFiles : public testing::Test {
 protected:
  SimplexMesh read(const std::string& bytes, const std::string& name = "a.glb",
                   const MeshFileOptions& options = {}) const {
    write_file_atomically(folder.path() / name, bytes);
    return read_mesh_file(folder.path() / name, options);
  }

  TemporaryFolder folder;
};

TEST_F(GltfFiles, SeamsAreWeldedAndKeepTheirUvs) {
  const SimplexMesh mesh = read(skinned_square().glb(), "A.GLB");
  EXPECT_TRUE(near(flat(mesh.vertices), std::vector<double>{0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0}, 0));
  EXPECT_EQ(mesh.triangles, (std::vector<Triangle>{{0, 1, 2}, {0, 2, 3}}));
  EXPECT_TRUE(near(mesh.uvs[mesh.texture[0].uv_of(0)], {0, 0, 0}, 0));
  EXPECT_TRUE(near(mesh.uvs[mesh.texture[1].uv_of(0)], {0.5, 0.75, 0}, 0));
  EXPECT_EQ(mesh.groups.at("square").size(), 4U);
  EXPECT_EQ(read(skinned_square().glb(), "a.glb", {.welds = false}).vertices.size(), 6U);
}

TEST_F(GltfFiles, VerticesThatMoveApartAreNotWelded) {
  GltfSample file = skinned_square();
  file.json["meshes"][0]["primitives"][0]["targets"][0]["POSITION"] =
      file.add({0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 3);
  EXPECT_EQ(read(file.glb()).vertices.size(), 5U);
  EXPECT_EQ(read(file.glb(), "a.glb", {.welds = true}).vertices.size(), 4U);
}

TEST_F(GltfFiles, NodesPlaceAndMirrorCopiesOfAMesh) {
  GltfSample file;
  const int positions = file.add({0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1}, 3);
  const int strip = file.add<std::uint8_t>({0, 2, 1, 3, 0, 2}, 1);
  file.json["meshes"] = {
      {{"primitives", {{{"attributes", {{"POSITION", positions}}}, {"indices", strip}, {"mode", 5}}}}}};
  file.json["nodes"] = nlohmann::json::parse(R"([
    {"name": "both", "children": [1, 2], "matrix": [0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 5, 0, 0, 1]},
    {"name": "plain", "mesh": 0, "translation": [3, 0, 0]},
    {"name": "mirrored", "mesh": 0, "scale": [-1, 1, 1]}])");
  // As text, with a byte order mark, its buffer in a file of its own, and an image that is missing.
  file.json["buffers"][0]["uri"] = "the%20data.bin";
  file.json["images"] = {{{"uri", "skin.png"}}};
  write_file_atomically(folder.path() / "the data.bin", file.data);
  const std::string content = "\xEF\xBB\xBF" + file.json.dump(1);
  for (const auto& [name, center] :
       {std::pair("plain", Vec3{4.5, 6.5, 0.5}), {"mirrored", Vec3{4.5, -0.5, 0.5}}}) {
    const SimplexMesh mesh = read(content, "a.gltf", {.objects = {name}});
    const Moments moments = solid_moments(mesh.vertices, mesh.triangles);
    EXPECT_NEAR(moments.measure, 8.0 / 6, 1e-12) << name;
    EXPECT_TRUE(near(moments.center, center, 1e-12)) << name;
  }
  EXPECT_EQ(read(content, "a.gltf", {.objects = {"both"}}).triangles.size(), 8U);
  std::filesystem::remove(folder.path() / "the data.bin");
  EXPECT_TRUE(fails_with<InputError>([&] { read(content, "a.gltf"); }, {"a.gltf", "the data.bin"}));
}

TEST_F(GltfFiles, DamageIsNamed) {
  const std::vector<std::array<std::string, 3>> cases{
      {"/accessors/0/count", "7", "past the end of their buffer"},
      {"/accessors/0/byteOffset", "1000000", "past the end of their buffer"},
      {"/accessors/5/count", "100000000000", "unpacks to more than"},
      {"/accessors/1/count", "5", "6 vertices, but 5 values of TEXCOORD_0"},
      {"/accessors/0/type", R"("VEC2")", "must have 3 numbers"},
      {"/nodes/2/children", "[1]", "its own ancestor"},
      {"/nodes/0/children", "[2]", "two parents"},
      {"/nodes/0/mesh", "4", "names mesh 4, but has 1"},
      {"/skins/0/joints", "[1]", "joint 1 of a skin that has 1"},
      {"/animations/0/samplers/0/interpolation", R"("CUBICSPLINE")", "2 keys, but 2 values"},
      {"/animations/0/samplers/0/interpolation", R"("BEZIER")", "unknown interpolation"},
      {"/extensionsRequired", R"(["KHR_draco_mesh_compression"])", "without compression"},
      {"/asset/version", R"("1.0")", "glTF 2.0"},
      {"/scenes/0/nodes", "[1]", "has no mesh"},
      {"/extras", std::string(200, '[') + std::string(200, ']'), "nested more than 100"}};
  for (const auto& [place, value, cause] : cases) {
    GltfSample file = skinned_square();
    file.json[nlohmann::json::json_pointer(place)] = nlohmann::json::parse(value);
    EXPECT_TRUE(fails_with<InputError>([&] { read(file.glb()); }, {"a.glb", cause})) << place;
  }
  EXPECT_TRUE(
      fails_with<InputError>([&] { read(skinned_square().glb().substr(0, 900)); }, {"ends after 900"}));
  EXPECT_TRUE(fails_with<InputError>([&] { read("version https://git-lfs"); }, {"Git LFS"}));
  EXPECT_TRUE(fails_with<InputError>([&] { read(""); }, {"not valid glTF"}));
}

}  // namespace yasps

// Files as other simulators and exporters write them.

#include <regex>

#include "engine/geometry/mass_properties.h"
#include "formats/mesh/mesh_file.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/program.h"

namespace yasps {

class ForeignMeshes : public testing::Test {
 protected:
  // Two tets of volumes 1 and 2, as in version 2.2.
  static constexpr const char* kNodes = "$Nodes\n5\n1 0 0 0\n2 1 0 0\n3 0 2 0\n4 0 0 3\n5 0 0 -6\n";
  static constexpr const char* kSquare = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

  SimplexMesh read(const std::string& name, const std::string& bytes, const MeshFileOptions& options = {}) {
    notes.clear();
    write_file_atomically(folder.path() / name, bytes);
    return read_mesh_file(folder.path() / name, options, {},
                          [&](const std::string& note) { notes += note + "\n"; });
  }
  testing::AssertionResult refuses(const std::string& name, const std::string& bytes,
                                   const std::vector<std::string>& parts) {
    return fails_with<InputError>([&] { read(name, bytes); }, parts);
  }
  // With a.obj beside it.
  SceneSpec scene(const std::string& obj, const std::string& yaml) const {
    write_file_atomically(folder.path() / "a.obj", obj);
    return parse_scene(yaml, {}, folder.path());
  }
  static double measure(const SimplexMesh& mesh) {
    if (!mesh.tets.empty()) return simplex_moments(mesh.vertices, flat(mesh.tets), 4).measure;
    if (!mesh.triangles.empty()) return simplex_moments(mesh.vertices, flat(mesh.triangles), 3).measure;
    return simplex_moments(mesh.vertices, flat(mesh.edges), 2).measure;
  }
  static std::string box(Vec3 size) {
    std::string obj;
    for (int k = 0; k < 8; ++k)
      obj += text("v ", k % 2 * size.x, " ", (k & 2) != 0 ? size.y : 0, " ", k < 4 ? 0 : size.z, "\n");
    return obj + "f 1 2 4 3\nf 5 6 8 7\nf 1 2 6 5\nf 3 4 8 7\nf 1 3 7 5\nf 2 4 8 6\n";
  }

  TemporaryFolder folder;
  std::string notes;
};

TEST_F(ForeignMeshes, GmshDialectsAreReadWithANote) {
  const std::string format = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n";
  const std::string nodes = format + kNodes + "$EndNodes\n";
  const auto elements = [](const std::string& before, const std::string& after = "") {
    return text("$Elements\n2\n1 4 ", before, " 1 2 3 4", after, "\n2 4 ", before, " 1 3 2 5", after, "\n");
  };
  const std::string end = "$EndElements\n";
  const std::string rows = std::string(kNodes).substr(9) + "$EndNodes\n$Elements\n1 2\n";
  const std::string tets = "1 1 2 3 4\n2 1 3 2 5\n" + end;
  const std::vector<std::vector<std::string>> cases{
      {kNodes + ("$EndNodes\n" + elements("0")) + end, "no $MeshFormat", "version 2.2"},
      {format + kNodes + elements("2 0 0") + end, "lacks $EndNodes"},
      {kNodes + elements("0"), "no $MeshFormat", "lacks $EndElements and $EndNodes"},
      {nodes + elements("0") + end + "$Surface\n1\n1 2 3\n", "$EndSurface"},
      {nodes + elements("2") + end, "count of tags", "last numbers"},
      {nodes + elements("3 0") + end, "count of tags"},
      {nodes + elements("0 1 1") + end, "count of tags"},
      {nodes + elements("") + end, "count of tags"},
      {nodes + elements("0", " 0") + end, "after the promised tags"},
      {"$Nodes\n1 5\n0 3 0 5\n" + rows + "0 3 4 2\n" + tets, "no $MeshFormat", "version 4.0"},
      {"$Nodes\n1 5\n\n" + rows + "\n" + tets, "no header of a block"},
      {"$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Nodes\n1 5\n0 3 0 5\n" + rows + "0 3 4 2\n" + tets,
       "read as 4.0"}};
  for (const auto& parts : cases) {
    for (const char* line_end : {"\n", "\r\n"}) {
      const SimplexMesh mesh = read("a.msh", std::regex_replace(parts[0], std::regex("\n"), line_end));
      EXPECT_EQ(mesh.tets, (std::vector<Tet>{{0, 1, 2, 3}, {0, 2, 1, 4}})) << parts[0];
      EXPECT_NEAR(measure(mesh), 3, 1e-14);
      EXPECT_TRUE(mentions(notes, {parts.begin() + 1, parts.end()}));
    }
  }
  read("a.msh", nodes + elements("2 7 1") + end);
  EXPECT_EQ(notes, "");
}

TEST_F(ForeignMeshes, GmshFilesThatFitNoReadingOrTwoAreRefused) {
  const std::string start = std::string(kNodes) + "$Elements\n2\n";
  EXPECT_TRUE(refuses("a.msh", start + "1 4 2 5 5 1 2 3 4\n2 4 2 5 1 3 2\n",
                      {"a.msh:11:", "promises 2 tags", "damaged"}));
  EXPECT_TRUE(
      refuses("a.msh", start + "1 4 0 5 1 2 3 4\n2 4 0 4 1 3 2 5\n", {"a.msh:10:", "first or the last"}));
  EXPECT_TRUE(refuses("a.msh", start + "1 4 2 1 1 2 3\n2 4 2 1 1 3 2\n", {"a.msh:10:", "damaged"}));
  EXPECT_TRUE(refuses("a.msh", start + "1 4 0 1 2 3 4\n", {"promises 2 elements"}));
  EXPECT_TRUE(refuses("a.msh", "$Nodes\n2\n1 0 0 0\n$Elements\n1\n1 15 0 1\n", {"promises 2 nodes"}));
  EXPECT_TRUE(refuses("a.msh", "$Elements\n1\n1 15 0 1\n", {"$MeshFormat", "$Nodes"}));
  const std::string cut = "$Nodes\n3\n1 0 0 0\n2 1 0 0\n15 0 1 0\n$Elements\n1\n1 1 0 2 1";
  EXPECT_TRUE(refuses("a.msh", cut, {"a.msh:8:", "cut short"}));
  EXPECT_EQ(read("a.msh", cut + "5").edges, (std::vector<Edge>{{1, 2}}));
}

TEST_F(ForeignMeshes, PlanarFilesMayLeaveZOut) {
  write_file_atomically(folder.path() / "a.node", "3 2 1 1\n1 0 0 7 1\n2 2 0 7 1\n3 0 3 7 1\n");
  const std::map<std::string, std::string> files{
      {"a.obj", "v 0 0\nv 2 0 # right\nv 0 3 0\nf 1 2 3\n"},
      {"a.ele", "1 3 0\n1 1 2 3\n"},
      {"a.stl",
       "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0\nvertex 2 0\nvertex 0 "
       "3\nendloop\nendfacet\nendsolid\n"},
      {"a.msh",
       "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 0\n2 2 0\n3 0 3\n$EndNodes\n$Elements\n1\n1 2 0 "
       "1 2 3\n$EndElements\n"}};
  for (const auto& [name, bytes] : files) {
    const SimplexMesh mesh = read(name, bytes);
    EXPECT_TRUE(near(flat(mesh.vertices), std::vector<double>{0, 0, 0, 2, 0, 0, 0, 3, 0}, 0)) << name;
    EXPECT_EQ(mesh.triangles, (std::vector<Triangle>{{0, 1, 2}})) << name;
  }
  EXPECT_TRUE(refuses("a.obj", "v 0 0 0\nv 2 0\nv 0 3 1\nf 1 2 3\n", {"a.obj:2:", "two coordinates"}));
  EXPECT_TRUE(refuses("a.obj", "v 0 0 1\nv 2 0 1\nv 0 3", {"a.obj:3:", "two coordinates"}));
}

TEST_F(ForeignMeshes, RoundingInZIsPlanarAtAnyScale) {
  // A rectangle of 2 by 1 units, of which one corner is raised.
  const auto area_of = [&](double unit, double z, double scale = 1, double x = 0) {
    const std::string obj = text("v ", exact_decimal(x), " 0 0\nv ", exact_decimal(x + 2 * unit), " 0 ", z,
                                 "\nv ", exact_decimal(x + 2 * unit), " ", unit, " -0\nv ", exact_decimal(x),
                                 " ", unit, " 0\nf 1 2 3\nf 1 3 4\n");
    const SceneSpec spec = scene(obj, text("dimension: 2\nbodies: {b: {mesh: {file: a.obj, scale: ", scale,
                                           "}, parameterization: affine}}"));
    for (const Vec3& vertex : spec.bodies[0].mesh->mesh.vertices) EXPECT_EQ(vertex.z, 0);
    return measure(spec.bodies[0].mesh->mesh) / (unit * unit * scale * scale);
  };
  for (const double unit : {1e-6, 1e-3, 1.0, 1e3, 1e6}) {
    for (const double scale : {1e-3, 1.0, 1e3}) {
      EXPECT_NEAR(area_of(unit, 1e-6 * unit, scale), 2, 1e-12);
      EXPECT_TRUE(fails_with<InputError>([&] { area_of(unit, 0.05 * unit, scale); },
                                         {"bodies.b.mesh: ", "xy plane"}));
    }
  }
  EXPECT_NEAR(area_of(0.001, 1e-6), 2, 1e-12);          // six decimals
  EXPECT_NEAR(area_of(1, 4.88e-4, 1, 5000), 2, 1e-12);  // single precision
  EXPECT_TRUE(fails_with<InputError>([&] { area_of(1, 0.001); }, {"more than rounding"}));
  EXPECT_TRUE(fails_with<InputError>(
      [&] { scene("v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n", "dimension: 2\nmeshes: {m: {file: a.obj}}"); },
      {"xz plane"}));
}

TEST_F(ForeignMeshes, ARepeatedPolygonCountsOnceFromAnyCornerEitherWay) {
  // A hexagon of area 3 with a notch, so that its triangles depend on where it starts.
  const std::string start =
      "v 0 0\nv 2 0\nv 2 1\nv 1 1\nv 1 2\nv 0 2\nvt 0 0\nvt 1 1\nf 1/1 2/1 3/1 4/1 5/1 6/1\ng again\nf";
  for (int first = 0; first < 6; ++first) {
    for (const int step : {1, 5}) {
      std::string obj = start;
      for (int k = 0; k < 6; ++k) obj += text(" ", 1 + (first + step * k) % 6, "/2");
      const SimplexMesh mesh = read("a.obj", obj);
      EXPECT_EQ(mesh.triangles.size(), 4U);
      EXPECT_NEAR(measure(mesh), 3, 1e-14);
      ASSERT_EQ(mesh.texture.size(), 4U);
      EXPECT_EQ(mesh.texture.back().uvs, (Triangle{0, 0, 0}));
      EXPECT_EQ(mesh.groups.at("again").size(), 6U);
      EXPECT_TRUE(mentions(notes, {"4 triangles repeat"}));
    }
  }
}

TEST_F(ForeignMeshes, RepeatedCellsCountOnceInEveryFormat) {
  write_file_atomically(folder.path() / "a.node", "4 3\n1 0 0 0\n2 1 0 0\n3 0 2 0\n4 0 0 3\n");
  const std::string facet =
      "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 2 0\nendloop\nendfacet\n";
  const std::vector<std::pair<std::string, std::string>> files{
      {"a.obj", std::string(kSquare) + "f 1 2 3\nf 1 3 4\nf 2 3 1\nf 4 3 1\n"},
      {"a.obj", std::string(kSquare) + "l 1 2 1\nl 1 2\n"},
      {"a.stl", "solid\n" + facet + facet + "endsolid\n"},
      {"a.ply",
       "ply\nformat ascii 1.0\nelement vertex 8\nproperty float x\nproperty float y\nelement face 2\n"
       "property list uchar int vertex_index\nend_header\n0 0\n1 0\n1 1\n0 1\n0 1\n1 1\n1 0\n0 0\n4 0 1 2 "
       "3\n4 4 5 6 7\n"},
      {"a.mesh",
       "Dimension 2\nVertices 4\n0 0 0\n1 0 0\n1 1 0\n0 1 0\nQuadrilaterals 2\n1 2 3 4 5\n2 3 4 1 6\n"},
      {"a.msh", std::string(kNodes) + "$Elements\n2\n1 4 1 5 1 2 3 4\n2 4 1 5 4 2 3 1\n"},
      {"a.ele", "2 4 1\n1 1 2 3 4 5\n2 2 1 3 4 6\n"}};
  for (const auto& [name, bytes] : files) {
    const SimplexMesh mesh = read(name, bytes);
    EXPECT_NEAR(measure(mesh), 1, 1e-14) << bytes;
    EXPECT_TRUE(mentions(notes, {"repeat"}));
    if (mesh.regions.empty()) continue;
    EXPECT_EQ(mesh.regions, std::vector<double>(mesh.tets.size() + mesh.triangles.size(), 5)) << name;
  }
  const SceneSpec spec = parse_scene(
      "bodies: {b: {parameterization: static, mesh: {vertices: [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], "
      "triangles: [[0, 1, 2], [2, 1, 0], [0, 2, 3]], regions: [5, 6, 7]}}}");
  EXPECT_EQ(spec.bodies[0].mesh->mesh.regions, (std::vector<double>{5, 7}));
  EXPECT_TRUE(mentions(joined(spec.notes), {"bodies.b.mesh: 1 triangle repeats", "2, 1, 0"}));
}

TEST_F(ForeignMeshes, CommentsAreNoPartOfAnObjsNames) {
  const std::string obj =
      std::string(kSquare) +
      "o lid # the top\ng a\t# b\nf 1 2 3\no Part #2\ng # none\nf 1 3 4\no Wheel#1\nl 1 2\n";
  EXPECT_EQ(names_of(read("a.obj", obj).groups),
            (std::vector<std::string>{"Part", "Part #2", "Wheel#1", "a", "lid", "lid # the top"}));
  EXPECT_EQ(read("a.obj", obj, {{"lid"}}).triangles.size(), 1U);
  const std::string cloud = std::string(kSquare) + "g some\np 2 3\n";
  EXPECT_EQ(read("a.obj", cloud).vertices.size(), 4U);
  EXPECT_TRUE(mentions(notes, {"2 of its vertices are in no `p` line"}));
  EXPECT_EQ(read("a.obj", cloud, {{"some"}}).vertices.size(), 2U);
  EXPECT_EQ(notes, "");
}

TEST_F(ForeignMeshes, MillimetresGetANote) {
  const auto notes_on = [&](Vec3 size, const std::string& yaml) {
    return joined(scene(box(size), yaml).notes);
  };
  const std::string part = "bodies:\n  a: {parameterization: rigid, mesh: {file: a.obj}";
  const std::string scenery = "bodies:\n  a: {parameterization: static, mesh: {file: a.obj}}\n";
  const std::string pea = cube("pea", 0.01, kind("rigid"));
  EXPECT_TRUE(mentions(notes_on({20, 20, 20}, part + "}"),
                       {"bodies.a.mesh: ", "20 m across and weighs 8000 t", "`scale: 0.001`"}));
  EXPECT_TRUE(mentions(notes_on({5, 5, 5}, part + "}"), {"125 t"}));
  EXPECT_TRUE(mentions(notes_on({20, 20, 20}, part + ", mass: 0.01}"), {"20 m across", "0.001"}));
  EXPECT_TRUE(mentions(notes_on({4, 1, 1}, part + "}\n" + pea), {"at most 0.01 m", "0.001"}));
  EXPECT_TRUE(mentions(notes_on({100, 5, 100}, scenery + pea), {"100 m across", "0.001"}));

  EXPECT_EQ(notes_on({4, 4, 4}, part + "}"), "");
  EXPECT_EQ(notes_on({20, 20, 20}, part + ", scale: 0.001}"), "");
  EXPECT_EQ(notes_on({20, 20, 20}, part + "}\n" + cube("crate", 5, kind("rigid"))), "");
  EXPECT_EQ(notes_on({20, 20, 20}, "bodies: {a: {parameterization: rigid, mesh: {file: a.obj, scale: 1}}}"),
            "");
  EXPECT_EQ(notes_on({20, 20, 20}, "gravity: [0, -9810, 0]\n" + part + "}"), "");
  EXPECT_EQ(notes_on({100, 1, 100}, scenery + cube("ball", 0.1, kind("rigid"))), "");
}

TEST_F(ForeignMeshes, ShippedScenesGetNoNote) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_folder() / "scenes")) {
    const std::string yaml = entry.path().extension() == ".yaml" ? read_file(entry.path()).value() : "";
    if (yaml.find("file:") == std::string::npos) continue;
    EXPECT_EQ(joined(read_scene(entry.path()).notes), "");
  }
}

YASPS_ON_EVERY_BACKEND(ForeignBodies, Program);

TEST_P(ForeignBodies, HaveTheirRightMasses) {
  const std::string body = "bodies:\n  b: {mesh: {file: a.obj}, parameterization: affine";
  const std::vector<std::tuple<std::string, std::string, double>> cases{
      {"v 0 0\nv 2 0\nv 2 1\nv 0 1\nf 1 2 3\nf 1 3 4\n", "dimension: 2\n" + body + "}", 2000},
      {"v 0 0 0\nv 2 0 0.000001\nv 2 1 -0.000000\nv 0 1 0.000001\nf 1 2 3 4\n", "dimension: 2\n" + body + "}",
       2000},
      {"v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\nf 4 2 1\n", body + "}",
       1000}};
  for (const auto& [obj, yaml, mass] : cases) {
    write_file_atomically(folder.path() / "a.obj", obj);
    ASSERT_EQ(run(yaml, {"--frames", "0"}), 0) << output;
    EXPECT_NEAR(stats().back()["bodies"]["b"]["mass"], mass, 1e-9);
  }
}

// The checkpoints are those of the first release, after frame 5 of this scene with each of these meshes.
TEST_P(ForeignBodies, OldCheckpointsResumeThoughTheirMeshesAreNowReadOtherwise) {
  const std::string yaml =
      "time: {integrator: implicit_euler}\n"
      "bodies:\n  b: {mesh: {file: a.obj, groups: {tip: [3]}}, parameterization: affine, elements: "
      "triangles, thickness: 0.01}\n";
  const std::string tet =
      "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\no tet # a comment\ng # another\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 "
      "3\n";
  const auto resume = [&](const std::string& checkpoint, const std::string& obj) {
    write_file_atomically(folder.path() / "a.obj", obj);
    EXPECT_EQ(run(yaml, {"--frames", "8"}), 0) << output;
    write_file_atomically(out / "checkpoint.yasps",
                          read_file(source_folder() / "tests/data" / checkpoint).value());
    return run(yaml, {"--frames", "8", "--resume"});
  };
  ASSERT_EQ(resume("commented_names.yasps", tet), 0) << output;
  EXPECT_EQ(summary()["resumed_from"], 5);
  EXPECT_NEAR(stats().back()["bodies"]["b"]["velocity"][1], -0.08 * kG, 1e-4);
  EXPECT_EQ(resume("commented_names.yasps", "v 0 0 2\n" + tet), 2);

  const std::string repeated = tet + "f 2 1 3\nf 4 1 2\n";
  ASSERT_EQ(resume("repeated_face.yasps", repeated), 0) << output;
  EXPECT_EQ(summary()["resumed_from"], 5);
  EXPECT_TRUE(
      near(read_mesh_file(out / "frame_00008.obj").vertices[0], {0, -kG * 1e-4 * 8 * 9 / 2, 0}, 1e-5));
  EXPECT_NEAR(stats().back()["bodies"]["b"]["velocity"][1], -0.08 * kG, 1e-4);

  EXPECT_EQ(resume("repeated_face.yasps", "v 0 0 2\n" + repeated), 2);
  EXPECT_TRUE(mentions(output, {"bodies.b.mesh.file was"}));
  EXPECT_EQ(read_file(out / "checkpoint.yasps"),
            read_file(source_folder() / "tests/data/repeated_face.yasps"));
  EXPECT_EQ(stats().size(), 9U);
}

TEST_P(ForeignBodies, OldCheckpointsKeepTheCentersThatTheirDofsAreMeasuredFrom) {
  const std::filesystem::path data = source_folder() / "tests/data/former_centers";
  for (const char* mesh : {"shell.obj", "solid.obj"}) std::filesystem::copy(data / mesh, folder.path());
  const std::string yaml = read_file(data / "scene.yaml").value();
  ASSERT_EQ(run(yaml, {"--frames", "5"}), 0) << output;
  write_file_atomically(out / "checkpoint.yasps", read_file(data / "checkpoint.yasps").value());
  // The second run resumes from a checkpoint of the present version.
  for (const char* frames : {"6", "8"}) ASSERT_EQ(run(yaml, {"--frames", frames, "--resume"}), 0) << output;
  EXPECT_EQ(summary()["resumed_from"], 6);
  // The vertices move by up to 10 cm in these frames. The solids' inertia is now that of their union.
  EXPECT_TRUE(near(flat(read_mesh_file(out / "frame_00008.obj").vertices),
                   flat(read_mesh_file(data / "frame_8.obj").vertices), 2e-4));
}

}  // namespace yasps

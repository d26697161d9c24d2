#include <fstream>
#include <regex>

#include "engine/base/files.h"
#include "engine/geometry/mass_properties.h"
#include "engine/geometry/polygon.h"
#include "engine/geometry/topology.h"
#include "formats/mesh/mesh_file.h"
#include "tests/fuzz/fuzz_targets.h"
#include "tests/support/file_samples.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

class MeshFiles : public testing::Test {
 protected:
  SimplexMesh read(const std::string& name, const std::string& bytes,
                   const MeshFileOptions& options = {}) const {
    write_file_atomically(folder.path() / name, bytes);
    return read_mesh_file(folder.path() / name, options);
  }
  testing::AssertionResult refuses(const std::string& name, const std::string& bytes,
                                   const std::vector<std::string>& parts) const {
    return fails_with<InputError>([&] { read(name, bytes); }, parts);
  }
  std::string changed(const std::string& name, const std::string& from, const std::string& to) const {
    return std::string(samples.at(name)).replace(samples.at(name).find(from), from.size(), to);
  }
  static std::vector<Triangle> surface(const SimplexMesh& mesh) {
    return mesh.tets.empty() ? mesh.triangles : boundary_triangles(mesh.tets);
  }
  static double total_area(const SimplexMesh& mesh) {
    double total = 0;
    for (const Triangle& triangle : surface(mesh)) total += area(mesh.vertices, triangle);
    return total;
  }

  TemporaryFolder folder;
  std::map<std::string, std::string> samples = mesh_samples();
};

TEST_F(MeshFiles, EveryFormatGivesTheSameTetHoweverItWasSaved) {
  for (const auto& [name, bytes] : samples) {
    std::vector<std::string> variants{bytes};
    if (name.starts_with("text")) {
      for (const char* end : {"\r\n", "\r", " \t\n\n"})
        variants.push_back(std::regex_replace(bytes, std::regex("\n"), end));
      variants.push_back("\xEF\xBB\xBF" + bytes.substr(0, bytes.size() - 1));
      variants.push_back(std::regex_replace(bytes, std::regex(" "), "\t "));
    }
    for (const std::string& variant : variants) {
      const SimplexMesh mesh = read(name, variant);
      EXPECT_EQ(mesh.vertices.size(), 4U) << name;
      EXPECT_EQ(surface(mesh).size(), 4U) << name;
      EXPECT_NEAR(solid_moments(mesh.vertices, surface(mesh)).measure, 1.0 / 6, 1e-15) << name;
      EXPECT_EQ(mesh.regions, std::vector<double>(mesh.tets.size(), 5)) << name;
    }
  }
}

TEST_F(MeshFiles, ObjKeepsVerticesExactlyAndInOrder) {
  const std::string obj =
      "v 0 0 0\nv 0.1 0 0 1\nv\t0.1 0.30000000000000004 0\nv 0 +3e-1 0\nvt 0 0\ng wire\nl 2 3 4\no My Lid\ng "
      "top all\nf 1/1 2/1 -2/1 -1/1 # quad\n";
  const SimplexMesh mesh = read("a.OBJ", obj);
  EXPECT_EQ(mesh.vertices[2].y, 0.1 + 0.2);
  EXPECT_EQ(mesh.triangles, (std::vector<Triangle>{{0, 1, 2}, {0, 2, 3}}));
  EXPECT_EQ(mesh.edges, (std::vector<Edge>{{1, 2}, {2, 3}}));
  EXPECT_EQ(names_of(mesh.groups), (std::vector<std::string>{"My Lid", "all", "top", "top all", "wire"}));
  const SimplexMesh wire = read("a.obj", obj, {{"wire"}});
  EXPECT_EQ(wire.edges, (std::vector<Edge>{{0, 1}, {1, 2}}));
  EXPECT_TRUE(wire.triangles.empty() && wire.vertices.size() == 3 && wire.vertices[0].x == 0.1);
  EXPECT_TRUE(fails_with<InputError>([&] { read("a.obj", obj, {{"wyre"}}); }, {"did you mean 'wire'"}));
}

TEST_F(MeshFiles, PhysicalGroupsSelectAndTetGenCountsFromZeroOrOne) {
  const SimplexMesh gmsh = read("a.msh", samples["text2.msh"]);
  EXPECT_EQ(gmsh.groups.at("the base"), (std::vector{0, 1, 2}));
  EXPECT_EQ(gmsh.groups.at("6"), (std::vector{0, 1, 2, 3}));
  EXPECT_EQ(gmsh.region_names, (std::map<std::string, double>{{"core", 5}}));
  EXPECT_EQ(read("a.mesh", samples["text.mesh"]).groups.at("surface 5"), (std::vector{0, 1, 2}));
  EXPECT_EQ(read("a.msh", samples["text2.msh"], {{"the base"}}).triangles,
            (std::vector<Triangle>{{0, 2, 1}}));

  write_file_atomically(folder.path() / "m.node", "4 3 0 0\n0 0 0 0\n1 1 0 0\n2 0 1 0\n3 0 0 1");
  EXPECT_EQ(read("m.ele", "1 4 0\n0 0 1 2 3").tets, (std::vector<Tet>{{0, 1, 2, 3}}));
  write_file_atomically(folder.path() / "m.node",
                        "4 3 0 1\n1 0 0 0 7\n# note\n2 1 0 0 7\n3 0 1 0 7\n4 0 0 1 7\n");
  EXPECT_EQ(read("m.ele", "1 4 1\n1 1 2 3 4 5\n").tets, (std::vector<Tet>{{0, 1, 2, 3}}));
  EXPECT_TRUE(refuses("m.ele", "1 4 0\n1 0 1 2 3\n", {"m.ele:2:", "no point 0"}));
  EXPECT_TRUE(refuses("m.ele", "1 4 0\n1 1 2 3 4 5\n", {"promises 0 attributes"}));
  EXPECT_TRUE(refuses("m.ele", "2000000000 4 0\n1 1 2 3 4\n", {"promises 2000000000 tets", "has 1"}));
}

TEST_F(MeshFiles, RarerSpellingsGiveTheSameMesh) {
  const std::string corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
  const std::vector<Triangle> one{{0, 1, 2}};
  const SimplexMesh obj =
      read("a.obj", "# C:\\1\\\nmtllib a\\\n" + corners + "vn 0 0 \\\r\n1\ng a \\\nb\nfo 1 2\\\n3\n");
  EXPECT_EQ(obj.triangles, one);
  EXPECT_TRUE(obj.groups.contains("a") && obj.groups.contains("b"));
  EXPECT_EQ(read("a.obj", corners + "f 1 \\ # more\n# still more\n\n2 3\n").triangles, one);
  EXPECT_TRUE(refuses("a.obj", corners + "f 1 \\\n2 3\nf 1 2 9\n", {"a.obj:6:"}));

  const std::string ply =
      "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float "
      "nx\nelement face 1\n"
      "property list uchar int vertex_indices\nelement edge 1\nproperty list uchar int "
      "vertex_indices\nend_header\n";
  EXPECT_EQ(read("a.ply", ply + "0 0 nan\n1 0 1\n0 1 1\n3 0 1 2\n2 0 1\n").triangles, one);
  EXPECT_TRUE(refuses("a.ply", ply + "nan 0 1\n", {"a.ply:12:", "not finite"}));

  const std::string medit =
      "Dimension 2\nVertices 3\n0 0 0\n1 0 0\n0 1 0\nReferenceStrings\n1\n6 1 end wall\nTriangles 1\n1 2 3 "
      "0\n";
  EXPECT_EQ(read("a.mesh", medit).triangles, one);
  EXPECT_TRUE(refuses("a.mesh", medit + "QuadrilateralsQ2 1\n", {"quadrilateralsq2", "not read"}));

  const SimplexMesh gmsh = read("a.msh",
                                "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n2 7 "
                                "\"top\"\n$EndPhysicalNames\n$Entities\n0 0 1 0\n"
                                "1 0 0 0 1 1 0 1 -7 0\n$EndEntities\n$Nodes\n1 3 1 3\n2 1 0 3\n1\n2\n3\n0 0 "
                                "0\n1 0 0\n0 1 0\n$EndNodes\n"
                                "$Elements\n1 1 1 1\n2 1 20 1\n1 1 2 3 1 1 2 2 3 3\n$EndElements\n");
  EXPECT_EQ(gmsh.triangles, one);
  EXPECT_EQ(gmsh.groups.at("top"), (std::vector{0, 1, 2}));
}

TEST_F(MeshFiles, CellsMayComeBeforeTheirVertices) {
  const std::string ply =
      "ply\nformat ascii 1.0\nelement edge 1\nproperty int a\nelement face 1\nproperty list uchar int "
      "vertex_index\n"
      "element vertex 4\nproperty float x\nproperty float y\nend_header\n7\n4 0 1 2 3\n0 0\n1 0\n1 1\n0 1\n";
  const std::string medit =
      "Dimension 2\nQuadrilaterals 1\n1 2 3 4 0\nVertices 4\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n";
  for (const SimplexMesh& square : {read("a.ply", ply), read("a.mesh", medit)}) {
    EXPECT_EQ(square.triangles.size(), 2U);
    EXPECT_EQ(total_area(square), 1);
  }
  const auto with = [](const std::string& file, const char* from, const char* to) {
    return std::regex_replace(file, std::regex(from), to);
  };
  EXPECT_TRUE(refuses("a.ply", with(ply, "2 3", "2 4"), {"a.ply:12:", "no vertex 4"}));
  EXPECT_TRUE(refuses("a.ply", with(ply, "element face", "element other"), {"no property 'vertex1'"}));
  EXPECT_TRUE(refuses("a.mesh", with(medit, "3 4", "3 5"), {"a.mesh:3:", "no vertex 5"}));
  EXPECT_TRUE(refuses("a.mesh", with(medit, "4 0\n", "4 0\n1 2 3 4 0\n"), {"a.mesh:4:", "promises 1"}));
}

TEST_F(MeshFiles, BinaryPlyMayStartWithALineFeed) {
  const std::string header =
      "ply\nformat binary_little_endian 1.0\nelement vertex 1\nproperty uchar x\nproperty uchar "
      "y\nend_header\n";
  for (const char* end : {"\n", "\r", "\r\n"}) {
    const SimplexMesh mesh = read("a.ply", std::regex_replace(header, std::regex("\n"), end) + "\n\r");
    EXPECT_TRUE(near(flat(mesh.vertices), std::vector<double>{10, 13, 0}, 0));
  }
}

TEST_F(MeshFiles, ACellInTwoPhysicalGroupsCountsOnce) {
  const SimplexMesh mesh =
      read("a.msh",
           "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n$EndNodes\n"
           "$Elements\n4\n1 2 1 5 1 3 4\n2 2 1 5 1 2 3\n3 2 1 6 1 3 2\n4 2 1 7 1 3 4\n$EndElements\n");
  EXPECT_EQ(mesh.triangles, (std::vector<Triangle>{{0, 2, 3}, {0, 1, 2}}));
  EXPECT_EQ(mesh.regions, (std::vector<double>{5, 5}));
  EXPECT_EQ(mesh.groups.at("7"), (std::vector{0, 2, 3}));
}

TEST_F(MeshFiles, ObjGeometryThatIsNotReadIsRefused) {
  for (const char* statement :
       {"call other.obj", "curv 0 1 1 2", "bzp 1 2 3", "bsp 1 2 3", "cdc 1 2 3", "cdp 1 2 3"})
    EXPECT_TRUE(refuses("a.obj", changed("text.obj", "vt 0 0", statement), {"a.obj:5:", " not "}))
        << statement;
  EXPECT_EQ(read("a.obj", changed("text.obj", "vt 0 0", "csh false\nc_interp on\nlod 3")).triangles.size(),
            4U);
}

TEST_F(MeshFiles, AHeaderThatContradictsTheDataIsReported) {
  const std::vector<std::vector<std::string>> cases{
      {"text.obj", "v 1 0 0 1", "v 1,5 0 0", "text.obj:3:", "'1,5'"},
      {"text.obj", "f 1 3 2", "f 1 3 9", "text.obj:6:", "no vertex 9"},
      {"text.obj", "f 1 3 2", "f 1 3 2x", "text.obj:6:", "'2x'"},
      {"text.obj", "f 1 3 2", "f 0 2 1", "no vertex 0"},
      {"text.obj", "o tet", std::string("o\0 \0", 4), "UTF-8"},
      {"text.ply", "vertex 4", "vertex 4000000000", "promises 4000000000"},
      {"text.ply", "face 4", "face 3", "more values"},
      {"little.ply", "face 4", "face 3", "goes on after"},
      {"little.ply", "face 4", "face 4000000000", "promises 4000000000"},
      {"text.stl", "endsolid tet", "", "cut short"},
      {"binary.stl", packed({4}), packed({2'000'000'000}), "promises 2000000000", "room for 4"},
      {"text.mesh", "Vertices\n4", "Vertices\n3", "promises 3 vertices"},
      {"text.mesh", "Tetrahedra\n1", "Tetrahedra\n2", "promises 2 tetrahedra"},
      {"text.mesh", "Tetrahedra", "Hexahedra", "hexahedra"},
      {"text2.msh", "$Nodes\n4", "$Nodes\n5", "promises 5 nodes"},
      {"text2.msh", "$Elements\n3", "$Elements\n2", "expected $EndElements"},
      {"text2.msh", "2.2 0", "2.2 1", "binary, but it is not"},
      {"text4.msh", "4.1", "3", "save the mesh as 4.1"},
      {"text4.msh", "1 4 1 4", "1 9 1 4", "has 4 nodes", "promises 9"},
      {"big4.msh", packed<long>({4, 1, 2}, std::endian::big),
       packed<long>({1L << 60, 1, 2}, std::endian::big), "ends too soon"}};
  for (const auto& parts : cases)
    EXPECT_TRUE(refuses(parts[0], changed(parts[0], parts[1], parts[2]), {parts.begin() + 3, parts.end()}))
        << parts[2];
}

TEST_F(MeshFiles, DamagedFilesAreReadSoundlyOrRefused) {
  std::mt19937 random(7);
  for (const auto& [name, bytes] : parser_samples()) {
    const std::string kind = name.substr(name.find('.') + 1);
    ASSERT_TRUE(parses(kind, bytes)) << name;
    for (int trial = 0; trial < (kind == "yaml" ? 40 : 300); ++trial) {
      std::string damaged = bytes;
      damaged.replace(random() % bytes.size(), random() % 4,
                      bytes.substr(random() % bytes.size(), random() % 4));
      EXPECT_NO_THROW(parses(kind, damaged)) << damaged;
    }
  }
}

TEST_F(MeshFiles, TrianglesCoverAnyStarShapedPolygon) {
  std::mt19937 random(3);
  for (int n = 3; n < 300; n += 1 + n / 8) {
    const Mat3 turn = rotation_about(normalized(Vec3{1, 2, 1.0 * n}), n);
    std::vector<Vec3> x;
    std::vector<int> corners;
    for (int k = 0; k < n; ++k) {
      x.push_back(std::uniform_real_distribution(0.1, 1.0)(random) *
                  (turn * Vec3{std::cos(2 * kPi * k / n), std::sin(2 * kPi * k / n), 0}));
      corners.push_back(k);
    }
    double expected = 0;
    for (int k = 0; k < n; ++k) expected += norm(cross(x[k], x[(k + 1) % n])) / 2;
    double found = 0;
    for (const Triangle& triangle : triangulate_polygon(x, corners)) found += area(x, triangle);
    EXPECT_NEAR(found, expected, 1e-12) << n;
  }
}

TEST_F(MeshFiles, PublicFilesHaveTheirPublishedCounts) {
  std::ifstream manifest(shared_folder() / "data/meshes/MANIFEST.tsv");
  if (!manifest) GTEST_SKIP() << "the public meshes are not in " << shared_folder();
  std::string line;
  for (std::getline(manifest, line); std::getline(manifest, line);) {
    const std::vector<std::string> row = split(line, "\t");
    const std::filesystem::path path = shared_folder() / "data/meshes" / row[0];
    SCOPED_TRACE(row[0]);
    if (row[0] == "msh22_hex_only.msh") {
      EXPECT_TRUE(fails_with<InputError>([&] { read_mesh_file(path); }, {"hexahedra"}));
      continue;
    }
    // The table counts these before welding, or with their middle nodes; its text has the counts after.
    const std::map<std::string, int> mended{
        {"stl_angle_block.STL", 352}, {"ply_blender_uv.ply", 8}, {"msh41_binary_tet10.msh", 18}};
    const SimplexMesh mesh = read_listed_mesh(path, {}, {}, [](const std::string&) {}).mesh;
    EXPECT_EQ(count_of(mesh.vertices), mended.contains(row[0]) ? mended.at(row[0]) : std::stoi(row[5]));
    EXPECT_EQ(count_of(mesh.tets), std::stoi(row[6]));
    EXPECT_EQ(count_of(surface(mesh)), std::stoi(row[8]));
    if (surface(mesh).empty()) continue;
    const double volume = std::fabs(solid_moments(mesh.vertices, surface(mesh)).measure);
    EXPECT_NEAR(row[9] == "-" ? 1 : volume / std::stod(row[9]), 1, 1e-8);
    // The table has the projected area of polygons, which are not all quite flat.
    EXPECT_NEAR(total_area(mesh) / std::stod(row[10]), 1, row[0] == "obj_concave_ngon.obj" ? 1e-5 : 1e-8);
  }
}

class MendedBodies : public OnDevice {
 protected:
  std::string body_from(const std::string& name, const std::string& bytes, const std::string& keys) const {
    write_file_atomically(folder.path() / name, bytes);
    return text("bodies:\n  a: {mesh: {file: '", (folder.path() / name).string(), "'}, ", keys, "}\n");
  }
  // The corners are numbered from `first`, and the faces turn both ways.
  static std::string box_obj(double low, double high, int first = 1) {
    std::string obj;
    for (int k = 0; k < 8; ++k)
      obj += text("v ", k % 2 == 0 ? low : high, " ", k / 2 % 2 == 0 ? low : high, " ", k < 4 ? low : high,
                  "\n");
    for (const Tet& quad :
         {Tet{0, 1, 3, 2}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 3, 7, 6}, {0, 2, 6, 4}, {1, 3, 7, 5}})
      obj +=
          text("f ", first + quad[0], " ", first + quad[1], " ", first + quad[2], " ", first + quad[3], "\n");
    return obj;
  }

  TemporaryFolder folder;
};

YASPS_ON_EVERY_BACKEND(MeshesAsBodies, MendedBodies);

TEST_P(MeshesAsBodies, CavitiesStayEmptyAndStrayVerticesWeighNothing) {
  const std::string hollow = "v 9 9 9\nv -0.1 -0.1 -0.1\n" + box_obj(-0.1, 0.1, 3) + box_obj(-0.05, 0.05, 11);
  for (const std::string& name : moving_kinds()) {
    warnings.clear();
    const auto simulation = build(body_from("hollow.obj", hollow, kind(name)));
    const Frame last = simulate(*simulation, 3).back();
    EXPECT_NEAR(last.bodies[0].mass, 7, 1e-12) << name;
    EXPECT_NEAR(last.bodies[0].velocity.y, -0.03 * kG, 1e-3) << name;
    EXPECT_EQ(simulation->surfaces()[0].slots.size(), 18U) << name;
    EXPECT_TRUE(mentions(joined(warnings), {"2 vertices are unused", "faced inward"})) << name;
  }
}

TEST_P(MeshesAsBodies, ASurfaceThatTetGenCannotFillIsRepaired) {
  const std::string box = box_obj(0, 1);
  for (const auto& [obj, volume] : {std::pair(box + box_obj(0.5, 1.7, 9), 1 + 1.728 - 0.125),
                                    {box + box_obj(1, 2, 9), 2.0},
                                    {box.substr(0, box.rfind('f')), 1.0}}) {
    for (const char* name : {"soft", "affine"})
      EXPECT_NEAR(build(body_from("a.obj", obj, kind(name)))->frame().bodies[0].mass, 1000 * volume, volume);
  }
}

TEST_P(MeshesAsBodies, SliversInSceneryCollideAsTheirEdges) {
  const std::string floor =
      "v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\nv 0 0 0\nv 0 0 0\nf 1 3 2\nf 1 5 3\nf 1 4 5\nf 6 4 3\nf 5 6 "
      "4\n";
  const Frame last =
      simulate(body_from("a.obj", floor, "parameterization: static, motion: 'X + [0.01 * t, 0, 0]'") +
                   cube("b", 0.2, kind("soft") + ", translate: [0, 0.11, 0]"),
               30)
          .back();
  EXPECT_NEAR(body(last, "b").center_of_mass.y, 0.1005, 0.001);
}

TEST_P(MeshesAsBodies, SceneryKeepsItsLinesAndHasFiniteFields) {
  const std::string fence = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 2 0 0\nv 0 3 0\nf 1 2 3\nf 1 4 2\nl 3 5\n";
  const auto simulation = build(body_from("a.obj", fence, "parameterization: static") +
                                cube("b", 0.2, kind("affine") + ", translate: [0, 0, 1]"));
  const CellMesh cells = simulation->cells();
  ASSERT_EQ(cells.first_cells[1], 3);
  EXPECT_EQ(std::vector(cells.corners.begin(), cells.corners.begin() + cells.ends[2]),
            (std::vector{0, 1, 2, 0, 3, 1, 2, 4}));
  for (const Field& field : simulation->frame(true).fields) {
    if (field.on != Field::On::cells) continue;
    EXPECT_EQ(field.values.size(), field.width * cells.ends.size()) << field.name;
    EXPECT_TRUE(std::ranges::all_of(field.values, [](double value) { return is_finite(value); }))
        << field.name;
    if (field.name != "J") continue;
    EXPECT_TRUE(near(field.values, std::vector<double>(cells.ends.size(), 1), 1e-12));
  }
}

TEST_P(MeshesAsBodies, PhysicalNamesAreRegions) {
  const std::string scene = body_from(
      "a.msh", mesh_samples()["text2.msh"],
      kind("soft") +
          ", density: {regions: {core: 600, default: 1}}, pins: {base: {select: {group: the base}}}");
  const Frame last = simulate(scene, 2).back();
  EXPECT_NEAR(last.bodies[0].mass, 100, 1e-12);
  EXPECT_GT(last.bodies[0].center_of_mass.y, 0.249);
}

}  // namespace yasps

#include <numeric>

#include "engine/base/files.h"
#include "engine/collision/self_intersection.h"
#include "engine/geometry/enclosed_volume.h"
#include "engine/geometry/lattice_fill.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/surface_repair.h"
#include "engine/geometry/triangle_tree.h"
#include "engine/simulation/bodies/lattice_volume.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"
#include "tests/support/surfaces.h"

namespace yasps {
namespace {

// Each triangle gets vertices of its own.
SimplexMesh as_soup(const SimplexMesh& mesh) {
  SimplexMesh soup;
  for (const Triangle& triangle : mesh.triangles) {
    const int first = count_of(soup.vertices);
    for (const int v : triangle) soup.vertices.push_back(mesh.vertices[v]);
    soup.triangles.push_back({first, first + 1, first + 2});
  }
  return soup;
}

Moments repaired_moments(const SimplexMesh& mesh) {
  return enclosed_volume(mesh.vertices, mend_surface(mesh.vertices, mesh.triangles).triangles).moments;
}

// Their union is 1.72 litres.
SimplexMesh overlapping_cubes() {
  return together(box_surface({0.1, 0.1, 0.1}), box_surface({0.1, 0.1, 0.1}, {0.05, 0.03, 0.02}));
}

std::string dirty_body(const SimplexMesh& mesh, const std::string& keys, const std::string& of_mesh = "") {
  return text("  b: {mesh: {", mesh_keys(mesh), of_mesh, "}, ", keys, "}\n");
}

}  // namespace

TEST(SurfaceRepair, TheFastWindingNumberIsTheSumOfSolidAngles) {
  SimplexMesh bowl = make_sphere(1, 3);
  std::erase_if(bowl.triangles, [&](const Triangle& t) { return bowl.vertices[t[0]].y > 0.5; });
  const TriangleTree tree(bowl.vertices, bowl.triangles);
  std::mt19937 random(3);
  std::uniform_real_distribution uniform(-1.5, 1.5);
  for (int k = 0; k < 200; ++k) {
    const Vec3 point{uniform(random), uniform(random), uniform(random)};
    EXPECT_NEAR(tree.winding_number(point), winding_number(bowl.vertices, bowl.triangles, point), 0.04);
  }
}

TEST(SurfaceRepair, TwoBoxesWeighTheirUnionHoweverTheyAreListed) {
  std::mt19937 random(11);
  std::uniform_real_distribution uniform(0.0, 1.0);
  const auto any = [&] { return Vec3{uniform(random), uniform(random), uniform(random)}; };
  for (int trial = 0; trial < 12; ++trial) {
    const double scale = std::pow(10.0, trial % 5 - 2);
    const Vec3 a = scale * (Vec3{1, 1, 1} + any());
    const Vec3 b = scale * (Vec3{1, 1, 1} + any());
    const Vec3 shift = scale * (Vec3{0.55, 0, 0} + 0.4 * any());
    const Bounds common{upper(-0.5 * a, shift - 0.5 * b), lower(0.5 * a, shift + 0.5 * b)};
    const auto volume_of = [](Vec3 size) { return size.x * size.y * size.z; };
    const double volume = volume_of(a) + volume_of(b) - volume_of(common.size());
    const Vec3 center = (volume_of(b) * shift - volume_of(common.size()) * common.center()) / volume;

    SimplexMesh mesh = together(box_surface(a), box_surface(b, shift));
    const Mat3 turn = rotation_about(normalized(any()), trial);
    for (Vec3& vertex : mesh.vertices) vertex = turn * vertex;
    const bool has_hole = trial % 3 == 2;
    // A hole that is small: the middle quarter of a triangle is left out.
    if (has_hole) {
      const auto [p, q, r] = mesh.triangles[0];
      const int m = count_of(mesh.vertices);
      for (const auto& [u, v] : {Edge{p, q}, {q, r}, {r, p}})
        mesh.vertices.push_back(0.5 * (mesh.vertices[u] + mesh.vertices[v]));
      mesh.triangles[0] = {p, m, m + 2};
      mesh.triangles.insert(mesh.triangles.end(), {{q, m + 1, m}, {r, m + 2, m + 1}});
    }
    mesh.triangles.push_back(mesh.triangles[5]);
    for (Triangle& triangle : mesh.triangles) {
      if (uniform(random) < 0.4) std::swap(triangle[0], triangle[1]);
    }
    const Moments moments = repaired_moments(trial % 2 == 0 ? mesh : as_soup(mesh));
    EXPECT_NEAR(moments.measure / volume, 1, has_hole ? 0.01 : 0.001) << trial;
    EXPECT_TRUE(near(moments.center, turn * center, (has_hole ? 0.01 : 0.001) * scale)) << trial;
  }
}

TEST(SurfaceRepair, WallsAndInnerPartsAreSolidAndCavitiesAreNot) {
  const SimplexMesh halves = together(box_surface({1, 1, 1}), box_surface({1, 1, 1}, {1, 0, 0}));
  const MendedSurface mended = mend_surface(halves.vertices, halves.triangles);
  EXPECT_EQ(mended.triangles.size(), 20U);
  EXPECT_EQ(why_not_closed(mended.triangles), "");
  // A bar of length 2 has a variance of 1/3 along it.
  EXPECT_NEAR(repaired_moments(halves).covariance.x.x, 1.0 / 3, 1e-12);

  SimplexMesh inner = box_surface({1, 1, 1});
  EXPECT_NEAR(repaired_moments(together(box_surface({2, 2, 2}), inner)).measure, 8, 1e-12);
  for (Triangle& triangle : inner.triangles) std::swap(triangle[0], triangle[1]);
  EXPECT_NEAR(repaired_moments(together(box_surface({2, 2, 2}), inner)).measure, 7, 1e-12);
}

TEST(LatticeFill, GivesSoundTetsWhoseVolumeConverges) {
  const auto in_torus = [](Vec3 p) { return std::hypot(std::hypot(p.x, p.z) - 1, p.y) < 0.4; };
  std::vector<double> errors;
  for (const double side : {0.24, 0.12}) {
    const SimplexMesh mesh = fill_lattice({{-1.4, -0.4, -1.4}, {1.4, 0.4, 1.4}}, side, in_torus);
    for (const Tet& tet : mesh.tets) ASSERT_GT(tet_quality(mesh.vertices, tet), 0.1);
    const std::vector<Triangle> boundary = boundary_triangles(mesh.tets);
    EXPECT_EQ(why_not_closed(boundary), "");
    // Euler's characteristic of a torus is 0.
    EXPECT_EQ(2 * used_vertices(flat(boundary)).size(), boundary.size());
    EXPECT_TRUE(find_self_intersections(mesh.vertices, boundary, 1).empty());
    errors.push_back(1 - solid_moments(mesh.vertices, boundary).measure / (2 * kPi * kPi * 0.16));
  }
  EXPECT_LT(std::fabs(errors[1]), 0.02);
  EXPECT_LT(std::fabs(errors[1]), std::fabs(errors[0]) / 2.5);
}

TEST(LatticeFill, KeepsAPartThatIsThinnerThanItsCubes) {
  const SimplexMesh pin = together(box_surface({1, 1, 1}), box_surface({2, 0.02, 0.02}, {1.3, 0.13, 0.07}));
  for (const double side : {0.2, 0.17, 0.13}) {
    const LatticeVolume lattice = make_lattice_volume(pin.vertices, pin.triangles, 1, side);
    EXPECT_GT(bounds_of(lattice.mesh.vertices).high.x, 2.25);
    EXPECT_LT(lattice.outside, 0.12);
    EXPECT_EQ(connected_pieces(lattice.mesh.triangles).size(), 1U);
  }
  EXPECT_TRUE(fails_with<ModelError>([&] { make_lattice_volume(pin.vertices, pin.triangles, 1, 1e-4); },
                                     {"too large a lattice", "at least"}));
}

YASPS_ON_EVERY_BACKEND(DirtySolids, OnDevice);

TEST_P(DirtySolids, EveryKindOfBodyWeighsTheUnionAndCarriesItsSurface) {
  const SimplexMesh mesh = overlapping_cubes();
  crossings_allowed = true;  // of the surface itself
  for (const std::string& name : moving_kinds()) {
    warnings.clear();
    const auto simulation =
        build("bodies:\n" + dirty_body(mesh, kind(name), ", tetrahedralize: {size: 0.04}"), {kEuler});
    const Frame last = simulate(*simulation, 3).back();
    EXPECT_NEAR(last.bodies[0].mass, 1.72, 0.002) << name;
    ASSERT_EQ(warnings.size(), 1U) << name;
    EXPECT_TRUE(mentions(warnings[0], {"body 'b'", "cross or touch"})) << name;
    const Surface surface = simulation->surfaces()[0];
    EXPECT_EQ(surface.triangles, mesh.triangles) << name;
    ASSERT_EQ(surface.slots.size(), mesh.vertices.size()) << name;
    // Three steps of implicit Euler fall by 1 + 2 + 3 times g dt².
    for (std::size_t v = 0; v < mesh.vertices.size(); ++v)
      EXPECT_TRUE(near(last.positions[surface.slots[v]], mesh.vertices[v] - Vec3{0, 6e-4 * kG, 0}, 1e-5))
          << name;
  }
}

TEST_P(DirtySolids, ARigidBodyHasTheUnionsCentreAndInertia) {
  // The union is a bar of 0.15 x 0.1 x 0.1 m, which is then doubled and stood up.
  const SimplexMesh mesh = together(box_surface({0.1, 0.1, 0.1}), box_surface({0.1, 0.1, 0.1}, {0.05, 0, 0}));
  const std::string keys =
      "parameterization: rigid, scale: 2, rotate: {axis: [0, 0, 1], degrees: 90}, "
      "angular_velocity: [1, 0, 0]";
  const Frame first = build("angles: radians\nbodies:\n" + dirty_body(mesh, keys))->frame();
  EXPECT_NEAR(first.bodies[0].mass, 12, 0.012);
  EXPECT_TRUE(near(first.bodies[0].center_of_mass, {0, 0.05, 0}, 1e-4));
  EXPECT_NEAR(first.energies.at("kinetic"), 12 * (0.09 + 0.04) / 12 / 2, 1e-4);
}

TEST_P(DirtySolids, ASurfaceWithHolesAndSeamsIsFilledExactly) {
  SimplexMesh box = as_soup(box_surface({0.1, 0.1, 0.1}, {0, 0.052, 0}));
  box.triangles.pop_back();
  std::swap(box.triangles[3][0], box.triangles[3][1]);
  crossings_allowed = true;  // its triangles touch, and share no vertex
  const auto simulation = build(text("bodies:\n", kFloor, dirty_body(box, kind("soft", 1e7))), {kEuler});
  EXPECT_TRUE(mentions(joined(warnings), {"1 hole", "1 triangle that faces inward", "distance of 0 m"}));
  const Frame last = simulate(*simulation, 10).back();
  EXPECT_NEAR(body(last, "b").mass, 1, 1e-12);
  const Surface surface = simulation->surfaces()[0];
  EXPECT_EQ(surface.triangles.size(), 11U);
  for (const int v : flat(box.triangles))
    EXPECT_TRUE(near(last.positions[surface.slots[v]], box.vertices[v] - Vec3{0, 0.0018, 0}, 2e-4));
}

TEST_P(DirtySolids, PinsStatesAndWorldsGoByTheSourcesVertices) {
  const std::string scene =
      "worlds: 2\nbodies:\n" +
      dirty_body(overlapping_cubes(), kind("soft") + ", pins: {top: {select: [10, 11, 14, 15], until: 0.02}}",
                 ", tetrahedralize: {size: 0.04}");
  const auto simulation = build(scene, {kEuler});
  const ArrayName positions{ArrayName::Of::body, "b", "positions"};
  const std::vector<double> start = simulation->read(positions);
  EXPECT_EQ(start[3 * 15 + 1], overlapping_cubes().vertices[15].y);
  simulation->advance();
  EXPECT_NEAR(simulation->read(positions)[3 * 15 + 1], start[3 * 15 + 1], 0.2 * 1e-4 * kG);

  const SavedState saved = simulation->save();
  for (int k = 0; k < 3; ++k) simulation->advance();
  const std::vector<double> later = simulation->read(positions);
  EXPECT_LT(later[3 * 15 + 1], start[3 * 15 + 1] - 2e-4 * kG);
  EXPECT_TRUE(
      std::ranges::equal(std::span(later).first(later.size() / 2), std::span(later).last(later.size() / 2)));
  simulation->restore(saved);
  for (int k = 0; k < 3; ++k) simulation->advance();
  EXPECT_EQ(simulation->read(positions), later);

  simulation->reset();
  const ArrayName center{ArrayName::Of::body, "b", "center_of_mass"};
  std::vector<double> centers = simulation->read(center);
  centers[0] += 1;
  simulation->write(center, centers);
  EXPECT_NEAR(simulation->read(positions)[0], start[0] + 1, 1e-12);
}

TEST_P(DirtySolids, AnOpenSheetIsNoSolid) {
  SimplexMesh wave = make_grid({1, 1}, {12, 12});
  for (Vec3& vertex : wave.vertices) vertex.y = 0.1 * std::sin(9 * vertex.x) * std::cos(7 * vertex.z);
  SimplexMesh dome = make_sphere(1, 2);
  std::erase_if(dome.triangles, [&](const Triangle& t) { return centroid(dome.vertices, t).y < 0; });
  for (const SimplexMesh& sheet : {make_grid({1, 1}, {2, 2}), wave, dome}) {
    for (const char* name : {"soft", "rigid"})
      EXPECT_TRUE(
          fails_with<InputError>([&] { build("bodies:\n" + dirty_body(sheet, kind(name))); },
                                 {"body 'b'", "closed surface", "open edges", "`elements: triangles`"}));
  }
}

}  // namespace yasps

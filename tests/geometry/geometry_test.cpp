#include "engine/base/files.h"
#include "engine/geometry/generators.h"
#include "engine/geometry/mass_properties.h"
#include "engine/geometry/near_pairs.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/tetrahedralize.h"
#include "engine/geometry/topology.h"
#include "tests/support/fixtures.h"
#include "tests/support/surfaces.h"

namespace yasps {

TEST(Generators, HaveTheirClosedFormSizes) {
  const SimplexMesh box = make_box({1, 2, 3}, {2, 3, 4});
  ASSERT_EQ(box.tets.size(), 6U * 24);
  for (const Tet& tet : box.tets) EXPECT_NEAR(signed_volume(box.vertices, tet), 6.0 / 144, 1e-15);
  EXPECT_EQ(boundary_triangles(box.tets).size(), 4U * (6 + 8 + 12));
  const SimplexMesh sphere = make_sphere(2, 4);
  EXPECT_EQ(why_not_closed(sphere.triangles), "");
  EXPECT_NEAR(solid_moments(sphere.vertices, sphere.triangles).measure, 32 * kPi / 3, 0.1);
  const SimplexMesh grid = make_grid({2, 3}, {3, 2});
  for (const auto& [a, b, c] : grid.triangles) {
    EXPECT_TRUE(near(cross(grid.vertices[b] - grid.vertices[a], grid.vertices[c] - grid.vertices[a]),
                     {0, 1, 0}, 1e-15));
  }
  EXPECT_TRUE(mentions(why_not_closed(grid.triangles), {"10 open edges"}));
  EXPECT_EQ(hinges_of(grid.triangles).size(), 13U);
  EXPECT_TRUE(near(make_line(2, 4).vertices[1], {-0.5, 0, 0}, 0));
}

TEST(MassProperties, AreExactFarFromTheOrigin) {
  const SimplexMesh box = box_surface({1, 2, 3}, {1e6, 0, -5});
  const Moments moments = solid_moments(box.vertices, box.triangles);
  EXPECT_NEAR(moments.measure, 6, 1e-12);
  EXPECT_TRUE(near(moments.center, {1e6, 0, -5}, 1e-9));
  for (int axis = 0; axis < 3; ++axis)
    EXPECT_TRUE(
        near(moments.covariance[axis], (axis + 1) * (axis + 1) / 12.0 * Mat3::identity()[axis], 1e-12));
}

TEST(Tetrahedralize, KeepsTheSurfaceAndLeavesCavitiesEmpty) {
  SimplexMesh shell = together(box_surface({2, 2, 2}), box_surface({1, 1, 1}));
  std::swap(shell.triangles[3][0], shell.triangles[3][1]);
  EXPECT_EQ(orient_outward(shell.vertices, shell.triangles), 13);
  EXPECT_NEAR(solid_moments(shell.vertices, shell.triangles).measure, 7, 1e-12);
  const TemporaryFolder folder;
  for (int run = 0; run < 2; ++run) {
    const SimplexMesh solid = tetrahedralize(shell, {}, DiskCache(folder.path()));
    EXPECT_NEAR(simplex_moments(solid.vertices, flat(solid.tets), 4).measure, 7, 1e-12);
    EXPECT_TRUE(near(flat(solid.vertices).first(48), flat(shell.vertices), 0));
    EXPECT_EQ(edges_of(boundary_triangles(solid.tets)), edges_of(shell.triangles));
  }
}

TEST(Tetrahedralize, ALooseQualityAddsNoPoints) {
  const TemporaryFolder folder;
  const SimplexMesh sphere = make_sphere(1, 1);
  const auto points = [&](double quality) {
    return tetrahedralize(sphere, {quality}, DiskCache(folder.path())).vertices.size();
  };
  EXPECT_EQ(points(1e5), points(1000));
  EXPECT_GT(points(1.1), points(1000));
}

TEST(Tetrahedralize, SurvivesASurfaceThatCrossesItself) {
  const TemporaryFolder folder;
  const SimplexMesh crossing = together(box_surface({1, 1, 1}), box_surface({1, 1, 1}, {0.3, 0.4, 0.45}));
  EXPECT_TRUE(fails_with<ModelError>([&] { tetrahedralize(crossing, {}, DiskCache(folder.path())); },
                                     {"could not fill"}));
}

TEST(NearPairs, MatchBruteForce) {
  std::mt19937 random(9);
  std::uniform_real_distribution uniform(-1.0, 1.0);
  std::vector<Vec3> points(300);
  for (Vec3& point : points) point = {uniform(random), uniform(random), uniform(random)};
  for (const int split : {0, 100}) {
    std::vector<Edge> expected;
    for (int i = 0; i < 300; ++i) {
      for (int j = i + 1; j < 300; ++j) {
        if (norm(points[i] - points[j]) <= 0.3 && (split == 0 || (i < split && j >= split)))
          expected.push_back({i, j});
      }
    }
    EXPECT_EQ(near_pairs(points, 0.3, split), expected);
  }
}

}  // namespace yasps

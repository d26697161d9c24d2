#include "formats/robot/shapes.h"

#include <Eigen/Eigenvalues>

#include "engine/geometry/convex_hull.h"
#include "engine/geometry/generators.h"
#include "engine/geometry/mass_properties.h"
#include "engine/geometry/topology.h"
#include "engine/simulation/context/tuning.h"

namespace yasps::robot {
namespace {

// From the means of x², y² and z², and so on.
Inertia inertia_of(const Moments& moments) {
  const double mass = std::fabs(moments.measure);
  if (!(mass > 0)) return {};
  return {mass, moments.center, mass * (trace(moments.covariance) * Mat3::identity() - moments.covariance)};
}

Inertia centered_inertia(double mass, Vec3 half, Vec3 shares) {
  return inertia_of({mass,
                     {},
                     {{shares.x * half.x * half.x, 0, 0},
                      {0, shares.y * half.y * half.y, 0},
                      {0, 0, shares.z * half.z * half.z}}});
}

Moments cone_moments(const SimplexMesh& mesh, Vec3 apex) {
  std::vector<Vec3> points = mesh.vertices;
  points.push_back(apex);
  std::vector<Tet> cones;
  for (const auto& [a, b, c] : mesh.triangles) cones.push_back({a, b, c, count_of(mesh.vertices)});
  return simplex_moments(points, flat(cones), 4);
}

}  // namespace

SimplexMesh Solid::surface(int segments) const {
  const Pose upright{{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}};
  if (kind == Kind::cylinder) return transformed(make_cylinder(half.x, 2 * half.z, segments), upright);
  if (kind == Kind::capsule)
    return transformed(make_capsule(half.x, 2 * half.z, std::max(2 * segments / 3, 3)), upright);
  if (kind == Kind::box) return surface_alone(make_box(2 * half, {1, 1, 1}));
  const int subdivisions = static_cast<int>(std::max(std::lround(std::log2(segments / 5.0)), 0L));
  return transformed(make_sphere(1, subdivisions), {}, half);
}

Inertia Solid::inertia() const {
  const double product = half.x * half.y * half.z;
  if (kind == Kind::box) return centered_inertia(8 * product, half, Vec3{1, 1, 1} / 3);
  if (kind == Kind::ellipsoid) return centered_inertia(4 * kPi / 3 * product, half, Vec3{1, 1, 1} / 5);
  const Inertia cylinder = centered_inertia(2 * kPi * product, half, {0.25, 0.25, 1.0 / 3});
  if (kind == Kind::cylinder) return cylinder;
  // Each cap is half a ball, whose centre of mass is 3/8 of the radius from its base.
  const double radius = half.x;
  const double height = std::sqrt(half.z * half.z + 0.75 * half.z * radius + radius * radius / 5);
  return cylinder +
         centered_inertia(4 * kPi / 3 * radius * radius * radius, {radius, radius, height}, {0.2, 0.2, 1});
}

SimplexMesh transformed(SimplexMesh mesh, const Pose& pose, Vec3 scale) {
  for (Vec3& v : mesh.vertices) v = pose * Vec3{scale.x * v.x, scale.y * v.y, scale.z * v.z};
  for (Triangle& triangle : mesh.triangles) {
    if (scale.x * scale.y * scale.z < 0) std::swap(triangle[1], triangle[2]);
  }
  return mesh;
}

SimplexMesh surface_alone(const SimplexMesh& mesh) {
  SimplexMesh result;
  std::vector<Tet> tets = mesh.tets;
  for (Tet& tet : tets) {
    if (signed_volume(mesh.vertices, tet) < 0) std::swap(tet[2], tet[3]);
  }
  result.triangles = tets.empty() ? mesh.triangles : boundary_triangles(tets);
  std::vector<int> places(mesh.vertices.size(), -1);
  for (const int vertex : used_vertices(flat(result.triangles))) {
    places[vertex] = count_of(result.vertices);
    result.vertices.push_back(mesh.vertices[vertex]);
  }
  for (Triangle& triangle : result.triangles)
    triangle = {places[triangle[0]], places[triangle[1]], places[triangle[2]]};
  return result;
}

void append(SimplexMesh& all, const SimplexMesh& mesh) {
  const int first = count_of(all.vertices);
  all.vertices.insert(all.vertices.end(), mesh.vertices.begin(), mesh.vertices.end());
  for (const auto& [a, b, c] : mesh.triangles) all.triangles.push_back({first + a, first + b, first + c});
}

SimplexMesh filled_out(const SimplexMesh& mesh) {
  SimplexMesh hull = convex_hull(mesh.vertices);
  return hull.triangles.empty() ? mesh : hull;
}

// From a few extreme vertices, each round adds the furthest beyond each face.
SimplexMesh coarse_hull(const SimplexMesh& mesh) {
  constexpr std::size_t kFewVertices = 64;
  SimplexMesh whole = convex_hull(mesh.vertices);
  if (whole.triangles.empty()) return mesh;
  if (whole.vertices.size() <= kFewVertices) return whole;
  const auto furthest = [&](Vec3 direction) {
    return std::ranges::max(whole.vertices, {}, [&](Vec3 vertex) { return dot(direction, vertex); });
  };
  const double tolerance = tuning::kRigidDistance * max_abs(bounds_of(whole.vertices).size());
  std::vector<Vec3> kept;
  for (const Vec3& direction : make_sphere(1, 0).vertices) kept.push_back(furthest(direction));
  for (std::size_t round = 0; round < whole.vertices.size(); ++round) {
    SimplexMesh hull = convex_hull(kept);
    if (hull.triangles.empty()) break;
    kept = hull.vertices;
    for (const auto& [a, b, c] : hull.triangles) {
      const Vec3 normal = cross(hull.vertices[b] - hull.vertices[a], hull.vertices[c] - hull.vertices[a]);
      const Vec3 vertex = furthest(normal);
      if (dot(normal, vertex - hull.vertices[a]) > tolerance * norm(normal)) kept.push_back(vertex);
    }
    if (kept.size() == hull.vertices.size()) return hull;
  }
  return whole;
}

Inertia solid_inertia(const SimplexMesh& mesh) {
  if (mesh.triangles.empty()) return {};
  return inertia_of(solid_moments(mesh.vertices, mesh.triangles));
}

Inertia shell_inertia(const SimplexMesh& mesh) {
  if (mesh.triangles.empty()) return {};
  return inertia_of(simplex_moments(mesh.vertices, flat(mesh.triangles), 3));
}

// As MuJoCo's "legacy" inertia does, it finds the centre of mass with cones from the surface's centroid, and
// the rest with cones from that centre.
Inertia star_inertia(const SimplexMesh& mesh) {
  const Inertia first = inertia_of(cone_moments(mesh, shell_inertia(mesh).center));
  const Inertia second = inertia_of(cone_moments(mesh, first.center));
  return {second.mass, first.center, second.about(first.center)};
}

Inertia with_mass(const Inertia& inertia, double mass) {
  return {mass, inertia.center, (inertia.mass > 0 ? mass / inertia.mass : 0) * inertia.moments};
}

std::pair<Mat3, Vec3> principal(const Mat3& matrix) {
  Eigen::Matrix3d given;
  for (int k = 0; k < 9; ++k) given(k / 3, k % 3) = matrix[k / 3][k % 3];
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(given);
  Mat3 axes;
  for (int k = 0; k < 9; ++k) axes[k / 3][k % 3] = solver.eigenvectors()(k % 3, k / 3);
  return {axes, {solver.eigenvalues()[0], solver.eigenvalues()[1], solver.eigenvalues()[2]}};
}

Mat3 from_principal(const Mat3& axes, Vec3 values) {
  return values.x * outer(axes.x, axes.x) + values.y * outer(axes.y, axes.y) +
         values.z * outer(axes.z, axes.z);
}

}  // namespace yasps::robot

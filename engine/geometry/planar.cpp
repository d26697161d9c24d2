#include "engine/geometry/planar.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// Of a mesh's width: what five significant digits, or a turn in single precision, leave in z.
constexpr double kRoundingShare = 1e-4;

bool has_only_decimals(const std::vector<Vec3>& vertices, double unit) {
  return std::ranges::all_of(flat(vertices), [&](double value) {
    return std::fabs(value / unit - std::round(value / unit)) < 1e-6;
  });
}

// The greatest depth in z that an exporter's rounding explains. That is more than the usual share in a small
// mesh that lies far from the origin in single precision, or that is written with four to nine decimals.
double rounding_of(const std::vector<Vec3>& vertices, const Bounds& bounds) {
  const double width = std::max(bounds.size().x, bounds.size().y);
  double last_digits = 1e-6 * std::max(max_abs(bounds.low), max_abs(bounds.high));
  for (int decimals = 4; decimals <= 9; ++decimals) {
    const double unit = std::pow(10.0, -decimals);
    if (2.5 * unit > last_digits && has_only_decimals(vertices, unit)) last_digits = 2.5 * unit;
  }
  return std::clamp(last_digits, kRoundingShare * width, 0.01 * width);
}

}  // namespace

std::vector<Edge> orient_planar(std::span<const Vec3> vertices, std::vector<Triangle>& triangles) {
  std::vector<std::pair<Edge, int>> sides;
  for (int t = 0; t < count_of(triangles); ++t) {
    Triangle& corners = triangles[t];
    if (signed_area(vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]) < 0)
      std::swap(corners[1], corners[2]);
    for (int k = 0; k < 3; ++k) sides.push_back({{corners[k], corners[(k + 1) % 3]}, t});
  }
  std::sort(sides.begin(), sides.end());
  std::vector<Edge> outline;
  for (std::size_t k = 0; k < sides.size(); ++k) {
    const Edge edge = sides[k].first;
    if (k > 0 && sides[k - 1].first == edge) {
      throw ModelError(
          "triangles ", sides[k - 1].second, " and ", sides[k].second,
          " lie on the same side of their shared edge, so one is inverted or repeated; repair the mesh");
    }
    if (!std::ranges::binary_search(sides, Edge{edge[1], edge[0]}, {}, &std::pair<Edge, int>::first))
      outline.push_back(edge);
  }
  return outline;
}

double winding_number(std::span<const Vec3> vertices, std::span<const Edge> outline, Vec3 point) {
  double angle = 0;
  for (const Edge& edge : outline) {
    const Vec3 a = vertices[edge[0]] - point;
    const Vec3 b = vertices[edge[1]] - point;
    angle += std::atan2(cross(a, b).z, dot(a, b));
  }
  return angle / (2 * kPi);
}

void flatten_onto_plane(SimplexMesh& mesh) {
  if (!mesh.tets.empty())
    throw ModelError("a planar scene has no tets; give it a mesh of triangles in the xy plane");
  const Bounds bounds = used_bounds(mesh);
  const Vec3 size = bounds.size();
  if (size.z > rounding_of(mesh.vertices, bounds)) {
    const double rounding = kRoundingShare * max_abs(size);
    const char* plane = size.y <= rounding ? "xz" : (size.x <= rounding ? "yz" : nullptr);
    throw ModelError(
        "in a planar scene a mesh must lie in the xy plane, but this one is ", size.z, " m deep in z",
        plane == nullptr
            ? text(", which is more than rounding in a mesh ", std::max(size.x, size.y), " m across")
            : text("; it lies in the ", plane, " plane, so export it with another axis up"));
  }
  for (Vec3& vertex : mesh.vertices) vertex.z = 0;
}

SimplexMesh make_disc(double radius, int rings) {
  SimplexMesh mesh{{Vec3{}}};
  const auto vertex = [](int ring, int k) {
    return ring == 0 ? 0 : 1 + 3 * ring * (ring - 1) + k % (6 * ring);
  };
  for (int ring = 1; ring <= rings; ++ring) {
    for (int k = 0; k < 6 * ring; ++k) {
      const double angle = kPi * k / (3 * ring);
      mesh.vertices.push_back(radius * ring / rings * Vec3{std::cos(angle), std::sin(angle), 0});
      // Each sixth of the ring has one vertex more than that of the ring within.
      const int inner = k - k / ring;
      mesh.triangles.push_back({vertex(ring, k), vertex(ring, k + 1), vertex(ring - 1, inner)});
      if ((k + 1) % ring != 0)
        mesh.triangles.push_back({vertex(ring - 1, inner), vertex(ring, k + 1), vertex(ring - 1, inner + 1)});
    }
  }
  return mesh;
}

}  // namespace yasps

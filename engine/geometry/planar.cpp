#include "engine/geometry/planar.h"

#include <algorithm>

#include "engine/base/error.h"

namespace yasps {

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

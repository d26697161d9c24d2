#include "engine/geometry/triangle_tree.h"

#include <algorithm>

#include "engine/geometry/shells.h"

namespace yasps {
namespace {

std::vector<Bounds> triangle_boxes(std::span<const Vec3> x, std::span<const Triangle> triangles) {
  std::vector<Bounds> boxes;
  for (const auto& [a, b, c] : triangles) boxes.push_back(bounds_of(std::array{x[a], x[b], x[c]}));
  return boxes;
}

bool ray_meets(const Bounds& box, Vec3 origin, Vec3 direction) {
  double first = 0;
  double last = kInfinity;
  for (int axis = 0; axis < 3; ++axis) {
    const double low = box.low[axis] - origin[axis];
    const double high = box.high[axis] - origin[axis];
    if (direction[axis] == 0) {
      if (low > 0 || high < 0) return false;
      continue;
    }
    first = std::max(first, (direction[axis] > 0 ? low : high) / direction[axis]);
    last = std::min(last, (direction[axis] > 0 ? high : low) / direction[axis]);
  }
  return first <= last * (1 + 1e-12);
}

}  // namespace

TriangleTree::TriangleTree(std::span<const Vec3> vertices, std::span<const Triangle> triangles)
    : vertices_(vertices), triangles_(triangles), tree_(triangle_boxes(vertices, triangles)) {
  // In radii of a node. The error falls with its cube.
  constexpr double kReach = 2;
  for (const BoxTree::Node& node : tree_.nodes()) {
    Dipole& dipole = dipoles_.emplace_back(Dipole{node.box.center()});
    for (const int t : tree_.items(node)) {
      const Vec3 area = vector_area(vertices, triangles[t]);
      dipole.area += area;
      dipole.spread += outer(centroid(vertices, triangles[t]) - dipole.center, area);
    }
    dipole.squared_reach = squared_norm(kReach / 2 * node.box.size());
  }
}

double TriangleTree::winding_number(Vec3 point) const {
  double far_angle = 0;
  double near_turns = 0;
  tree_.walk(
      [&](int node) {
        const Dipole& dipole = dipoles_[node];
        const Vec3 r = dipole.center - point;
        const double square = squared_norm(r);
        if (square <= dipole.squared_reach) return true;
        far_angle += (dot(r, dipole.area) + trace(dipole.spread) - 3 * dot(r, dipole.spread * r) / square) /
                     (square * std::sqrt(square));
        return false;
      },
      [&](int t) { near_turns += yasps::winding_number(vertices_, triangles_.subspan(t, 1), point); });
  return near_turns + far_angle / (4 * kPi);
}

std::vector<TriangleTree::Hit> TriangleTree::hits(Vec3 origin, Vec3 direction) const {
  std::vector<Hit> found;
  tree_.walk([&](int node) { return ray_meets(tree_.nodes()[node].box, origin, direction); },
             [&](int t) {
               const Vec3 a = vertices_[triangles_[t][0]] - origin;
               const Vec3 b = vertices_[triangles_[t][1]] - origin;
               const Vec3 c = vertices_[triangles_[t][2]] - origin;
               // The ray passes all three sides in one sense.
               const Vec3 sides{dot(direction, cross(b, c)), dot(direction, cross(c, a)),
                                dot(direction, cross(a, b))};
               const bool is_front = sides.x < 0 && sides.y < 0 && sides.z < 0;
               if (!is_front && !(sides.x > 0 && sides.y > 0 && sides.z > 0)) return;
               const Vec3 point = (sides.x * a + sides.y * b + sides.z * c) / (sides.x + sides.y + sides.z);
               const double along = dot(point, direction) / squared_norm(direction);
               if (along > 0) found.push_back({along, is_front ? 1 : -1});
             });
  std::ranges::sort(found, {}, &Hit::along);
  return found;
}

}  // namespace yasps

#include "app/viewer/picking.h"

#include "app/viewer/render/sketches.h"
#include "engine/collision/closest.h"

namespace yasps {

std::optional<Pick> pick(const Stage& stage, const Snapshot& snapshot, const Look& look, const Ray& ray,
                         double slack) {
  const std::pair<Vec3, double> cut = look.cut_plane(stage);
  std::optional<Pick> best;
  double nearest = kInfinity;
  const auto consider = [&](int body, int cell, Triangle slots, Vec3 weights, bool may_be_cut) {
    Vec3 point;
    for (int k = 0; k < 3; ++k) point += weights[k] * snapshot.position(slots[k]);
    const double distance = dot(point - ray.from, ray.direction);
    const bool is_free = stage.bodies[body].is_free;
    const bool is_seen =
        is_free ? !may_be_cut || dot(cut.first, point) + cut.second >= 0 : look.colors[body][3] == 1;
    if (!look.shown[body] || !is_seen || distance <= 0 || distance >= nearest) return;
    nearest = distance;
    best = is_free ? std::optional(Pick{body, cell, {0, slots, weights, point}}) : std::nullopt;
  };
  // Möller and Trumbore (1997).
  const auto try_triangles = [&](const std::vector<Stage::Corner>& corners, bool may_be_cut) {
    for (std::size_t k = 0; k < corners.size(); k += 3) {
      const Triangle slots{corners[k].slot, corners[k + 1].slot, corners[k + 2].slot};
      const Vec3 first = snapshot.position(slots[0]);
      const Vec3 a = snapshot.position(slots[1]) - first;
      const Vec3 b = snapshot.position(slots[2]) - first;
      const double size = dot(a, cross(ray.direction, b));
      const double u = dot(ray.from - first, cross(ray.direction, b)) / size;
      const double v = dot(ray.direction, cross(ray.from - first, a)) / size;
      if (u >= 0 && v >= 0 && u + v <= 1)
        consider(corners[k].body, corners[k].cell, slots, {1 - u - v, u, v}, may_be_cut);
    }
  };
  try_triangles(stage.corners, true);
  try_triangles(cut_tets(stage, snapshot, look), false);
  const double length = norm(ray.from - stage.origin) + 100 * stage.size;
  for (const Stage::Capsule& rod : stage.capsules) {
    const std::array x{snapshot.position(rod.from), snapshot.position(rod.to), ray.from,
                       ray.from + length * ray.direction};
    const Closest found = closest_edge_edge(x.data());
    if (rod.color[3] == 0 && norm(found.separation) <= std::max<double>(rod.radius, slack))
      consider(rod.body, rod.cell, {rod.from, rod.to, rod.to}, {found.weights[0], found.weights[1], 0}, true);
  }
  return best;
}

}  // namespace yasps

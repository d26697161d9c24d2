#include "engine/simulation/report/looks.h"

#include <algorithm>
#include <numeric>

namespace yasps {

Surface surface_of_looks(const BodyModel& bodies, const Instance& instance, int first) {
  const SimplexMesh& mesh = *instance.body->looks;
  Surface surface{instance.spec->name, std::vector<int>(mesh.vertices.size()), mesh.triangles, {}, {}};
  std::iota(surface.slots.begin(), surface.slots.end(), first);
  surface.instance = static_cast<int>(&instance - bodies.instances_in(instance.world).data());
  surface.moves = instance.is_free();
  const Tet& frame = instance.proxy_tets[0];
  surface.carrier = {{}, instance.rest_tet(frame), {}};
  for (int k = 0; k < 4; ++k) surface.carrier->slots[k] = bodies.point_rows().own(instance.slots[frame[k]]);
  for (const Vec3& vertex : mesh.vertices) surface.carrier->vertices.push_back(instance.spec->place(vertex));
  return surface;
}

void append_looks(const BodyModel& bodies, int world, std::vector<Vec3>& positions) {
  const auto edges = [](const std::array<Vec3, 4>& x) {
    return transpose({x[1] - x[0], x[2] - x[0], x[3] - x[0]});
  };
  for (const Instance& instance : bodies.instances_in(world)) {
    if (!has_looks(instance)) continue;
    const Tet& frame = instance.proxy_tets[0];
    const std::array<Vec3, 4> rest = instance.rest_tet(frame);
    std::array<Vec3, 4> now;
    for (int k = 0; k < 4; ++k) now[k] = positions[bodies.point_rows().own(instance.slots[frame[k]])];
    const Mat3 moved = edges(now) * inverse(edges(rest));
    const Mat3 linear = moved * instance.spec->linear;
    const Vec3 origin = now[0] + moved * (instance.spec->translation - rest[0]);
    for (const Vec3& vertex : instance.body->looks->vertices) positions.push_back(origin + linear * vertex);
  }
}

Handle on_own_points(const BodyModel& bodies, int world, Handle handle) {
  const WorldRows& rows = bodies.point_rows();
  int first = rows.in_world();
  for (const Instance& instance : bodies.instances_in(world)) {
    const int end = first + (has_looks(instance) ? count_of(instance.body->looks->vertices) : 0);
    if (std::ranges::min(handle.slots) >= std::exchange(first, end) && std::ranges::max(handle.slots) < end) {
      std::vector<Vec3> positions = bodies.read_points(bodies.positions(), {world, world + 1});
      append_looks(bodies, world, positions);
      const Vec3 point = handle.point(positions);
      const int nearest = rows.own(std::ranges::min(
          instance.slots, {}, [&](int slot) { return norm(positions[rows.own(slot)] - point); }));
      return {handle.id, {nearest, nearest, nearest}, {1, 0, 0}, handle.target + positions[nearest] - point};
    }
  }
  return handle;
}

}  // namespace yasps

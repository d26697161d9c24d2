#include "engine/simulation/constraints/attachment_points.h"

#include <algorithm>

#include "engine/collision/nearest_cell.h"

namespace yasps {
namespace {

// Ascending.
std::vector<int> selected_slots(const ModelContext& context, std::span<const Instance> instances,
                                const std::optional<Selection>& selection) {
  std::vector<int> slots;
  const auto selected =
      selection ? select_vertices(context, *selection, instances) : std::vector<std::vector<int>>();
  for (std::size_t i = 0; i < instances.size(); ++i) {
    const Instance& instance = instances[i];
    for (int k = 0; k < (selection ? count_of(selected[i]) : instance.vertex_count()); ++k) {
      if (selection || instance.shape->stand_in(k) == k)
        slots.push_back(instance.slots[selection ? selected[i][k] : k]);
    }
  }
  std::sort(slots.begin(), slots.end());
  return slots;
}

int slot_of(int vertex, std::span<const Instance> instances, const NameAt& name) {
  const int each = instances[0].vertex_count();
  if (vertex >= each * count_of(instances))
    throw InputError(name.where, "there is no vertex ", vertex, ": '", name.name, "' has ",
                     each * instances.size());
  return instances[vertex / each].slots[instances[0].shape->stand_in(vertex % each)];
}

std::vector<NearestCell::Corners> cells_of(std::span<const Instance> instances) {
  std::vector<NearestCell::Corners> cells;
  for (const Instance& instance : instances) {
    const auto add = [&](std::span<const int> corners, std::size_t arity) {
      for (std::size_t k = 0; k < corners.size(); ++k) {
        if (k % arity == 0) cells.push_back({-1, -1, -1, -1});
        cells.back()[k % arity] = instance.slots[corners[k]];
      }
    };
    const SimplexMesh& mesh = instance.shape->mesh;
    add(flat(mesh.tets), 4);
    add(flat(mesh.triangles), 3);
    add(flat(mesh.edges), 2);
    add(instance.shape->points, 1);
  }
  return cells;
}

// What is left of the cells with only these corners.
std::vector<NearestCell::Corners> restricted(const std::vector<NearestCell::Corners>& cells,
                                             const std::vector<int>& slots) {
  std::vector<NearestCell::Corners> result;
  for (const NearestCell::Corners& cell : cells) {
    NearestCell::Corners kept{-1, -1, -1, -1};
    std::ranges::copy_if(cell, kept.begin(),
                         [&](int slot) { return std::ranges::binary_search(slots, slot); });
    if (kept[0] >= 0) result.push_back(kept);
  }
  return result;
}

Blend blend_of(const NearestCell::Found& found) {
  Blend blend{found.corners, found.weights};
  std::ranges::replace(blend.slots, -1, found.corners[0]);
  return blend;
}

Vec3 place_of(const Blend& blend, std::span<const Vec3> rest) {
  Vec3 sum;
  for (int k = 0; k < 4; ++k) sum += blend.weights[k] * rest[blend.slots[k]];
  return sum;
}

// Has a cell, or the frame of its whole instance, carry the vertex.
void carry(const Instance& owner, NearestCell::Corners cell, std::span<const Vec3> rest,
           AttachedVertex& vertex) {
  if (owner.uniform_strain) {
    for (int k = 0; k < 4; ++k)
      cell[k] = k > owner.shape->dimension ? -1 : owner.slots[owner.proxy_tets[0][k]];
  }
  if (cell[2] < 0) {
    vertex.carried = vertex.nearest;
    vertex.slack = vertex.distance;
    return;
  }
  std::array corners{rest[cell[0]], rest[cell[1]], rest[cell[2]], Vec3{}};
  corners[3] = cell[3] >= 0
                   ? rest[cell[3]]
                   : corners[0] + normalized(cross(corners[1] - corners[0], corners[2] - corners[0]));
  vertex.carried = blend_of({cell, barycentric(corners, vertex.rest)});
  if (cell[3] >= 0) return;
  vertex.height = std::exchange(vertex.carried.weights[3], 0);
  vertex.carried.weights[0] += vertex.height;
}

// A plane and a proxy have no cells: the vertex's own place is held to their points.
AttachedVertex attach_to_whole(const Instance& owner, int slot, std::span<const Vec3> rest) {
  AttachedVertex vertex{slot, rest[slot]};
  carry(owner, {owner.slots[0], owner.slots[1], owner.slots[2], -1}, rest, vertex);
  vertex.nearest = vertex.carried;
  vertex.distance = std::fabs(vertex.height);
  return vertex;
}

}  // namespace

std::vector<AttachedVertex> find_attached_vertices(const ModelContext& context, const BodyModel& bodies,
                                                   const AttachmentSpec& spec, int world) {
  const std::span<const Instance> first = bodies.named(spec.first, world);
  const std::span<const Instance> second = bodies.named(spec.second, world);
  const std::span<const Vec3> rest = bodies.rest_points();
  if (first[0].is_plane() || first[0].vertex_count() == 0)
    throw InputError(spec.first.where, "'", spec.first.name, "' has no vertices to attach; name it second");
  const std::vector<NearestCell::Corners> cells = cells_of(second);
  if (cells.empty() && (second.size() > 1 || second[0].points.empty() || spec.onto || !spec.pairs.empty()))
    throw InputError(spec.second.where, "'", spec.second.name,
                     "' has no mesh, so it must be one plane or proxy, and takes no `onto` or `vertices`");
  if (spec.pairs.empty() && !spec.onto && first.data() == second.data() && first.size() == second.size())
    throw InputError(spec.where, "to attach '", spec.first.name,
                     "' to itself, say `onto` which of its vertices");
  const NearestCell all(rest, cells);
  const NearestCell onto(rest, spec.onto ? restricted(cells, selected_slots(context, second, spec.onto))
                                         : std::vector<NearestCell::Corners>());

  std::vector<AttachedVertex> vertices;
  double least_distance = kInfinity;
  const auto add = [&](const AttachedVertex& vertex) {
    least_distance = std::min(least_distance, vertex.distance);
    if (vertex.distance <= spec.within) vertices.push_back(vertex);
  };
  const auto attach = [&](int slot, const Blend& nearest) {
    const Vec3 place = place_of(nearest, rest);
    AttachedVertex vertex{slot, rest[slot], nearest, norm(place - rest[slot])};
    carry(bodies.instances()[bodies.instance_of()[nearest.slots[0]]], all.find(place, slot).corners, rest,
          vertex);
    add(vertex);
  };
  for (const auto& [a, b] : spec.pairs)
    attach(slot_of(a, first, spec.first), blend_of({{slot_of(b, second, spec.second), -1, -1, -1}, {1}}));
  for (const int slot :
       spec.pairs.empty() ? selected_slots(context, first, spec.selection) : std::vector<int>()) {
    if (cells.empty()) {
      add(attach_to_whole(second[0], slot, rest));
    } else if (const NearestCell::Found found = (spec.onto ? onto : all).find(rest[slot], slot);
               found.corners[0] >= 0) {
      attach(slot, blend_of(found));
    }
  }
  if (vertices.empty())
    throw InputError(spec.where, "attachment '", spec.name, "' ties nothing: the nearest vertex of '",
                     spec.first.name, "' is ", least_distance, " m from '", spec.second.name,
                     "'; raise `within`, or select other vertices");
  context.shared().require_alike(spec.where, "the number of attached vertices", text(vertices.size()));
  return vertices;
}

}  // namespace yasps

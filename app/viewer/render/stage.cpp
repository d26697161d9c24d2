#include "app/viewer/render/stage.h"

#include <algorithm>
#include <numeric>

#include "app/viewer/render/snapshot.h"
#include "engine/geometry/quadratic_mesh.h"
#include "engine/geometry/topology.h"
#include "formats/export/appearance.h"

namespace yasps {
namespace {

constexpr Color kWall{0.74F, 0.80F, 0.88F, 0.3F};

Bounds bounds_at(const std::vector<int>& slots, std::span<const Vec3> positions) {
  Bounds bounds;
  for (const int slot : slots) bounds = bounds + Bounds{positions[slot], positions[slot]};
  return bounds;
}

}  // namespace

Stage::Stage(const Simulation& simulation, int world, int count)
    : grid(simulation, world, count),
      worlds(simulation.spec().all_worlds()),
      planes(simulation.planes()),
      cells(grid.cells(simulation)),
      field_names(standard_field_names()),
      time(simulation.spec().time),
      view(simulation.spec().view),
      planar(simulation.spec().dimension == 2),
      up(simulation.spec().z_is_up() ? Vec3{0, 0, 1} : Vec3{0, 1, 0}) {
  const SceneSpec& spec = simulation.spec();
  // The scene's camera is aimed at one world.
  if (grid.count() > 1) view.camera.position = view.camera.target = std::nullopt;
  const std::vector<Vec3> positions = grid.positions(simulation);
  const std::vector<Surface> surfaces = grid.surfaces(simulation);
  for (const FieldSpec& field : spec.fields) {
    if (!field.primitive && std::ranges::count(field_names, field.name) == 0)
      field_names.push_back(field.name);
  }
  if (!view.field.empty() && std::ranges::count(field_names, view.field) == 0)
    throw InputError(view.field_where, "there is no field '", view.field, "'; ",
                     suggestion(view.field, field_names));

  std::vector<bool> scripted;
  for (int k = 0; k < grid.count(); ++k) {
    const std::string suffix = grid.count() == 1 ? "" : text(" in world ", worlds.first + grid.first() + k);
    for (const BodySpec& body : spec.bodies) {
      for (const InstanceSpec& instance : body.instances) bodies.push_back({instance.name + suffix});
      scripted.resize(bodies.size(), body.motion.has_value());
    }
  }
  for (const Surface& surface : surfaces) {
    Body& body = bodies[surface.instance];
    body.is_free = surface.moves && !scripted[surface.instance];
    for (const std::span<const int> used :
         {flat(surface.triangles), flat(surface.edges), std::span(surface.points)}) {
      for (const int vertex : used) body.slots.push_back(surface.slots[vertex]);
    }
    body.slots = used_vertices(body.slots);
    Bounds box = bounds_at(body.slots, positions);
    const Vec3 radius = surface.thickness / 2 * Vec3{1, 1, 1};
    box = {box.low - radius, box.high + radius};
    bounds = bounds + box;
    if (body.is_free) free_bounds = free_bounds + box;
    add_surface(surface, positions);
  }
  if (!(max_abs(bounds.size()) > 0 && is_finite(bounds.size()))) {
    const Vec3 middle = bounds_of(positions).center();
    bounds = {middle - Vec3{0.5, 0.5, 0.5}, middle + Vec3{0.5, 0.5, 0.5}};
  }
  if (!is_finite(free_bounds.size())) free_bounds = bounds;
  origin = bounds.center();
  size = norm(bounds.size());
  find_cells();
  find_first_vertices(spec, surfaces, count_of(positions));
  find_ground(positions);
  choose_colors(spec, std::span(surfaces).first(surfaces.size() / grid.count()), positions);
  for (const Surface& surface : surfaces) {
    if (planar || bodies[surface.instance].color[3] < 1) add_outline(surface, positions);
  }
}

void Stage::add_surface(const Surface& surface, std::span<const Vec3> positions) {
  const SharedNormals normals = shared_normals(surface, positions);
  for (int k = 0; k < count_of(normals.of_corner); ++k) {
    const int own = surface.carrying_cells.empty() ? -1 : surface.carrying_cells[surface.triangles[k / 3][0]];
    corners.push_back({surface.slots[surface.triangles[k / 3][k % 3]], normal_count + normals.of_corner[k],
                       surface.instance, own < 0 ? -1 : cells.first_cells[surface.instance] + own});
  }
  normal_count += normals.count;
  const auto radius = static_cast<float>(surface.thickness / 2);
  for (const auto& [a, b] : surface.edges)
    capsules.push_back({surface.slots[a], surface.slots[b], surface.instance, -1, {}, radius});
  for (const int point : surface.points)
    capsules.push_back({surface.slots[point], surface.slots[point], surface.instance, -1, {}, radius});
}

// Tells each triangle and capsule the cell whose fields it shows.
void Stage::find_cells() {
  const auto key = [](Triangle slots) {
    std::ranges::sort(slots);
    return slots;
  };
  std::map<Triangle, int*> wanted;
  for (std::size_t k = 0; k < corners.size(); k += 3)
    wanted[key({corners[k].slot, corners[k + 1].slot, corners[k + 2].slot})] = &corners[k].cell;
  for (Capsule& capsule : capsules) wanted[key({capsule.from, capsule.to, -1})] = &capsule.cell;
  std::vector<bool> is_drawn(std::ranges::max(cells.slots.empty() ? std::vector{0} : cells.slots) + 1);
  for (const auto& [slots, cell] : wanted) {
    for (const int slot : slots) {
      if (slot >= 0 && slot < count_of(is_drawn)) is_drawn[slot] = true;
    }
  }
  for (int c = 0; c < count_of(cells.ends); ++c) {
    const int arity = count_of(vertices_of(c));
    const auto node = [&](int k) { return cells.slots[vertices_of(c)[k]]; };
    for (const auto& [i, j, k] : quadratic_cell_triangles(arity)) {
      if (const auto found = wanted.find(key({node(i), node(j), node(k)})); found != wanted.end())
        *found->second = c;
    }
    for (int face = 0; arity <= 4 && face < (arity == 4 ? 4 : 1); ++face) {
      const auto slot = [&](int k) { return node((face + k) % arity); };
      if (!is_drawn[slot(0)] || !is_drawn[slot(1)]) continue;
      if (const auto found = wanted.find(key({slot(0), slot(1), arity < 3 ? -1 : slot(2)}));
          found != wanted.end())
        *found->second = c;
    }
  }
  for (std::size_t k = 0; k < corners.size(); ++k) corners[k].cell = corners[k - k % 3].cell;
}

// A body's vertex 0 is in one of its cells or on its surface, unless its mesh is of tets that leave it out.
void Stage::find_first_vertices(const SceneSpec& spec, std::span<const Surface> surfaces, int slot_count) {
  std::vector<int> left_out;  // for each instance: the vertices that come before any of a tet
  for (const BodySpec& body : spec.bodies) {
    const bool has_tets = body.mesh && !body.mesh->mesh.tets.empty();
    left_out.resize(left_out.size() + body.instances.size(),
                    has_tets ? std::ranges::min(flat(body.mesh->mesh.tets)) : 0);
  }
  const int none = count_of(cells.slots);
  for (int b = 0; b < count_of(bodies); ++b) {
    int& first = bodies[b].first_vertex = none;
    for (int c = cells.first_cells[b]; c < cells.first_cells[b + 1]; ++c)
      first = std::min(first, std::ranges::min(vertices_of(c)) - left_out[b % left_out.size()]);
  }
  std::vector<int> vertex_at(slot_count, none);
  for (int v = 0; v < count_of(cells.slots); ++v) vertex_at[cells.slots[v]] = v;
  for (const Surface& surface : surfaces) {
    int& first = bodies[surface.instance].first_vertex;
    if (!surface.slots.empty()) first = std::min(first, vertex_at[surface.slots[0]]);
  }
}

void Stage::choose_colors(const SceneSpec& spec, std::span<const Surface> surfaces,
                          std::span<const Vec3> positions) {
  const std::vector<Color> colors = instance_colors(spec, surfaces, positions);
  int index = 0;
  for (const BodySpec& given : spec.bodies) {
    for (const InstanceSpec& instance : given.instances) {
      const bool is_ground = ground >= 0 && planes[ground].instance == index;
      bodies[index].color = given.mesh && given.mesh->is_plane
                                ? instance.color.value_or(is_ground ? kGroundColor : kWall)
                                : colors[index];
      ++index;
    }
  }
  for (int b = index; b < count_of(bodies); ++b) bodies[b].color = bodies[b - index].color;
}

void Stage::add_outline(const Surface& surface, std::span<const Vec3> positions) {
  Color color = kOutlineColor;
  for (int k = 0; planar && k < 3; ++k) color[k] = 0.55F * bodies[surface.instance].color[k];
  for (const EdgeStar& star : edge_stars(surface.triangles)) {
    if (!is_smooth(surface, positions, star))
      capsules.push_back(
          {surface.slots[star.edge[0]], surface.slots[star.edge[1]], surface.instance, -1, color, 0});
  }
}

void Stage::find_ground(std::span<const Vec3> positions) {
  const Snapshot start(*this, positions);
  for (int p = count_of(planes) - 1; p >= 0; --p) {
    if (dot(normal_of(planes[p], start), up) > 0.7) ground = p;
  }
  // A wall of one world would cut through the others.
  if (grid.count() > 1) {
    planes = ground >= 0 ? std::vector{planes[ground]} : std::vector<Plane>();
    ground = std::min(ground, 0);
  }
  // With nothing to stand on, things may hang or fall.
  const bool has_floor = dot(bounds.low, up) < dot(free_bounds.low, up);
  ground_height = dot(bounds.low, up) - (has_floor ? 0.001 : 0.35) * size;
  if (ground >= 0) {
    const Vec3 normal = normal_of(planes[ground], start);
    const Vec3 below = origin - dot(origin - positions[planes[ground].slots[0]], normal) * normal;
    if (norm(below - origin) < 10 * size) bounds = bounds + Bounds{below, below};
  }
}

}  // namespace yasps

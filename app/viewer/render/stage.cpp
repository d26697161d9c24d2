#include "app/viewer/render/stage.h"

#include <algorithm>
#include <numeric>

#include "app/viewer/render/snapshot.h"
#include "engine/base/disjoint_sets.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

constexpr std::array<Color, 9> kPalette{{{0.95F, 0.49F, 0.33F, 1},
                                         {0.27F, 0.60F, 0.86F, 1},
                                         {0.98F, 0.76F, 0.28F, 1},
                                         {0.33F, 0.74F, 0.58F, 1},
                                         {0.66F, 0.52F, 0.85F, 1},
                                         {0.93F, 0.47F, 0.62F, 1},
                                         {0.36F, 0.77F, 0.82F, 1},
                                         {0.66F, 0.78F, 0.34F, 1},
                                         {0.80F, 0.60F, 0.44F, 1}}};
constexpr Color kScenery{0.72F, 0.74F, 0.78F, 1};
constexpr Color kGlass{0.70F, 0.80F, 0.90F, 0.10F};
constexpr Color kWall{0.74F, 0.80F, 0.88F, 0.3F};
constexpr Color kOutline{0.42F, 0.47F, 0.55F, 1};

Vec3 face_normal(const Surface& surface, std::span<const Vec3> x, int triangle) {
  const auto [a, b, c] = surface.triangles[triangle];
  return normalized(
      cross(x[surface.slots[b]] - x[surface.slots[a]], x[surface.slots[c]] - x[surface.slots[a]]));
}

// What deforms is more often a coarse mesh of something smooth.
bool is_smooth(const Surface& surface, std::span<const Vec3> x, const EdgeStar& star) {
  const double limit = (surface.carrier || !surface.moves ? 42 : 62) * kPi / 180;
  return star.triangles.size() == 2 && dot(face_normal(surface, x, star.triangles[0]),
                                           face_normal(surface, x, star.triangles[1])) > std::cos(limit);
}

Bounds bounds_at(const std::vector<int>& slots, std::span<const Vec3> positions) {
  Bounds bounds;
  for (const int slot : slots) bounds = bounds + Bounds{positions[slot], positions[slot]};
  return bounds;
}

}  // namespace

Stage::Stage(const Simulation& simulation)
    : planes(simulation.planes()),
      cells(simulation.cells()),
      field_names(standard_field_names()),
      time(simulation.spec().time),
      view(simulation.spec().view),
      planar(simulation.spec().dimension == 2),
      up(simulation.spec().z_is_up() ? Vec3{0, 0, 1} : Vec3{0, 1, 0}) {
  const SceneSpec& spec = simulation.spec();
  const std::vector<Vec3> positions = simulation.positions();
  const std::vector<Surface> surfaces = simulation.surfaces();
  for (const FieldSpec& field : spec.fields) {
    if (!field.primitive && std::ranges::count(field_names, field.name) == 0)
      field_names.push_back(field.name);
  }
  if (!view.field.empty() && std::ranges::count(field_names, view.field) == 0)
    throw InputError(view.field_where, "there is no field '", view.field, "'; ",
                     suggestion(view.field, field_names));

  std::vector<bool> scripted;
  for (const BodySpec& body : spec.bodies) {
    for (const InstanceSpec& instance : body.instances) bodies.push_back({instance.name});
    scripted.resize(bodies.size(), body.motion.has_value());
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
  find_ground(positions);
  choose_colors(spec, positions);
  for (const Surface& surface : surfaces) {
    if (planar || bodies[surface.instance].color[3] < 1) add_outline(surface, positions);
  }
}

// Corners that meet across smooth edges share a normal.
void Stage::add_surface(const Surface& surface, std::span<const Vec3> positions) {
  DisjointSets fans(3 * surface.triangles.size());
  const auto corner_of = [&](int t, int vertex) {
    return 3 * t +
           static_cast<int>(std::ranges::find(surface.triangles[t], vertex) - surface.triangles[t].begin());
  };
  for (const EdgeStar& star : edge_stars(surface.triangles)) {
    if (!is_smooth(surface, positions, star)) continue;
    for (const int v : star.edge)
      fans.unite(corner_of(star.triangles[0], v), corner_of(star.triangles[1], v));
  }
  std::vector<int> normals(3 * surface.triangles.size(), -1);
  for (int k = 0; k < count_of(normals); ++k) {
    int& normal = normals[fans.find(k)];
    if (normal < 0) normal = normal_count++;
    corners.push_back({surface.slots[surface.triangles[k / 3][k % 3]], normal, surface.instance, -1});
  }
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
    const int first = c == 0 ? 0 : cells.ends[c - 1];
    const int arity = cells.ends[c] - first;
    for (int face = 0; face < (arity == 4 ? 4 : 1); ++face) {
      const auto slot = [&](int k) { return cells.slots[cells.corners[first + (face + k) % arity]]; };
      if (!is_drawn[slot(0)] || !is_drawn[slot(1)]) continue;
      if (const auto found = wanted.find(key({slot(0), slot(1), arity < 3 ? -1 : slot(2)}));
          found != wanted.end())
        *found->second = c;
    }
  }
  for (std::size_t k = 0; k < corners.size(); ++k) corners[k].cell = corners[k - k % 3].cell;
}

// Scenery is grey, and of glass if it surrounds what moves.
void Stage::choose_colors(const SceneSpec& spec, std::span<const Vec3> positions) {
  std::vector<Vec3> centers;
  for (const Body& body : bodies) {
    if (body.is_free && centers.size() < 100) centers.push_back(bounds_at(body.slots, positions).center());
  }
  auto body = bodies.begin();
  std::size_t next = 0;
  for (const BodySpec& given : spec.bodies) {
    for (const InstanceSpec& instance : given.instances) {
      Color color = kPalette[next % kPalette.size()];
      next += body->is_free ? 1 : 0;
      if (!body->is_free) {
        const Bounds box = bounds_at(body->slots, positions);
        // What falls into an open box starts above it.
        const Bounds above{box.low,
                           box.high + (dot(box.size(), up) > 0.3 * max_abs(box.size()) ? size : 0) * up};
        const bool is_open = given.mesh && !given.mesh->is_solid && given.mesh->mesh.tets.empty() &&
                             !why_not_closed(given.mesh->mesh.triangles).empty();
        const auto holds = [&](Vec3 center) { return (is_open ? above : box).contains({center, center}); };
        color = !planar && !body->slots.empty() && std::ranges::any_of(centers, holds) ? kGlass : kScenery;
      }
      if (planar && !body->is_free) color = kOutline;
      const bool is_ground = ground >= 0 && planes[ground].instance == body - bodies.begin();
      if (given.mesh && given.mesh->is_plane) color = is_ground ? kGroundColor : kWall;
      (body++)->color = instance.color.value_or(color);
    }
  }
}

void Stage::add_outline(const Surface& surface, std::span<const Vec3> positions) {
  Color color = kOutline;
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

#include "formats/export/appearance.h"

#include "engine/base/disjoint_sets.h"
#include "engine/geometry/shells.h"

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

struct Placed {
  const BodySpec* body;
  const InstanceSpec* instance;
  std::optional<Bounds> box = {};  // of what is drawn of it
  bool is_free = false;
};

Bounds drawn_bounds(const Surface& surface, std::span<const Vec3> positions) {
  Bounds box;
  for (const std::span<const int> used :
       {flat(surface.triangles), flat(surface.edges), std::span(surface.points)}) {
    for (const int vertex : used)
      box = box + Bounds{positions[surface.slots[vertex]], positions[surface.slots[vertex]]};
  }
  return box;
}

// What falls into an open box starts above it, by at most `reach`.
bool surrounds(const BodySpec& body, Bounds box, std::span<const Vec3> centers, Vec3 up, double reach) {
  const bool is_open = body.mesh && !body.mesh->is_solid && body.mesh->mesh.tets.empty() &&
                       !why_not_closed(body.mesh->mesh.triangles).empty();
  if (is_open && dot(box.size(), up) > 0.3 * max_abs(box.size())) box.high += reach * up;
  return std::ranges::any_of(centers, [&](Vec3 center) { return box.contains({center, center}); });
}

Vec3 face_normal(const Surface& surface, std::span<const Vec3> x, int triangle) {
  const auto [a, b, c] = surface.triangles[triangle];
  return normalized(
      cross(x[surface.slots[b]] - x[surface.slots[a]], x[surface.slots[c]] - x[surface.slots[a]]));
}

}  // namespace

std::vector<Color> instance_colors(const SceneSpec& spec, std::span<const Surface> surfaces,
                                   std::span<const Vec3> positions) {
  constexpr std::size_t kMostCenters = 100;
  std::vector<Placed> all;
  for (const BodySpec& body : spec.bodies) {
    for (const InstanceSpec& instance : body.instances) all.push_back({&body, &instance});
  }
  Bounds scene;
  std::vector<Vec3> centers;
  for (const Surface& surface : surfaces) {
    Placed& placed = all[surface.instance];
    const Bounds box = drawn_bounds(surface, positions);
    placed.box = box;
    placed.is_free = surface.moves && !placed.body->motion;
    scene = scene + box;
    if (placed.is_free && centers.size() < kMostCenters) centers.push_back(box.center());
  }
  const Vec3 up = spec.z_is_up() ? Vec3{0, 0, 1} : Vec3{0, 1, 0};
  std::vector<Color> colors;
  std::size_t next = 0;
  for (const Placed& placed : all) {
    Color color = kScenery;
    if (placed.is_free) {
      color = kPalette[next++ % kPalette.size()];
    } else if (spec.dimension == 2) {
      color = kOutlineColor;
    } else if (placed.box && surrounds(*placed.body, *placed.box, centers, up, norm(scene.size()))) {
      color = kGlass;
    }
    colors.push_back(placed.instance->color.value_or(color));
  }
  return colors;
}

std::array<float, 3> linear_rgb(const Color& color) {
  std::array<float, 3> linear{};
  for (int k = 0; k < 3; ++k) {
    const double c = color[k];
    linear[k] = static_cast<float>(c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4));
  }
  return linear;
}

// What deforms is more often a coarse mesh of something smooth.
bool is_smooth(const Surface& surface, std::span<const Vec3> positions, const EdgeStar& star) {
  const double limit = (surface.carrier || !surface.moves ? 42 : 62) * kPi / 180;
  return star.triangles.size() == 2 &&
         dot(face_normal(surface, positions, star.triangles[0]),
             face_normal(surface, positions, star.triangles[1])) > std::cos(limit);
}

SharedNormals shared_normals(const Surface& surface, std::span<const Vec3> positions) {
  const std::size_t corners = 3 * surface.triangles.size();
  DisjointSets fans(corners);
  const auto corner_of = [&](int t, int vertex) {
    return 3 * t +
           static_cast<int>(std::ranges::find(surface.triangles[t], vertex) - surface.triangles[t].begin());
  };
  for (const EdgeStar& star : edge_stars(surface.triangles)) {
    if (!is_smooth(surface, positions, star)) continue;
    for (const int v : star.edge)
      fans.unite(corner_of(star.triangles[0], v), corner_of(star.triangles[1], v));
  }
  SharedNormals shared;
  std::vector<int> of_fan(corners, -1);
  for (int k = 0; k < count_of(of_fan); ++k) {
    int& normal = of_fan[fans.find(k)];
    if (normal < 0) normal = shared.count++;
    shared.of_corner.push_back(normal);
  }
  return shared;
}

// Weighted by the corners' angles, so that it does not matter how a flat face was cut into triangles.
std::vector<Vec3> normals_at(const Surface& surface, const SharedNormals& shared,
                             std::span<const Vec3> vertices) {
  std::vector<Vec3> normals(shared.count);
  for (std::size_t k = 0; k < shared.of_corner.size(); ++k) {
    const Triangle& triangle = surface.triangles[k / 3];
    const Vec3 next = vertices[triangle[(k + 1) % 3]] - vertices[triangle[k % 3]];
    const Vec3 last = vertices[triangle[(k + 2) % 3]] - vertices[triangle[k % 3]];
    const Vec3 across = cross(next, last);
    const double length = norm(across);
    if (length > 0) normals[shared.of_corner[k]] += std::atan2(length, dot(next, last)) / length * across;
  }
  // Scenery may have triangles with no area.
  for (Vec3& normal : normals) normal = norm(normal) > 0 ? normalized(normal) : Vec3{0, 0, 1};
  return normals;
}

}  // namespace yasps

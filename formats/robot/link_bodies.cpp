#include "formats/robot/link_bodies.h"

#include "engine/base/disjoint_sets.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"
#include "formats/robot/kinematics.h"
#include "formats/robot/shapes.h"

namespace yasps::robot {
namespace {

constexpr Color kPlainLink{0.80F, 0.82F, 0.85F, 1};

// Turns each connected part outward by itself, since one within another is no cavity here. Returns whether
// all are closed.
bool orient_parts(SimplexMesh& mesh) {
  if (!why_not_closed(mesh.triangles).empty()) return false;
  DisjointSets parts(mesh.triangles.size());
  for (const EdgeStar& star : edge_stars(mesh.triangles)) parts.unite(star.triangles[0], star.triangles[1]);
  std::map<int, std::vector<Triangle>> by_part;
  for (int t = 0; t < count_of(mesh.triangles); ++t) by_part[parts.find(t)].push_back(mesh.triangles[t]);
  mesh.triangles.clear();
  for (auto& [part, triangles] : by_part) {
    orient_outward(mesh.vertices, triangles);
    mesh.triangles.insert(mesh.triangles.end(), triangles.begin(), triangles.end());
  }
  return true;
}

// The pieces stay as they are, overlaps and all. If one is open, all count as surfaces with no inside.
std::shared_ptr<const MeshSpec> collision_mesh_of(const Link& link) {
  MeshSpec spec{link.where};
  if (link.is_plane) {
    spec.mesh.vertices = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    spec.is_plane = true;
    return std::make_shared<const MeshSpec>(std::move(spec));
  }
  for (const Piece& piece : link.collisions) append(spec.mesh, piece.mesh);
  spec.is_union = spec.is_solid = orient_parts(spec.mesh);
  if (!spec.is_union) {
    const std::vector<Vec3>& x = spec.mesh.vertices;
    std::erase_if(spec.mesh.triangles, [&](const Triangle& t) {
      return !(area(x, t) >
               1e-12 * std::max(squared_norm(x[t[1]] - x[t[0]]), squared_norm(x[t[2]] - x[t[0]])));
    });
    orient_sheets(spec.mesh.triangles);
    spec.mesh = surface_alone(spec.mesh);
  }
  return spec.mesh.triangles.empty() ? nullptr : std::make_shared<const MeshSpec>(std::move(spec));
}

// A body has one colour: that which covers the most.
std::optional<Color> color_of(const Link& link) {
  std::map<Color, double> areas;
  for (const Piece& piece : link.visuals.empty() ? link.collisions : link.visuals) {
    if (piece.color && !piece.mesh.triangles.empty()) areas[*piece.color] += shell_inertia(piece.mesh).mass;
  }
  if (areas.empty()) return link.is_scenery ? std::nullopt : std::optional(kPlainLink);
  return std::ranges::max_element(areas, {}, [](const auto& entry) { return entry.second; })->first;
}

std::shared_ptr<const SimplexMesh> looks_of(const Link& link) {
  SimplexMesh looks;
  SimplexMesh collisions;
  for (const Piece& piece : link.visuals) append(looks, piece.mesh);
  for (const Piece& piece : link.collisions) append(collisions, piece.mesh);
  if (looks.triangles.empty() || std::ranges::equal(flat(looks.vertices), flat(collisions.vertices)))
    return nullptr;
  return std::make_shared<const SimplexMesh>(std::move(looks));
}

double squared_radius(const Inertia& inertia) { return trace(inertia.moments) / (2 * inertia.mass); }

// For each link, the lightest of the nearest links above and below it that have a mass to speak of.
std::vector<Inertia> lightest_neighbours(const Model& model, double size) {
  double total = 0;
  for (const Link& link : model.links) total += link.inertia.mass;
  const auto counts = [&](const Inertia& inertia) { return inertia.mass > kGhostShare * total; };
  const auto lighter = [](const Inertia& a, const Inertia& b) { return a.mass < b.mass ? a : b; };
  const Inertia none{
      total > 0 ? total : 1, {}, (total > 0 ? total : 1) * size * size / 100 * Mat3::identity()};
  std::vector<Inertia> nearest(model.links.size(), none);
  for (int l = count_of(model.links) - 1; l >= 0; --l) {
    const Link& link = model.links[l];
    if (link.parent != kWorld)
      nearest[link.parent] = lighter(counts(link.inertia) ? link.inertia : nearest[l], nearest[link.parent]);
  }
  for (int l = 0; l < count_of(model.links); ++l) {
    if (const int parent = model.links[l].parent; parent != kWorld)
      nearest[l] = lighter(
          counts(model.links[parent].inertia) ? model.links[parent].inertia : nearest[parent], nearest[l]);
  }
  return nearest;
}

// The second moments of a real body, tr(I) / 2 - I, are positive. Returns whether they were clearly not.
bool make_real(Inertia& inertia, const Inertia& neighbour, double size) {
  constexpr double kLeastRadius = 1e-3;  // of gyration, in sizes of the robot
  constexpr double kMostRadius = 30;
  constexpr double kFlattest = 1e-6;
  auto [axes, second] = principal(trace(inertia.moments) / 2 * Mat3::identity() - inertia.moments);
  const bool is_impossible = second.x < -1e-3 * second.z;
  second = upper(second, {});
  const double spread = second.x + second.y + second.z;
  const bool is_ghost = inertia.mass < kGhostShare * neighbour.mass;
  inertia.mass =
      std::max({inertia.mass, kGhostShare * neighbour.mass, spread / std::pow(kMostRadius * size, 2)});
  const double least = std::max(std::pow(kLeastRadius * size, 2),
                                is_ghost ? std::min(squared_radius(neighbour), size * size) : 0);
  second += std::max(inertia.mass * least - spread, 0.0) / 3 * Vec3{1, 1, 1};
  second = upper(second, kFlattest * max_abs(second) * Vec3{1, 1, 1});
  inertia.moments = from_principal(axes, {second.y + second.z, second.z + second.x, second.x + second.y});
  return is_impossible;
}

}  // namespace

double size_of(const Model& model) {
  const Arrangement zero = arrange(model, zero_posture(model));
  // Each tree by itself, since a file may scatter them.
  std::vector<int> roots;
  std::vector<Bounds> boxes(model.links.size());
  double size = 0;
  for (const Link& link : model.links) {
    const Pose& pose = zero.links[roots.size()].pose;
    Bounds& box =
        boxes[roots.emplace_back(link.parent == kWorld ? count_of(roots) : int{roots[link.parent]})];
    if (link.is_scenery) continue;
    box = box + bounds_of(std::array{pose.origin, pose * link.inertia.center});
    for (const Piece& piece : link.collisions) box = box + bounds_of(transformed(piece.mesh, pose).vertices);
    size = std::max(size, norm(box.size()));
  }
  return size > 0 ? size : 1;
}

std::vector<LinkBody> make_link_bodies(Model& model, bool shows_visuals) {
  const double size = size_of(model);
  const std::vector<Inertia> neighbours = lightest_neighbours(model, size);
  std::vector<LinkBody> bodies;
  std::vector<std::string> impossible;
  for (const Link& link : model.links) {
    LinkBody body{collision_mesh_of(link), shows_visuals ? looks_of(link) : nullptr, link.inertia,
                  color_of(link)};
    constexpr double kLargest = 1e15;
    const double extent = body.mesh ? max_abs(bounds_of(body.mesh->mesh.vertices).size()) : 0;
    if (!(std::max({extent, norm(link.pose.origin), norm(link.inertia.center), link.inertia.mass}) <
          kLargest) ||
        !is_finite(link.inertia.moments))
      throw InputError(link.where, "a length or a mass of link '", link.name, "' is beyond ", kLargest);
    if (make_real(body.inertia, neighbours[bodies.size()], size)) impossible.push_back(link.name);
    for (const Piece& piece : link.collisions) body.friction = std::max(body.friction, piece.friction);
    bodies.push_back(std::move(body));
  }
  if (!impossible.empty())
    model.mended.push_back(
        "links in which one principal moment of inertia is above the sum of the other two, as in no real "
        "body, have those two raised: " +
        some_of(impossible));
  return bodies;
}

}  // namespace yasps::robot

#include "formats/robot/link_pairs.h"

#include "engine/collision/ccd.h"
#include "engine/geometry/box_pairs.h"
#include "engine/geometry/shells.h"
#include "engine/simulation/context/tuning.h"
#include "formats/robot/shapes.h"

namespace yasps::robot {
namespace {

// A link of any robot, in the world.
struct Member {
  const Robot* robot;
  int link;
  int cluster;  // the first of the links that move as one
  int above;    // the cluster that this one is jointed to, or negative
  int machine;  // what it is part of: the first link of a floating tree, or of all that a file fixes
  SimplexMesh mesh = {};
  Bounds box = {};

  const Link& own() const { return robot->model.links[link]; }
  bool is_fixed() const { return robot->is_fixed[link]; }
  NameAt name() const { return {robot->named(own().name), robot->where}; }
};

bool comes_within(const std::array<Vec3, 3>& a, const std::array<Vec3, 3>& b, double distance) {
  for (int k = 0; k < 3; ++k) {
    const Vec3 next = a[(k + 1) % 3];
    if (passes_through(a[k], next, b[0], b[1], b[2]) ||
        norm(closest_point_triangle(std::array{a[k], b[0], b[1], b[2]}.data()).separation) < distance)
      return true;
    for (int j = 0; j < 3; ++j) {
      if (norm(closest_edge_edge(std::array{a[k], next, b[j], b[(j + 1) % 3]}.data()).separation) < distance)
        return true;
    }
  }
  return false;
}

bool holds_a_piece_of(const Member& outer, const Member& inner) {
  if (!outer.robot->bodies[outer.link].mesh->is_union) return false;
  const std::vector<double> windings =
      winding_numbers(outer.mesh.vertices, outer.mesh.triangles, std::span(inner.mesh.vertices).first(1));
  return windings[0] > 0.5;
}

// Whether they cross, lie one within the other, or are so near that contact would push them apart.
bool overlap(const Member& a, const Member& b, std::optional<double> contact_distance) {
  if (a.own().is_plane || b.own().is_plane) {
    const std::vector<Vec3>& plane = (a.own().is_plane ? a : b).mesh.vertices;
    const Member& other = a.own().is_plane ? b : a;
    return std::ranges::any_of(other.mesh.vertices, [&](Vec3 v) {
      return plane_distance(std::array{v, plane[0], plane[1], plane[2]}.data()) <
             1e-9 * norm(other.box.size());
    });
  }
  const double distance = contact_distance.value_or(tuning::kRigidDistance *
                                                    std::min(max_abs(a.box.size()), max_abs(b.box.size())));
  const Vec3 gaps = upper(a.box.low - b.box.high, b.box.low - a.box.high);
  if (std::max({gaps.x, gaps.y, gaps.z}) > distance) return false;
  const auto corners = [](const SimplexMesh& mesh, int t) {
    return std::array{mesh.vertices[mesh.triangles[t][0]], mesh.vertices[mesh.triangles[t][1]],
                      mesh.vertices[mesh.triangles[t][2]]};
  };
  const auto boxes_of = [&](const SimplexMesh& mesh) {
    const Vec3 pad = distance / 2 * Vec3{1, 1, 1};
    std::vector<Bounds> boxes;
    for (int t = 0; t < count_of(mesh.triangles); ++t) {
      const Bounds box = bounds_of(corners(mesh, t));
      boxes.push_back({box.low - pad, box.high + pad});
    }
    return boxes;
  };
  bool touches = false;
  visit_overlaps(boxes_of(a.mesh), boxes_of(b.mesh), [&](int i, int j) {
    touches = touches || comes_within(corners(a.mesh, i), corners(b.mesh, j), distance) ||
              comes_within(corners(b.mesh, j), corners(a.mesh, i), distance);
    return !touches;
  });
  return touches || holds_a_piece_of(a, b) || holds_a_piece_of(b, a);
}

std::vector<Member> list_members(std::span<const Robot> robots, std::span<const Standing> standings) {
  std::vector<Member> members;
  std::vector<int> firsts;
  for (const Robot& robot : robots) {
    const Arrangement placed = standings[firsts.size()].arrangement(robot);
    const int first = firsts.emplace_back(count_of(members));
    for (const Link& link : robot.model.links) {
      const int index = count_of(members);
      const int l = index - first;
      const bool is_mounted = robot.mount && l == robot.base;
      const int parent = is_mounted ? firsts[robot.mount->robot] + robot.mount->link
                                    : (link.parent == kWorld ? -1 : first + link.parent);
      const bool floats =
          link.joints.empty() ? parent < 0 : robot.model.joints[link.joints[0]].kind == Joint::Kind::free;
      Member member{&robot, l, index, -1, floats && !robot.is_fixed[l] ? index : -1 - first};
      if (parent >= 0) {
        const bool is_welded = link.joints.empty() || (is_mounted && floats);
        member.cluster = is_welded ? members[parent].cluster : index;
        member.above = is_welded ? members[parent].above : (floats ? -1 : members[parent].cluster);
        if (is_welded || !floats) member.machine = members[parent].machine;
      }
      if (robot.bodies[l].mesh) member.mesh = transformed(robot.bodies[l].mesh->mesh, placed.links[l].pose);
      member.box = bounds_of(member.mesh.vertices);
      members.push_back(std::move(member));
    }
  }
  return members;
}

// By the file's own rules.
bool are_kept_apart(const Member& a, const Member& b) {
  if (a.cluster == b.cluster) return true;
  if (!a.robot->model.neighbours_meet && (a.above == b.cluster || b.above == a.cluster) &&
      !a.own().is_plane && !b.own().is_plane)
    return true;
  if (a.robot != b.robot) return false;
  if (a.robot->model.excluded.contains({a.link, b.link})) return true;
  for (const Piece& one : a.own().collisions) {
    for (const Piece& other : b.own().collisions) {
      if (((one.type & other.affinity) | (one.affinity & other.type)) != 0) return false;
    }
  }
  return true;
}

}  // namespace

void add_link_pairs(std::span<const Robot> robots, std::span<const Standing> standings, SceneSpec& spec) {
  std::vector<Member> members = list_members(robots, standings);
  std::erase_if(members, [](const Member& member) { return member.mesh.vertices.empty(); });
  std::vector<PairSpec> pairs;
  std::map<const Robot*, std::vector<std::string>> overlapping;
  for (auto a = members.begin(); a != members.end(); ++a) {
    for (auto b = a + 1; b != members.end(); ++b) {
      if (a->is_fixed() && b->is_fixed()) continue;
      PairSpec pair{a->name(), b->name()};
      const auto& paired = a->robot->model.paired;
      if (a->robot == b->robot && paired.contains({a->link, b->link})) {
        pair.friction = paired.at({a->link, b->link});
      } else if (are_kept_apart(*a, *b)) {
        pair.enabled = false;
      }
      if (!pair.enabled && a->machine == b->machine && overlap(*a, *b, spec.contact.distance)) {
        pair.enabled = false;
        overlapping[b->robot].push_back(
            text(a->robot == b->robot ? a->own().name : a->name().name, " and ", b->own().name));
      }
      if (pair.enabled || pair.friction) pairs.push_back(std::move(pair));
    }
  }
  // Of two rules for a pair the later wins, and that is to be the scene's own.
  spec.contact.pairs.insert(spec.contact.pairs.begin(), pairs.begin(), pairs.end());
  for (const auto& [robot, names] : overlapping) {
    spec.notes.push_back(
        robot->where.prefix() +
        "these pairs of links overlap or touch at the start, and so are left out of contact: " +
        some_of(names, "; "));
  }
}

}  // namespace yasps::robot

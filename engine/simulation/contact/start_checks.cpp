#include "engine/simulation/contact/start_checks.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/geometry/planar.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"
#include "engine/simulation/contact/contact_setup.h"

namespace yasps {
namespace {

// All that is wrong between two instances. Cells are by slot; the first side is the lower instance's.
struct StartFault {
  std::string first_cause;
  int count = 0;
  std::array<std::vector<std::vector<int>>, 2> cells;
};

class StartChecker {
 public:
  StartChecker(const ModelContext& context, const BodyModel& bodies, ContactModel& contact,
               std::span<const std::uint8_t> worlds)
      : context_(context),
        bodies_(bodies),
        instances_(bodies.instances()),
        contact_(contact),
        worlds_(worlds),
        chosen_(context.device()) {
    std::vector<std::uint8_t> flags;
    for (const Instance& instance : instances_) flags.push_back(worlds[instance.world]);
    chosen_.upload(flags);
    x_.resize(bodies.points().count());
    // Each run of worlds is read at once.
    for (int begin = 0, end = 0; begin < count_of(worlds); begin = end) {
      while (end < count_of(worlds) && worlds[end] == worlds[begin]) ++end;
      for (const Segment rows :
           worlds[begin] != 0 ? bodies.point_rows().rows_of({begin, end}) : std::vector<Segment>())
        context.device().copy(x_.data() + rows.begin, bodies.positions() + rows.begin,
                              (rows.end - rows.begin) * sizeof(Vec3));
    }
  }

  void run() {
    find_crossings();
    find_closed_gaps();
    if (faults_.empty()) find_enclosed();
    if (faults_.empty()) return;
    const auto& [pair, fault] = *faults_.begin();
    // The later of two bodies is more often the one misplaced, but never the scenery.
    const int side = instances_[pair.second].is_dynamic() ? 1 : 0;
    const Instance& blamed = instances_[side == 1 ? pair.second : pair.first];
    std::string message = context_.world_prefix(blamed.world) + fault.first_cause +
                          (fault.count > 1 ? text(" (", fault.count, " places in all)") : "") + "; ";
    message += pair.first == pair.second ? "repair its mesh, or set `self_contact: false`"
                                         : remedy(blamed, pair, fault.cells[1 - side]);
    const auto pairs = std::ranges::count_if(
        faults_, [&](const auto& other) { return instances_[other.first.first].world == blamed.world; });
    if (pairs > 1) message += text(". ", pairs - 1, " more pairs of bodies have such faults");
    throw StartError(blamed.spec->where, message, offending(blamed.world));
  }

  std::set<std::pair<int, int>> find_faults() {
    find_crossings();
    find_closed_gaps();
    return faulty_pairs();
  }

  std::set<std::pair<int, int>> find_touching() {
    find_crossings();
    find_enclosed();
    std::set<std::pair<int, int>> pairs = faulty_pairs();
    for (const auto& [place, contact] : read_contacts(contact_.narrow_phase().contacts(), nullptr, kInfinity))
      pairs.insert(std::minmax(contact.bodies[0], contact.bodies[1]));
    return pairs;
  }

 private:
  std::set<std::pair<int, int>> faulty_pairs() const {
    std::set<std::pair<int, int>> pairs;
    for (const auto& entry : faults_) pairs.insert(entry.first);
    return pairs;
  }

  std::string name(int instance) const { return "'" + instances_[instance].spec->name + "'"; }

  std::string describe(const std::vector<int>& cell) const {
    const Instance& instance = instances_[bodies_.instance_of()[cell[0]]];
    if (instance.is_plane()) return "the plane '" + instance.spec->name + "'";
    std::vector<std::string> vertices;
    for (const int slot : cell) {
      vertices.push_back(std::to_string(std::ranges::find(instance.slots, slot) - instance.slots.begin() -
                                        instance.first_collider_point));
    }
    return text(cell.size() == 1 ? "vertex " + vertices[0]
                                 : text(cell.size() == 2 ? "edge (" : "triangle (", joined(vertices), ")"),
                " of '", instance.spec->name, "'");
  }

  void add(std::vector<int> a, std::vector<int> b, const std::function<std::string()>& cause) {
    const int first = bodies_.instance_of()[a[0]];
    const int second = bodies_.instance_of()[b[0]];
    StartFault& fault = faults_[std::minmax(first, second)];
    if (fault.count++ == 0) fault.first_cause = cause();
    fault.cells[first <= second ? 0 : 1].push_back(std::move(a));
    fault.cells[first <= second ? 1 : 0].push_back(std::move(b));
  }

  void find_crossings() {
    BroadPhase& broad = contact_.broad_phase();
    const std::vector<Key> crossings = broad.find_crossings(bodies_.positions());
    if (crossings.empty()) return;
    const std::vector<Cell> edges = broad.edges();
    const std::vector<Cell> cells = broad.cells();
    for (const Key key : crossings) {
      const Cell& edge = edges[key >> 32];
      const Cell& face = cells[key & 0xffffffffU];
      if (worlds_[instances_[edge.body].world] == 0) continue;
      const std::vector<int> a(edge.corners, edge.corners + 2);
      const std::vector<int> b(face.corners, face.corners + face.size());
      add(a, b, [&] {
        return text(name(edge.body),
                    edge.body == face.body ? " crosses itself" : " and " + name(face.body) + " cross",
                    " at the start: ", describe(a), " passes through ", describe(b));
      });
    }
  }

  void find_closed_gaps() {
    const NarrowPhase& narrow = contact_.narrow_phase();
    // No gap that round-off could close is above this share of its reach.
    constexpr double kNearlyClosed = 0.5;
    for (const auto& entry : read_contacts(narrow.contacts(), chosen_.data(), kNearlyClosed)) {
      const Contact& contact = entry.second;
      Stencil stencil{};
      while (entry.first >= narrow.first(stencil) + narrow.count(stencil))
        stencil = Stencil{static_cast<int>(stencil) + 1};
      const int* v = contact.vertices;
      const double round_off =
          10 * kSmallestGap * (max_abs(x_[v[0]]) + max_abs(x_[v[1]]) + max_abs(x_[v[2]]) + max_abs(x_[v[3]]));
      if (contact.gap > round_off) continue;
      const int split = stencil == Stencil::edge_edge ? 2 : 1;
      const std::vector<int> a(v, v + split);
      const std::vector<int> b(v + split, v + arity_of(stencil));
      add(a, b, [&] {
        const double distance = contact.gap + contact.offset;
        if (distance < -round_off) return text(describe(a), " starts ", -distance, " m behind ", describe(b));
        if (distance <= round_off)
          return text(describe(a), " touches ", describe(b),
                      " at the start, with a gap of 0 m, and contact needs a positive one");
        return text(describe(a), " starts with a gap of ", distance, " m to ", describe(b),
                    ", and their thickness needs more than ", contact.offset, " m");
      });
    }
  }

  std::vector<int> collider_slots(const Instance& instance) const {
    const BodyShape& shape = *instance.collider;
    const auto [known, is_new] = outer_vertices_.try_emplace(&shape);
    if (is_new)
      known->second = used_vertices(shape.mesh.triangles.empty() ? mass_elements(shape).first
                                                                 : flat(shape.mesh.triangles));
    std::vector<int> slots = known->second;
    for (int& slot : slots) slot = instance.slots[instance.first_collider_point + slot];
    return slots;
  }

  void find_enclosed() {
    for (int world = 0; world < count_of(worlds_); ++world) {
      if (worlds_[world] != 0) find_enclosed(world);
    }
  }

  // Nothing crosses by now, so one vertex tells where a body is. A sweep along x finds the boxes that nest.
  void find_enclosed(int world) {
    std::vector<std::pair<Bounds, int>> boxes;
    for (const Instance& instance : bodies_.instances_in(world)) {
      const int i = bodies_.index_of(instance);
      if (!instance.collider) continue;
      Bounds box;
      for (const int slot : collider_slots(instances_[i])) box = box + Bounds{x_[slot], x_[slot]};
      boxes.emplace_back(box, i);
    }
    std::ranges::sort(boxes, {}, [](const auto& entry) { return entry.first.low.x; });
    for (auto outer = boxes.begin(); outer != boxes.end(); ++outer) {
      for (auto inner = outer + 1; inner != boxes.end() && inner->first.low.x < outer->first.high.x;
           ++inner) {
        if (outer->first.contains(inner->first) &&
            contact_.pair_table().on_host().collides(outer->second, inner->second)) {
          test_enclosed(outer->second, inner->second);
        }
      }
    }
  }

  void test_enclosed(int outer, int inner) {
    const Instance& solid = instances_[outer];
    if (!solid.collider->is_solid()) return;
    if (context_.dimension() == 2) {
      test_enclosed(outer, inner, solid.collider->outline, "edges");
    } else {
      test_enclosed(outer, inner, solid.collider->mesh.triangles, "triangles");
    }
  }

  template <class Face>
  void test_enclosed(int outer, int inner, std::vector<Face> surface, const char* hollow_elements) {
    const Instance& solid = instances_[outer];
    for (Face& face : surface) {
      for (int& vertex : face) vertex = solid.slots[solid.first_collider_point + vertex];
    }
    const int probe = collider_slots(instances_[inner])[0];
    if (winding_number(x_, surface, x_[probe]) < 0.5) return;
    for (const Face& face : surface) {
      add({probe}, {face.begin(), face.end()}, [&] {
        return text(name(inner), " starts wholly inside the solid ", name(outer),
                    " (to make that a hollow container, give it `elements: ", hollow_elements, "`)");
      });
    }
    faults_[std::minmax(outer, inner)].count = 1;
  }

  // The shortest move, along an axis or a normal, that takes the instance clear of the cells that it meets.
  std::string remedy(const Instance& moved, std::pair<int, int> pair,
                     const std::vector<std::vector<int>>& obstacles) const {
    const bool against_plane = instances_[pair.first].is_plane() || instances_[pair.second].is_plane();
    std::vector<Vec3> directions;
    const auto propose = [&](Vec3 direction) {
      if (norm(direction) > 0 && directions.size() < 64 && (context_.dimension() == 3 || direction.z == 0))
        directions.insert(directions.end(), {normalized(direction), -normalized(direction)});
    };
    for (const Vec3& axis : {-context_.spec().gravity, Vec3{0, 1, 0}, Vec3{0, 0, 1}, Vec3{1, 0, 0}})
      propose(against_plane ? Vec3{} : axis);
    for (const std::vector<int>& cell : obstacles) {
      if (cell.size() == 3) propose(cross(x_[cell[1]] - x_[cell[0]], x_[cell[2]] - x_[cell[0]]));
    }
    if (against_plane) directions.resize(1);
    const double clearance =
        contact_.pair_table().on_host().distance(pair.first, pair.second) +
        (instances_[pair.first].body->thickness + instances_[pair.second].body->thickness) / 2;
    const std::vector<int> slots = collider_slots(moved);
    Vec3 best{kInfinity, 0, 0};
    for (const Vec3& direction : directions) {
      double top = -kInfinity;
      double bottom = kInfinity;
      for (const std::vector<int>& cell : obstacles) {
        for (const int slot : cell) top = std::max(top, dot(direction, x_[slot]));
      }
      for (const int slot : slots) bottom = std::min(bottom, dot(direction, x_[slot]));
      if (top - bottom + clearance < 0.999 * norm(best)) best = (top - bottom + clearance) * direction;
    }
    return text("translate '", moved.spec->name, "' by ", text_of(best),
                " more, or disable the pair in `contact.pairs`");
  }

  SimplexMesh offending(int world) const {
    SimplexMesh mesh;
    for (const auto& [pair, fault] : faults_) {
      if (instances_[pair.first].world != world) continue;
      for (auto cells : fault.cells) {
        sort_unique(cells);
        for (const std::vector<int>& cell : cells) {
          const int first = count_of(mesh.vertices);
          for (const int slot : cell) mesh.vertices.push_back(x_[slot]);
          if (cell.size() == 2) mesh.edges.push_back({first, first + 1});
          if (cell.size() == 3) mesh.triangles.push_back({first, first + 1, first + 2});
        }
      }
    }
    return mesh;
  }

  const ModelContext& context_;
  const BodyModel& bodies_;
  const std::vector<Instance>& instances_;
  ContactModel& contact_;
  std::span<const std::uint8_t> worlds_;
  Buffer<std::uint8_t> chosen_;  // the same for each instance
  std::vector<Vec3> x_;
  std::map<std::pair<int, int>, StartFault> faults_;
  mutable std::map<const BodyShape*, std::vector<int>> outer_vertices_;
};

}  // namespace

void part_jointed_scenery(const ModelContext& context, const BodyModel& bodies, ContactModel& contact) {
  const std::vector<std::uint8_t> all(context.world_count(), 1);
  std::optional<std::set<std::pair<int, int>>> touching;
  std::vector<std::uint8_t> parted;
  for (int world = 0; world < context.world_count(); ++world) {
    for (const JointSpec& joint : context.spec().joints) {
      const auto pair = scenery_pair(joint, bodies, world);
      if (pair && !touching) touching = StartChecker(context, bodies, contact, all).find_touching();
      parted.push_back(pair && touching->contains(*pair) ? 1 : 0);
    }
  }
  if (std::ranges::count(parted, 1) > 0) contact.part_joints(parted);
}

std::set<std::pair<int, int>> find_start_faults(const ModelContext& context, const BodyModel& bodies,
                                                ContactModel& contact, std::span<const std::uint8_t> worlds) {
  return StartChecker(context, bodies, contact, worlds).find_faults();
}

void check_start(const ModelContext& context, const BodyModel& bodies, ContactModel& contact,
                 std::span<const std::uint8_t> worlds) {
  StartChecker(context, bodies, contact, worlds).run();
}

}  // namespace yasps

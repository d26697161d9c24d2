#include "engine/simulation/easing/start_easing.h"

#include <algorithm>
#include <iomanip>

#include "engine/base/disjoint_sets.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"
#include "engine/simulation/constraints/attachment_points.h"
#include "engine/simulation/contact/start_checks.h"
#include "engine/simulation/easing/local_pushes.h"

namespace yasps {
namespace {

// Describes one world, in its own numbering of points and instances.
class StartSurvey {
 public:
  StartSurvey(const ModelContext& context, const BodyModel& bodies, int world)
      : context_(context),
        bodies_(bodies),
        world_(world),
        instances_(bodies.instances_in(world)),
        clusters_(instances_.size() + 1) {}

  StartGeometry describe(PairTable::View table, std::span<const Vec3> by_slot) {
    const int count = bodies_.point_rows().in_world();
    for (const int slot : std::span(bodies_.slots()).subspan(std::size_t{1} * world_ * count, count)) {
      geometry_.x.push_back(by_slot[slot]);
      geometry_.rest.push_back(bodies_.rest_points()[slot]);
    }
    geometry_.is_held.resize(count);
    geometry_.is_planar = context_.dimension() == 2;
    const Vec3 gravity = context_.spec().gravity;
    geometry_.up = norm(gravity) > 0 ? -normalized(gravity) : Vec3{0, 1, 0};
    const int first = bodies_.index_of(instances_[0]);
    geometry_.collides = [=](int a, int b) { return table.collides(first + a, first + b); };
    geometry_.contact_distance = [=](int a, int b) { return table.distance(first + a, first + b); };
    for (const Instance& instance : instances_) geometry_.bodies.push_back(describe(instance));
    add_pins();
    add_links();
    for (int b = 0; b < count_of(instances_); ++b) {
      if (!instances_[b].is_free()) clusters_.unite(b, ground());
    }
    for (int b = 0; b < count_of(instances_); ++b)
      geometry_.bodies[b].cluster = clusters_.find(b) == clusters_.find(ground()) ? -1 : clusters_.find(b);
    return std::move(geometry_);
  }

 private:
  int ground() const { return count_of(instances_); }
  int place_of(const Instance& instance) const { return static_cast<int>(&instance - instances_.data()); }
  int own(const Instance& instance, int point) const {
    return bodies_.point_rows().own(instance.slots[point]);
  }

  StartBody describe(const Instance& instance) const {
    StartBody body;
    for (int point = 0; point < count_of(instance.points); ++point)
      body.points.push_back(own(instance, point));
    body.is_plane = instance.is_plane();
    body.is_free = instance.is_free() && std::ranges::all_of(instance.body->pins, [](const PinSpec& pin) {
                     return pin.stiffness || pin.begin > 0;
                   });
    body.deforms = instance.is_free() && std::ranges::all_of(instance.parts, [&](const Part& part) {
                     return part.is_carried || bodies_.groups()[part.group].direct_target() != nullptr;
                   });
    body.size = instance.size();
    body.offset = instance.body->thickness / 2;
    body.reach = instance.contact_distance;
    if (!instance.collider) return body;

    const BodyShape& shape = *instance.collider;
    body.is_solid = shape.is_solid();
    const auto vertex = [&](int v) { return own(instance, instance.first_collider_point + v); };
    std::vector<Triangle> faces(shape.faces().begin(), shape.faces().end());
    // Scenery is otherwise taken as it is listed.
    if (!instance.is_dynamic() && !body.is_solid) orient_outward(shape.mesh.vertices, faces);
    const int b = place_of(instance);
    for (const auto& [p, q, r] : faces) body.cells.push_back({{vertex(p), vertex(q), vertex(r)}, 3, b});
    for (const auto& [p, q] : shape.lone_edges()) body.cells.push_back({{vertex(p), vertex(q)}, 2, b});
    for (const int p : shape.points) body.cells.push_back({{vertex(p)}, 1, b});
    if (!body.deforms || !body.is_solid) return body;
    for (const auto& [p, q] :
         shape.dimension == 2 ? edges_of(shape.mesh.triangles) : edges_of(shape.mesh.tets))
      body.edges.push_back({vertex(p), vertex(q)});
    return body;
  }

  // What a hard pin holds would go straight back.
  void add_pins() {
    const std::vector<BodySpec>& specs = context_.worlds()[world_].layout->bodies();
    for (int b = 0; b < count_of(specs); ++b) {
      const std::span<const Instance> instances = bodies_.instances_of(b, world_);
      for (const PinSpec& pin : specs[b].pins) {
        if (pin.stiffness || pin.begin > 0) continue;
        const std::vector<std::vector<int>> selected = select_vertices(context_, pin.selection, instances);
        for (const Instance& instance : instances) {
          if (!selected[instance.number].empty()) clusters_.unite(place_of(instance), ground());
          for (const int v : selected[instance.number]) geometry_.is_held[own(instance, v)] = true;
        }
      }
    }
  }

  void add_links() {
    const auto tie = [&](const LinkSpec& link) {
      int last = link.first.name.empty() || link.second.name.empty() ? ground() : -1;
      for (const NameAt* side : {&link.first, &link.second}) {
        for (const Instance& instance : bodies_.find(side->name, world_)) {
          if (last >= 0) clusters_.unite(last, place_of(instance));
          last = place_of(instance);
        }
      }
    };
    const Layout& layout = *context_.worlds()[world_].layout;
    std::ranges::for_each(layout.joints(), tie);
    for (const AttachmentSpec& attachment : layout.attachments()) {
      if (attachment.stiffness || context_.spec().definitions.attachments.at(attachment.type).stiffness)
        continue;
      tie(attachment);
      for (const AttachedVertex& vertex : find_attached_vertices(context_, bodies_, attachment, world_)) {
        geometry_.is_held[bodies_.point_rows().own(vertex.slot)] = true;
        for (const int slot : vertex.nearest.slots) geometry_.is_held[bodies_.point_rows().own(slot)] = true;
      }
    }
  }

  const ModelContext& context_;
  const BodyModel& bodies_;
  int world_;
  std::span<const Instance> instances_;
  DisjointSets clusters_;
  StartGeometry geometry_;
};

bool inverts_a_tet(const BodyModel& bodies, int world, std::span<const Vec3> x) {
  return std::ranges::any_of(bodies.instances_in(world), [&](const Instance& instance) {
    return instance.is_free() && std::ranges::any_of(instance.shape->mesh.tets, [&](Tet tet) {
             for (int& v : tet) v = bodies.point_rows().own(instance.slots[v]);
             return signed_volume(x, tet) <= 0;
           });
  });
}

// The ways are tried from the gentlest on. Returns false if none works.
bool ease_world(StartGeometry& geometry, const BodyPairs& faulty,
                const std::function<bool(std::span<const Vec3>)>& is_sound) {
  using Leaves = ShiftRules::Leaves;
  const std::vector<Vec3> start = geometry.x;
  std::set<BodyPairs> failed;
  const auto works = [&](const ShiftRules& rules) {
    geometry.x = start;
    const std::optional<BodyPairs> left = shift_apart(geometry, faulty, rules);
    if (!left || (!left->empty() && !failed.insert(*left).second)) return false;
    return left->empty() || (push_apart(geometry, *left) && is_sound(geometry.x));
  };
  const std::array<ShiftRules, 5> ways{
      {{Leaves::pokes}, {Leaves::none}, {Leaves::all}, {Leaves::none, 1.0 / 8}, {Leaves::none, 1.0 / 64}}};
  if (std::ranges::any_of(ways, works)) return true;
  // Links that only touch each other, or touch scenery, are parted by the gap. Their joints take that up.
  for (int b = 0; b < count_of(geometry.bodies); ++b) {
    if (geometry.bodies[b].is_free && !geometry.bodies[b].deforms) geometry.bodies[b].cluster = b;
  }
  return works({Leaves::none, 1, 0});
}

}  // namespace

std::optional<EasedStart> ease_start(const ModelContext& context, const BodyModel& bodies,
                                     ContactModel& contact, std::span<const std::uint8_t> worlds) {
  const int in_world = count_of(bodies.instances_in(0));
  std::map<int, BodyPairs> faults;
  for (const auto& [a, b] : find_start_faults(context, bodies, contact, worlds))
    faults[a / in_world].emplace(a % in_world, b % in_world);
  if (faults.empty()) return std::nullopt;

  const std::vector<Vec3> before = bodies.read_positions();
  EasedStart eased{before, before, std::vector<std::uint8_t>(bodies.instances().size())};
  const std::size_t points = bodies.point_rows().in_world();
  std::vector<Vec3> last_start;
  std::vector<Vec3> last_eased;

  for (const auto& [world, faulty] : faults) {
    const std::span<const int> slots = std::span(bodies.slots()).subspan(world * points, points);
    const bool repeats = context.worlds()[world].repeats && faults.contains(world - 1) &&
                         std::ranges::equal(slots, last_start, [&](int slot, Vec3 x) {
                           return max_abs(eased.positions[slot] - x) == 0;
                         });
    if (!repeats) {
      StartGeometry geometry =
          StartSurvey(context, bodies, world).describe(contact.pair_table().on_host(), eased.positions);
      last_start = geometry.x;
      if (!ease_world(geometry, faulty,
                      [&, w = world](std::span<const Vec3> x) { return !inverts_a_tet(bodies, w, x); }))
        break;
      last_eased = std::move(geometry.x);
    }
    for (std::size_t k = 0; k < points; ++k) {
      if (max_abs(last_eased[k] - last_start[k]) == 0) continue;
      eased.positions[slots[k]] = last_eased[k];
      eased.moved[bodies.instance_of()[slots[k]]] = 1;
    }
  }
  return std::ranges::count(eased.moved, 1) > 0 ? std::optional(std::move(eased)) : std::nullopt;
}

std::string EasedStart::note(const BodyModel& bodies) const {
  std::pair<double, int> largest;
  for (std::size_t slot = 0; slot < before.size(); ++slot)
    largest = std::max(largest, {norm(positions[slot] - before[slot]), bodies.instance_of()[slot]});
  const InstanceSpec& furthest = *bodies.instances()[largest.second].spec;
  return text(furthest.where.prefix(),
              "bodies that touched or overlapped at the start were eased apart; the largest move is ",
              std::setprecision(3), largest.first, " m, of '", furthest.name, "'");
}

}  // namespace yasps

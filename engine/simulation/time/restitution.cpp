#include "engine/simulation/time/restitution.h"

#include "engine/device/parallel.h"
#include "engine/simulation/constraints/joint_set.h"

namespace yasps {
namespace {

struct ImpactSources {
  const Contact* contacts;
  PairTable::View table;
  const BulkMotion* starts;
  const BulkMotion* ends;
  const Vec3* previous;
  const Vec3* positions;
  const std::uint8_t* falling;
  Vec3 gravity;
  double step;

  // Of the first side past the second. Scenery has the velocity of its points over the step.
  YASPS_HD Vec3 velocity(const PointForce& pair, Vec3 point, const BulkMotion* motions) const {
    Vec3 sum;
    for (int k = 0; k < 4; ++k) {
      if (!table.bodies[pair.bodies[k < pair.first_points() ? 0 : 1]].movable)
        sum += pair.weights[k] / step * (positions[pair.slots[k]] - previous[pair.slots[k]]);
    }
    for (int side = 0; side < 2; ++side) {
      const int body = pair.bodies[side];
      sum += (side == 0 ? 1 : -1) *
             (motions[body].velocity + cross(motions[body].spin, point - ends[body].center));
    }
    return sum;
  }

  YASPS_HD ReboundRow row(int i) const {
    const Contact& contact = contacts[i];
    const PointForce pair{contact.vertices, contact.weights, contact.bodies, {}, false};
    const int a = contact.bodies[0];
    const int b = contact.bodies[1];
    const PairSettings settings = table.settings(a, b);
    ReboundRow result{{a, b}, pair.place(positions), {contact.normal, {}},
                      false,  settings.restitution,  settings.friction};
    const Vec3 after = velocity(pair, result.point, ends);
    result.speed_after = dot(contact.normal, after);
    result.slip = after - result.speed_after * contact.normal;
    const double before = dot(contact.normal, velocity(pair, result.point, starts));
    // What was falling went on gaining speed until it struck.
    const auto fall = [&](int body) { return table.bodies[body].movable && falling[body] != 0 ? 1 : 0; };
    const double acceleration = (fall(b) - fall(a)) * dot(contact.normal, gravity);
    const double travel = lesser(greater(-dot(contact.normal, (ends[a].center - starts[a].center) -
                                                                  (ends[b].center - starts[b].center)),
                                         0.0),
                                 greater(acceleration * step - before, 0.0) * step);
    result.speed_at_impact =
        before < 0 ? -std::sqrt(greater(before * before + 2 * acceleration * travel, 0.0)) : before;
    return result;
  }
};

void describe_bodies(Device& device, int count, const BulkMotion* motions, PairTable::View table,
                     ReboundBody* body) {
  for_each(device, count, [=] YASPS_HD(int i) {
    const BulkMotion& motion = motions[i];
    if (motion.mass == 0 || table.bodies[i].yields) return;
    const double size = trace(motion.inertia);
    body[i] = {1 / motion.mass,
               (1 / (motion.mass * size)) * inverse((1 / size) * motion.inertia + 1e-9 * Mat3::identity()),
               motion.center,
               {}};
  });
}

void write_contact_rows(Device& device, int count, const ImpactSources& sources, ReboundRow* rows) {
  for_each(
      device, count, [=] YASPS_HD(int i) { rows[i] = sources.row(i); }, kHeavyGrain);
}

void write_joint_rows(Device& device, const JointSet::Axes& axes, ReboundRow* rows) {
  for_each(device, axes.joints * axes.each, [=] YASPS_HD(int i) {
    const int joint = i / axes.each;
    const Vec3* own = axes.vectors + joint * (1 + 2 * axes.each);
    const int k = i % axes.each;
    rows[i] = {
        {axes.parts[joint].first, axes.parts[joint].second}, own[0], {own[1 + 2 * k], own[2 + 2 * k]}, true};
  });
}

// A joint to the world has its own body on both sides. It gets one that never moves instead.
void list_rows(Buffer<ReboundRow>& rows, PairTable::View table, const int* root_of, int world,
               KeyGroups& groups) {
  ReboundRow* row = rows.data();
  const KeyGroups::Entries entries = groups.entries(rows.count());
  for_each(rows.device(), rows.count(), [=] YASPS_HD(int i) {
    const int a = row[i].bodies[0];
    const int b = row[i].bodies[1];
    const bool counts = table.is_hard(a, b) && (a != b || row[i].is_joint);
    entries.keys[i] = counts ? static_cast<Key>(root_of[table.bodies[a].movable ? a : b]) : KeyGroups::kSkip;
    entries.members[i] = i;
    if (a == b) row[i].bodies[1] = world;
  });
}

bool solve_islands(const KeyGroups& groups, Buffer<ReboundBody>& bodies, ReboundRow* rows, double slowest) {
  ReboundBody* body = bodies.data();
  const int* offsets = groups.offsets();
  const int* members = groups.members();
  return 1 ==
         reduce(
             bodies.device(), groups.count(), 0, Greatest{},
             [=] YASPS_HD(int g) {
               return Rebound(body, rows, members + offsets[g], offsets[g + 1] - offsets[g], slowest).solve()
                          ? 1
                          : 0;
             },
             1);
}

void store_results(const ReboundRow* rows, const ReboundBody* bodies, SchemeView schemes,
                   Buffer<Vec3>& forces, Buffer<std::uint8_t>& struck) {
  Vec3* force = forces.data();
  std::uint8_t* flags = struck.data();
  for_each(forces.device(), forces.count(), [=] YASPS_HD(int i) {
    const ReboundRow& row = rows[i];
    const int free = row.bodies[bodies[row.bodies[0]].inverse_mass > 0 ? 0 : 1];
    const Vec3 impulse = row.impulse * row.axis.force + row.friction_impulse;
    force[i] = squared_norm(impulse) > 0 ? impulse / schemes.weights_of(free).step : Vec3{};
  });
  for_each(struck.device(), struck.count(), [=] YASPS_HD(int i) {
    flags[i] = squared_norm(bodies[i].change.velocity) + squared_norm(bodies[i].change.spin) > 0 ? 1 : 0;
  });
}

void change_velocities(Device& device, int count, const int* instance_of, const ReboundBody* bodies,
                       const Vec3* positions, Vec3* velocities) {
  for_each(device, count, [=] YASPS_HD(int i) {
    const ReboundBody& body = bodies[instance_of[i]];
    velocities[i] += body.change.velocity + cross(body.change.spin, positions[i] - body.center);
  });
}

}  // namespace

Restitution::Restitution(const StepProblem& problem, IslandSet& islands)
    : problem_(problem),
      islands_(&islands),
      bodies_(islands.device()),
      rows_(islands.device()),
      by_island_(islands.device()),
      forces_(islands.device()),
      struck_(islands.device(), problem.bodies->instances().size()) {}

bool Restitution::find(const std::uint8_t* falling) {
  Device& device = islands_->device();
  const Buffer<Contact>& contacts = problem_.contact->narrow_phase().contacts();
  if (contacts.size() == 0) return false;
  History& history = problem_.bodies->history();
  const SceneSpec& spec = problem_.context->spec();
  const PairTable::View table = problem_.contact->pair_table().on_device();
  if (!history.is_multistep()) history.measure_start_motions();
  const ImpactSources sources{contacts.data(),
                              table,
                              history.start_motions(),
                              history.measure_motions(),
                              history.past().starts[0],
                              problem_.bodies->positions(),
                              falling,
                              spec.gravity,
                              problem_.context->clock().step};
  // The last stands for the world.
  bodies_.zero(struck_.size() + 1);
  describe_bodies(device, struck_.count(), sources.ends, table, bodies_.data());
  write_contact_rows(device, contacts.count(), sources, rows_.resize(contacts.size()));
  for (const JointSet* joints : problem_.constraints->joints()) {
    const JointSet::Axes axes = joints->axes();
    const std::size_t first = rows_.size();
    write_joint_rows(device, axes, rows_.extend(first + std::size_t{1} * axes.joints * axes.each) + first);
  }
  list_rows(rows_, table, islands_->view().root_of, struck_.count(), by_island_);
  by_island_.group(bits_for(islands_->view().parts));
  // A bounce that would be over within a step is left out, and so is what only rests.
  if (!solve_islands(by_island_, bodies_, rows_.data(), norm(spec.gravity) * spec.time.dt)) return false;
  forces_.resize(contacts.size());
  store_results(rows_.data(), bodies_.data(), history.view(), forces_, struck_);
  return true;
}

void Restitution::apply() {
  const BodyModel& bodies = *problem_.bodies;
  const Vec3* positions = bodies.history().past().starts[0];
  change_velocities(islands_->device(), bodies.points().count(), bodies.history().instance_of(),
                    bodies_.data(), positions, reinterpret_cast<Vec3*>(bodies.velocity().overwrite()));
}

}  // namespace yasps

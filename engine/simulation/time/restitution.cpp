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
  const Vec3* gravity;
  ClockView clocks;

  YASPS_HD double step_of(const int* bodies) const { return clocks.clocks[table.free_of(bodies)].step; }

  // Of the first side past the second. Scenery has the velocity of its points over the step.
  YASPS_HD Vec3 velocity(const PointForce& pair, Vec3 point, const BulkMotion* motions) const {
    Vec3 sum;
    for (int k = 0; k < 4; ++k) {
      if (!table.bodies[pair.bodies[k < pair.first_points() ? 0 : 1]].movable)
        sum += pair.weights[k] / step_of(pair.bodies) * (positions[pair.slots[k]] - previous[pair.slots[k]]);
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
    const double acceleration = (fall(b) - fall(a)) * dot(contact.normal, gravity[a]);
    const double step = step_of(contact.bodies);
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

YASPS_HD bool counts(const ReboundRow& row, const ImpactSources& sources) {
  return sources.table.is_hard(row.bodies[0], row.bodies[1]) &&
         (row.bodies[0] != row.bodies[1] || row.is_joint) &&
         sources.clocks.kept[sources.table.free_of(row.bodies)] != 0;
}

void join_rows(const Buffer<ReboundRow>& rows, const ImpactSources& sources, IslandJoiner joiner) {
  const ReboundRow* row = rows.data();
  for_each(rows.device(), rows.count(), [=] YASPS_HD(int i) {
    if (counts(row[i], sources)) joiner.join(row[i].bodies[0], row[i].bodies[1]);
  });
}

// A joint to the world has its own body on both sides. It gets one that never moves instead.
void list_rows(Buffer<ReboundRow>& rows, const ImpactSources& sources, IslandJoiner joiner, int world,
               KeyGroups& groups) {
  ReboundRow* row = rows.data();
  const KeyGroups::Entries entries = groups.entries(rows.count());
  for_each(rows.device(), rows.count(), [=] YASPS_HD(int i) {
    entries.keys[i] = counts(row[i], sources)
                          ? static_cast<Key>(joiner.find(sources.table.free_of(row[i].bodies)))
                          : KeyGroups::kSkip;
    entries.members[i] = i;
    if (row[i].bodies[0] == row[i].bodies[1]) row[i].bodies[1] = world;
  });
}

// A bounce that would be over within the scene's step is left out, and so is what only rests.
bool solve_islands(const KeyGroups& groups, Buffer<ReboundBody>& bodies, ReboundRow* rows,
                   const Vec3* gravity, double step, bool is_smooth) {
  ReboundBody* body = bodies.data();
  const Key* roots = groups.keys();
  const int* offsets = groups.offsets();
  const int* members = groups.members();
  const auto rebounds = [=] YASPS_HD(int g) {
    return Rebound<PlainNumbers>(body, rows, members + offsets[g], offsets[g + 1] - offsets[g],
                                 norm(gravity[roots[g]]) * step, is_smooth)
                   .solve()
               ? 1
               : 0;
  };
  return reduce(bodies.device(), groups.count(), 0, Greatest{}, rebounds, 1) == 1;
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

void store_joint_results(Device& device, const JointSet::Axes& axes, const ReboundRow* rows,
                         SchemeView schemes, Wrench* wrenches) {
  for_each(device, axes.joints, [=] YASPS_HD(int joint) {
    Wrench impulse;
    for (int k = joint * axes.each; k < (joint + 1) * axes.each; ++k)
      impulse = impulse + rows[k].impulse * Wrench{rows[k].axis.force, rows[k].axis.torque};
    wrenches[joint] = 1 / schemes.weights_of(axes.parts[joint].first).step * impulse;
  });
}

void change_velocities(Device& device, int count, const int* instance_of, const ReboundBody* bodies,
                       const Vec3* positions, Vec3* velocities) {
  for_each(device, count, [=] YASPS_HD(int i) {
    const ReboundBody& body = bodies[instance_of[i]];
    if (squared_norm(body.change.velocity) + squared_norm(body.change.spin) > 0)
      velocities[i] += body.change.velocity + cross(body.change.spin, positions[i] - body.center);
  });
}

}  // namespace

Restitution::Restitution(const StepProblem& problem, std::span<const Role> roles)
    : problem_(problem),
      islands_(problem.context->device(), roles),
      bodies_(islands_.device()),
      rows_(islands_.device()),
      by_island_(islands_.device()),
      forces_(islands_.device()),
      struck_(islands_.device(), problem.bodies->instances().size()) {}

bool Restitution::find(const std::uint8_t* falling) {
  Device& device = islands_.device();
  const Buffer<Contact>& contacts = problem_.contact->narrow_phase().contacts();
  if (std::exchange(has_rebounded_, false)) {
    for (JointSet* joints : problem_.constraints->joints())
      device.fill(joints->overwrite_rebounds(), 0, joints->joints().size() * sizeof(Wrench));
  }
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
                              problem_.context->gravity(),
                              problem_.context->clocks().view()};
  // The last stands for the world.
  bodies_.zero(struck_.size() + 1);
  describe_bodies(device, struck_.count(), sources.ends, table, bodies_.data());
  write_contact_rows(device, contacts.count(), sources, rows_.resize(contacts.size()));
  for (const JointSet* joints : problem_.constraints->joints()) {
    const JointSet::Axes axes = joints->axes();
    const std::size_t first = rows_.size();
    write_joint_rows(device, axes, rows_.extend(first + std::size_t{1} * axes.joints * axes.each) + first);
  }
  islands_.split();
  join_rows(rows_, sources, islands_.joiner());
  list_rows(rows_, sources, islands_.joiner(), struck_.count(), by_island_);
  by_island_.group(bits_for(struck_.count()));
  if (!solve_islands(by_island_, bodies_, rows_.data(), sources.gravity, spec.time.dt,
                     problem_.context->is_differentiable()))
    return false;
  forces_.resize(contacts.size());
  store_results(rows_.data(), bodies_.data(), history.view(), forces_, struck_);
  const ReboundRow* rows = rows_.data() + contacts.size();
  for (JointSet* joints : problem_.constraints->joints()) {
    const JointSet::Axes axes = joints->axes();
    store_joint_results(device, axes, rows, history.view(), joints->overwrite_rebounds());
    rows += std::size_t{1} * axes.joints * axes.each;
  }
  return has_rebounded_ = true;
}

Restitution::Impacts Restitution::read() const {
  Device& device = rows_.device();
  const std::vector<Key> roots = download(device, by_island_.keys(), by_island_.count());
  const std::vector<int> offsets = download(device, by_island_.offsets(), roots.size() + 1);
  const std::vector<int> members = download(device, by_island_.members(), offsets.back());
  const std::vector<Vec3> gravity = download(device, problem_.context->gravity(), struck_.size());
  Impacts impacts{bodies_.download(), rows_.download(), {}};
  for (std::size_t g = 0; g < roots.size(); ++g) {
    impacts.islands.push_back({{members.begin() + offsets[g], members.begin() + offsets[g + 1]},
                               norm(gravity[roots[g]]) * problem_.context->spec().time.dt});
  }
  return impacts;
}

void Restitution::apply() {
  const BodyModel& bodies = *problem_.bodies;
  const Vec3* positions = bodies.history().past().starts[0];
  change_velocities(islands_.device(), bodies.points().count(), bodies.history().instance_of(),
                    bodies_.data(), positions, reinterpret_cast<Vec3*>(bodies.velocity().overwrite()));
}

}  // namespace yasps

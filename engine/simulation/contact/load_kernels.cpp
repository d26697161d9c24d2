#include "engine/simulation/contact/load_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// A member is twice the force's index, plus one for the body that takes its reaction.
YASPS_HD BodyLoad load_of(const ContactForces& forces, int member) {
  const PointForce one = forces[member / 2];
  if (one.bodies[0] == one.bodies[1]) return {};
  return {member % 2 == 0 ? one.force : -one.force, norm(one.force)};
}

YASPS_HD Approach approach_of(const ContactForces& forces, const PointForce& one, int member) {
  const int side = member % 2;
  Vec3 velocities[2];
  for (int k = 0; k < 4; ++k) {
    const Vec3 share = one.weights[k] * forces.start_velocities[one.slots[k]];
    if (k < one.first_points()) {
      velocities[0] += share;
    } else {
      velocities[1] -= share;
    }
  }
  const Vec3 push = side == 0 ? one.force : -one.force;
  const Vec3 other = velocities[1 - side];
  const Vec3 closing = other - forces.start_motions[one.bodies[side]].velocity;
  return {dot(push, other - velocities[side]), dot(push, closing),
          forces.normal_forces[member / 2] * norm(closing)};
}

YASPS_HD BodyTouch touch_of(const ContactForces& forces, int member) {
  const int i = member / 2;
  const PointForce one = forces[i];
  const int a = one.bodies[0];
  const int b = one.bodies[1];
  BodyTouch touch;
  if (one.is_friction) {
    const double bound = forces.friction.terms[i - forces.normals].bound;
    touch.lagged = {bound, bound * one.place(forces.positions)};
    return touch;
  }
  const double bound = forces.table.settings(a, b).friction * greater(forces.normal_forces[i], 0.0);
  touch.present = {bound, bound * one.place(forces.positions)};
  if (a == b) return touch;
  touch.force = forces.normal_forces[i];
  if (forces.start_velocities != nullptr) touch.approach = approach_of(forces, one, member);
  touch.hard_force = forces.table.is_hard(a, b) ? touch.force : 0;
  touch.gap_work = touch.force * forces.contacts[i].gap;
  touch.is_driven = forces.table.bodies[a].is_scripted || forces.table.bodies[b].is_scripted;
  return touch;
}

template <class T, T (*Of)(const ContactForces&, int)>
struct SumByBody {
  ContactForces forces;
  const Key* bodies;
  const int* members;
  T* sums;

  YASPS_HD T operator()(int /*s*/, int begin, int end, int stride) const {
    T sum;
    for (int k = begin; k < end; k += stride) sum = sum + Of(forces, members[k]);
    return sum;
  }
  YASPS_HD void operator()(int s, const T& sum) const { sums[bodies[s]] = sum; }
};

template <class T, T (*Of)(const ContactForces&, int)>
void sum_by_body(const ContactForces& forces, const KeyGroups& groups, Buffer<T>& sums) {
  const SumByBody<T, Of> loop{forces, groups.keys(), groups.members(), sums.data()};
  sum_segments<T>(sums.device(), groups.count(), Offsets{groups.offsets()}, loop, loop);
}

}  // namespace

void sum_loads(const ContactForces& forces, KeyGroups& groups, Buffer<BodyLoad>& loads,
               Buffer<BodyTouch>& touches) {
  const bool with_own = touches.size() > 0;
  const KeyGroups::Entries entries = groups.entries(2 * forces.count());
  BodyLoad* load = loads.data();
  BodyTouch* touch = touches.data();
  const int body_count = loads.count();
  for_each(loads.device(), greater(2 * forces.count(), body_count), [=] YASPS_HD(int m) {
    if (m < body_count && forces.table.is_awake(m)) {
      load[m] = {};
      if (with_own) touch[m] = {};
    }
    if (m >= 2 * forces.count()) return;
    const int* bodies = forces[m / 2].bodies;
    const bool counts =
        forces.table.is_awake(bodies[m % 2]) && (bodies[0] != bodies[1] || (with_own && m % 2 == 0));
    entries.keys[m] = counts ? static_cast<Key>(bodies[m % 2]) : KeyGroups::kSkip;
    entries.members[m] = m;
  });
  groups.group(bits_for(loads.count()));
  sum_by_body<BodyLoad, load_of>(forces, groups, loads);
  if (with_own) sum_by_body<BodyTouch, touch_of>(forces, groups, touches);
}

void write_pair_terms(Device& device, const ContactForces& forces, const BulkMotion* motions,
                      ImpulseLedger& ledger) {
  ImpulseLedger::Term* terms = ledger.terms(2 * forces.count());
  for_each(device, 2 * forces.count(), [=] YASPS_HD(int m) {
    const PointForce one = forces[m / 2];
    const int body = one.bodies[m % 2];
    const int other = one.bodies[1 - m % 2];
    Wrench wrench{m % 2 == 0 ? one.force : -one.force, {}};
    for (int k = 0; motions != nullptr && k < 4; ++k) {
      if ((k < one.first_points()) == (m % 2 == 0))
        wrench.torque +=
            cross(forces.positions[one.slots[k]] - motions[body].center, one.weights[k] * one.force);
    }
    const int in_world = forces.table.bodies_in_world;
    const Key key = (static_cast<Key>(body) * in_world + other % in_world) * 2 + (one.is_friction ? 1 : 0);
    terms[m] = {body == other || forces.is_void(m / 2) ? KeyGroups::kSkip : key,
                forces.table.bodies[body].movable ? body : other, wrench};
  });
}

void join_recent_pairs(const ImpulseLedger& pairs, int in_world, IslandJoiner joiner) {
  constexpr double kNegligible = 1e-4;
  const ImpulseLedger::Entry* entries = pairs.entries().data();
  for_each(pairs.entries().device(), pairs.entries().count(), [=] YASPS_HD(int i) {
    const ImpulseLedger::Entry& entry = entries[i];
    const auto body = static_cast<int>(entry.key / 2 / in_world);
    if (max_abs(entry.last.force) + max_abs(entry.older.force) > kNegligible * entry.peak)
      joiner.join(body, body - body % in_world + static_cast<int>(entry.key / 2 % in_world));
  });
}

void write_vertex_terms(Device& device, const ContactForces& forces, const int* instance_of,
                        const int* place_of, ImpulseLedger& ledger) {
  ImpulseLedger::Term* terms = ledger.terms(4 * forces.count());
  for_each(device, 4 * forces.count(), [=] YASPS_HD(int m) {
    const PointForce one = forces[m / 4];
    const int slot = one.slots[m % 4];
    const double weight = one.weights[m % 4];
    const int body = instance_of[slot];
    terms[m] = {weight == 0 || forces.is_void(m / 4) ? KeyGroups::kSkip
                                                     : Key{2} * place_of[slot] + (one.is_friction ? 1 : 0),
                forces.table.bodies[body].movable ? body : one.bodies[0] + one.bodies[1] - body,
                {weight * one.force, {}}};
  });
}

}  // namespace yasps

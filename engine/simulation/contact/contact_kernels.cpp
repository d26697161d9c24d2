#include "engine/simulation/contact/contact_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

YASPS_HD BarrierTerms barrier_terms(const Contact& contact, const PairTable::View& table,
                                    const BodyStiffness* stiffness) {
  const int a = contact.bodies[0];
  const int b = contact.bodies[1];
  double pascals = table.settings(a, b).stiffness;
  if (pascals == 0)
    pascals =
        a == b ? stiffness[a].inner.pascals : greater(stiffness[a].outer.pascals, stiffness[b].outer.pascals);
  return {pascals * contact.area, contact.offset, contact.threshold, static_cast<double>(contact.ends),
          contact.gap + contact.offset};
}

YASPS_HD double linear_gap(const ObstacleTerms& row, const int* corners, const Vec3* x) {
  double gap = -row.barrier.offset;
  for (int k = 0; k < 4; ++k) gap += row.weights[k] * dot(row.normal, x[corners[k]]);
  return gap;
}

struct WriteBarrier : BarrierRows {
  PairTable::View table;
  const BodyStiffness* stiffness;

  YASPS_HD void operator()(int i) const {
    for (int k = 0; k < arity; ++k) corners[i * arity + k] = contacts[i].vertices[k];
    terms[i] = barrier_terms(contacts[i], table, stiffness);
  }
};

}  // namespace

void write_barrier_rows(Device& device, const std::vector<BarrierRows>& parts, PairTable::View table,
                        const BodyStiffness* stiffness) {
  std::vector<WriteBarrier> loops;
  loops.reserve(parts.size());
  for (const BarrierRows& part : parts) loops.push_back({part, table, stiffness});
  run_loops(device, loops);
}

void write_obstacle_rows(const Buffer<Contact>& obstacles, ObstacleScales scales, const Vec3* trial,
                         ObstacleRows earlier, ObstacleRows rows) {
  // Of the lighter body's mass over dt², which bounds the stiffness that a pair must overcome in an impact.
  constexpr double kFirstPenalty = 0.1;
  constexpr double kPenaltyGrowth = 4;
  const Contact* all = obstacles.data();
  for_each(obstacles.device(), rows.count, [=] YASPS_HD(int i) {
    const Contact& contact = all[i];
    ObstacleTerms row{barrier_terms(contact, scales.table, scales.stiffness), {}, contact.normal};
    for (int k = 0; k < 4; ++k) {
      rows.corners[4 * i + k] = contact.vertices[k];
      row.weights[k] = contact.weights[k];
    }
    if (const int at = find_sorted(earlier.pairs, earlier.count, rows.pairs[i]); at < 0) {
      // A pair that already rests at a small gap is not pushed apart.
      row.least_gap = lesser(0.3 * scales.distance, 0.7 * contact.gap);
      row.penalty = kFirstPenalty *
                    lesser(scales.masses[contact.bodies[0]], scales.masses[contact.bodies[1]]) /
                    (scales.step * scales.step);
    } else {
      const ObstacleTerms& old = earlier.terms[at];
      const double gap = linear_gap(old, earlier.corners + 4 * at, trial);
      row.least_gap = old.least_gap;
      row.multiplier = greater(0.0, old.multiplier - old.penalty * (gap - old.least_gap));
      row.penalty = old.penalty * (gap < 0.3 * old.least_gap ? kPenaltyGrowth : 1);
      row.memory = old.present_gap < old.least_gap + old.multiplier / old.penalty ? 0.5 : old.memory / 2;
    }
    row.present_gap = linear_gap(row, contact.vertices, trial);
    if (row.present_gap < row.least_gap + row.multiplier / row.penalty) row.memory = 0;
    rows.terms[i] = row;
  });
}

int rank_rubbing(const FrictionSources& sources, Buffer<int>& ranks) {
  const int earlier = sources.earlier.count;
  int* rank = ranks.resize(earlier + sources.count + 1);
  for_each(ranks.device(), earlier + sources.count, [=] YASPS_HD(int i) {
    if (i < earlier) {
      rank[i] = sources.is_chosen(sources.earlier.bodies[i].first, sources.earlier.bodies[i].second) ? 0 : 1;
      return;
    }
    const int a = sources.contacts[i - earlier].bodies[0];
    const int b = sources.contacts[i - earlier].bodies[1];
    const double bound = sources.table.settings(a, b).friction * sources.normal_forces[i - earlier];
    rank[i] = sources.is_chosen(a, b) && bound > 0 ? 1 : 0;
  });
  return counts_to_offsets(ranks);
}

void write_friction_rows(Device& device, const FrictionSources& sources, const int* ranks, FrictionRows rows,
                         std::uint8_t* rubs) {
  const FrictionRows earlier = sources.earlier;
  for_each(device, earlier.count + sources.count, [=] YASPS_HD(int i) {
    const int row = ranks[i];
    if (ranks[i + 1] == row) return;
    if (i < earlier.count) {
      for (int k = 0; k < 4; ++k) rows.corners[4 * row + k] = earlier.corners[4 * i + k];
      rows.terms[row] = earlier.terms[i];
      rows.bodies[row] = earlier.bodies[i];
    } else {
      const Contact& contact = sources.contacts[i - earlier.count];
      FrictionTerms terms{};
      for (int k = 0; k < 4; ++k) {
        rows.corners[4 * row + k] = contact.vertices[k];
        terms.weights[k] = contact.weights[k];
      }
      terms.tangents[0] = perpendicular(contact.normal);
      terms.tangents[1] = cross(contact.normal, terms.tangents[0]);
      terms.bound = sources.table.settings(contact.bodies[0], contact.bodies[1]).friction *
                    sources.normal_forces[i - earlier.count];
      rows.terms[row] = terms;
      rows.bodies[row] = {contact.bodies[0], contact.bodies[1]};
    }
    set_flag(rubs + rows.bodies[row].first);
    set_flag(rubs + rows.bodies[row].second);
  });
}

void brake_reversals(const Buffer<BodyPair>& rubbing, PairTable::View table, const int* corners,
                     NewtonPath path, double creep, FrictionTerms* terms) {
  const BodyPair* bodies = rubbing.data();
  for_each(rubbing.device(), rubbing.count(), [=] YASPS_HD(int i) {
    if (!table.is_awake(bodies[i].first) && !table.is_awake(bodies[i].second)) return;
    FrictionTerms& row = terms[i];
    const auto slip_at = [&](const Vec3* x) {
      Vec3 move;
      for (int k = 0; k < 4; ++k)
        move += row.weights[k] * (x[corners[4 * i + k]] - path.previous[corners[4 * i + k]]);
      return Vec3{dot(row.tangents[0], move), dot(row.tangents[1], move), 0};
    };
    const Vec3 before = slip_at(path.start);
    const double toward_rest =
        squared_norm(before) > 0 ? dot(before, before - slip_at(path.end)) / squared_norm(before) : 0;
    row.braking = toward_rest > 1 ? 1 : row.braking * greater(toward_rest, 0.0);
    const Vec3 slip = slip_at(path.taken);
    const double size = norm(slip);
    const Vec3 brake =
        size > 0 ? std::sqrt(row.braking * row.bound / size) / greater(size, creep) * slip : Vec3{};
    row.brake[0] = brake.x;
    row.brake[1] = brake.y;
    row.braked_slip = dot(brake, slip);
  });
}

void sum_loads(const Buffer<Contact>& contacts, const double* normal_forces, const Buffer<BodyPair>& rubbing,
               const Vec3* friction_forces, KeyGroups& groups, Buffer<BodyLoad>& loads) {
  Device& device = loads.device();
  const Contact* contact = contacts.data();
  const BodyPair* pairs = rubbing.data();
  const int normals = contacts.count();
  // A member is twice the force's index, plus one for the body that takes its reaction.
  const KeyGroups::Entries entries = groups.entries(2 * (normals + rubbing.count()));
  for_each(device, 2 * (normals + rubbing.count()), [=] YASPS_HD(int m) {
    const int i = m / 2;
    const BodyPair pair =
        i < normals ? BodyPair{contact[i].bodies[0], contact[i].bodies[1]} : pairs[i - normals];
    entries.keys[m] = pair.first == pair.second ? KeyGroups::kSkip
                                                : static_cast<Key>(m % 2 == 0 ? pair.first : pair.second);
    entries.members[m] = m;
  });
  groups.group(bits_for(loads.count()));
  const Key* bodies = groups.keys();
  const int* offsets = groups.offsets();
  const int* members = groups.members();
  BodyLoad* load = loads.zero(loads.size());
  sum_segments<BodyLoad>(
      device, groups.count(), Offsets{offsets},
      [=] YASPS_HD(int /*s*/, int begin, int end, int stride) {
        BodyLoad sum;
        for (int k = begin; k < end; k += stride) {
          const int i = members[k] / 2;
          const Vec3 force =
              i < normals ? normal_forces[i] * contact[i].normal : friction_forces[i - normals];
          sum = sum + BodyLoad{members[k] % 2 == 0 ? force : -force, norm(force)};
        }
        return sum;
      },
      [=] YASPS_HD(int s, const BodyLoad& sum) { load[bodies[s]] = sum; });
}

double least_distance(const Buffer<Contact>& contacts) {
  const Contact* contact = contacts.data();
  return reduce(contacts.device(), contacts.count(), kInfinity, Least{},
                [=] YASPS_HD(int i) { return contact[i].gap + contact[i].offset; });
}

}  // namespace yasps

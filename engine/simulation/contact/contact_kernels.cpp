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
  return {pascals * contact.area,
          contact.offset,
          contact.reach,
          contact.threshold,
          static_cast<double>(contact.ends),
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
      row.least_gap = lesser(0.3 * contact.reach, 0.7 * contact.gap);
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

double least_distance(const Buffer<Contact>& contacts) {
  const Contact* contact = contacts.data();
  return reduce(contacts.device(), contacts.count(), kInfinity, Least{},
                [=] YASPS_HD(int i) { return contact[i].gap + contact[i].offset; });
}

}  // namespace yasps

#include "engine/simulation/contact/contact_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

YASPS_HD BarrierTerms barrier_terms(const Contact& contact, const PairTable::View& table,
                                    const StiffnessView& stiffness) {
  const int a = contact.bodies[0];
  const int b = contact.bodies[1];
  double pascals = table.settings(a, b).stiffness;
  if (pascals == 0) pascals = greater(stiffness.against(table, a, b), stiffness.against(table, b, a));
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

struct RankedGap {
  double gap = kInfinity;
  int place = -1;
  YASPS_HD bool operator<(const RankedGap& other) const {
    return gap < other.gap || (gap == other.gap && place < other.place);
  }
};

struct WriteBarrier : BarrierRows {
  PairTable::View table;
  StiffnessView stiffness;

  YASPS_HD void operator()(int i) const {
    for (int k = 0; k < arity; ++k) corners[i * arity + k] = contacts[i].vertices[k];
    terms[i] = barrier_terms(contacts[i], table, stiffness);
  }
};

}  // namespace

void write_barrier_rows(Device& device, const std::vector<BarrierRows>& parts, PairTable::View table,
                        StiffnessView stiffness) {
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
      const double step = scales.clocks[contact.bodies[0]].step;
      row.penalty = kFirstPenalty *
                    lesser(scales.masses[contact.bodies[0]], scales.masses[contact.bodies[1]]) /
                    (step * step);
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

void write_body_settings(Device& device, int count, const Vec3* settings, ContactBody* bodies) {
  for_each(device, count, [=] YASPS_HD(int i) {
    bodies[i].friction = settings[i].x;
    bodies[i].stiffness = settings[i].y;
    bodies[i].restitution = settings[i].z;
  });
}

void write_rule_settings(Device& device, int worlds, Segment rules, const Vec3* settings,
                         double* rule_values) {
  const int each = rules.end - rules.begin;
  for_each(device, worlds * each, [=] YASPS_HD(int i) {
    double* values =
        rule_values + std::size_t{PairTable::kFields} * (i / each * rules.end + rules.begin + i % each);
    values[PairTable::kFriction] = settings[i].x;
    values[PairTable::kStiffness] = settings[i].y;
    values[PairTable::kRestitution] = settings[i].z;
  });
}

std::vector<ContactTally> tally_contacts(const Buffer<Contact>& contacts, PairTable::View table,
                                         Segment worlds) {
  const Contact* contact = contacts.data();
  const auto tally_of = [=] YASPS_HD(int i) {
    return ContactTally{1, greater(contact[i].gap + contact[i].offset, 0.0)};
  };
  if (worlds.end - worlds.begin == 1) {
    return {reduce(contacts.device(), contacts.count(), ContactTally{}, Plus{}, [=] YASPS_HD(int i) {
      return table.world_of(contact[i].bodies[0]) == worlds.begin ? tally_of(i) : ContactTally{};
    })};
  }
  Buffer<ContactTally> tallies(contacts.device(), std::vector<ContactTally>(worlds.end - worlds.begin));
  ContactTally* tally = tallies.data();
  for_each(contacts.device(), contacts.count(), [=] YASPS_HD(int i) {
    const int world = table.world_of(contact[i].bodies[0]);
    if (world < worlds.begin || world >= worlds.end) return;
    atomic_increment(&tally[world - worlds.begin].count);
    atomic_lower(&tally[world - worlds.begin].least_distance, tally_of(i).least_distance);
  });
  return tallies.download();
}

int tightest_contact(const Buffer<Contact>& contacts, PairTable::View table, int world) {
  const Contact* contact = contacts.data();
  return reduce(contacts.device(), contacts.count(), RankedGap{}, Least{},
                [=] YASPS_HD(int i) {
                  return table.world_of(contact[i].bodies[0]) == world ? RankedGap{contact[i].gap, i}
                                                                       : RankedGap{};
                })
      .place;
}

std::vector<std::pair<int, Contact>> read_contacts(const Buffer<Contact>& contacts,
                                                   const std::uint8_t* chosen, double largest_share) {
  Device& device = contacts.device();
  const Contact* contact = contacts.data();
  Buffer<Key> places(device);
  collect(device, contacts.count(), places, [=] YASPS_HD(int i, const KeySink& sink) {
    if ((chosen == nullptr || chosen[contact[i].bodies[0]] != 0) &&
        !(contact[i].gap > largest_share * contact[i].reach))
      sink.push(i);
  });
  if (places.size() == 0) return {};
  device.sort(places.data(), nullptr, places.count(), bits_for(contacts.count()));
  Buffer<Contact> found(device, places.size());
  const Key* place = places.data();
  Contact* copy = found.data();
  for_each(device, places.count(), [=] YASPS_HD(int k) { copy[k] = contact[place[k]]; });
  const std::vector<Key> indices = places.download();
  std::vector<std::pair<int, Contact>> result;
  for (const Contact& one : found.download()) result.emplace_back(indices[result.size()], one);
  return result;
}

}  // namespace yasps

#include "engine/simulation/contact/friction_kernels.h"

#include "engine/device/parallel.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {
namespace {

YASPS_HD FrictionTerms new_row(const Contact& contact, double bound, const PairTable::View& table,
                               const SlipOrigins& origins) {
  const StepWeights weights = shared_weights(contact, table, origins.schemes);
  FrictionTerms row{};
  Vec3 lead;
  for (int k = 0; k < 4; ++k) {
    const int slot = contact.vertices[k];
    row.weights[k] = contact.weights[k];
    if (weights.last != 0)
      lead += row.weights[k] * (origins.past.base(slot, weights) - origins.past.starts[0][slot]);
  }
  row.bound = bound;
  row.creep = origins.slip_velocity > 0
                  ? origins.slip_velocity * weights.step
                  : tuning::kStickingSlip * table.share(contact.bodies[0], contact.bodies[1]) *
                        table.distance(contact.bodies[0], contact.bodies[1]);
  // The slip that gives the kept force; see `smoothed_slip` in the library.
  if (const int found = find_sorted(origins.kept.forces, origins.kept.count, KeptForce{contact.key});
      found >= 0 && bound > 0) {
    const Vec3 force = origins.kept.forces[found].force;
    const double slip = row.creep * (1 - std::sqrt(1 - lesser(norm(force) / bound, 1.0)));
    if (slip > 0) lead += contact.side * slip / norm(force) * force;
  }
  row.tangents[0] = perpendicular(contact.normal);
  row.tangents[1] = cross(contact.normal, row.tangents[0]);
  for (int k = 0; k < 2; ++k) row.lead[k] = dot(row.tangents[k], lead);
  return row;
}

YASPS_HD Vec3 slip_at(const FrictionTerms& row, const int* corners, const Vec3* previous, const Vec3* x) {
  Vec3 move;
  for (int k = 0; k < 4; ++k) move += row.weights[k] * (x[corners[k]] - previous[corners[k]]);
  return row.slip(move);
}

}  // namespace

int rank_rubbing(const FrictionSources& sources, Buffer<int>& ranks) {
  const int earlier = sources.earlier.count;
  int* rank = ranks.resize(earlier + sources.count + 1);
  for_each(ranks.device(), earlier + sources.count, [=] YASPS_HD(int i) {
    if (i < earlier) {
      rank[i] = sources.is_chosen(sources.earlier.pairs[i].bodies) ? 0 : 1;
      return;
    }
    const int* bodies = sources.contacts[i - earlier].bodies;
    const double friction = sources.lists_idle ? 1 : sources.table.settings(bodies[0], bodies[1]).friction;
    rank[i] = sources.is_chosen(bodies) && friction * sources.normal_forces[i - earlier] > 0 ? 1 : 0;
  });
  return counts_to_offsets(ranks);
}

void write_friction_rows(Device& device, const FrictionSources& sources, const SlipOrigins& origins,
                         const int* ranks, FrictionRows rows, std::uint8_t* rubs) {
  const FrictionRows earlier = sources.earlier;
  for_each(device, earlier.count + sources.count, [=] YASPS_HD(int i) {
    const int row = ranks[i];
    if (ranks[i + 1] == row) return;
    if (i < earlier.count) {
      for (int k = 0; k < 4; ++k) rows.corners[4 * row + k] = earlier.corners[4 * i + k];
      rows.terms[row] = earlier.terms[i];
      rows.pairs[row] = earlier.pairs[i];
    } else {
      const Contact& contact = sources.contacts[i - earlier.count];
      for (int k = 0; k < 4; ++k) rows.corners[4 * row + k] = contact.vertices[k];
      const double bound = sources.table.settings(contact.bodies[0], contact.bodies[1]).friction *
                           sources.normal_forces[i - earlier.count];
      rows.terms[row] = new_row(contact, bound, sources.table, origins);
      rows.pairs[row] = {{contact.bodies[0], contact.bodies[1]}, contact.side, contact.key};
    }
    for (const int body : rows.pairs[row].bodies) set_flag(rubs + body);
  });
}

void brake_reversals(const Buffer<Rubbing>& rubbing, PairTable::View table, const int* corners,
                     NewtonPath path, FrictionTerms* terms) {
  const Rubbing* pairs = rubbing.data();
  for_each(rubbing.device(), rubbing.count(), [=] YASPS_HD(int i) {
    if (!table.is_awake(pairs[i].bodies[0]) && !table.is_awake(pairs[i].bodies[1])) return;
    FrictionTerms& row = terms[i];
    const auto slip_of = [&](const Vec3* x) { return slip_at(row, corners + 4 * i, path.previous, x); };
    const Vec3 before = slip_of(path.start);
    const double toward_rest =
        squared_norm(before) > 0 ? dot(before, before - slip_of(path.end)) / squared_norm(before) : 0;
    row.braking = toward_rest > 1 ? 1 : row.braking * greater(toward_rest, 0.0);
    const Vec3 slip = slip_of(path.taken);
    const double size = norm(slip);
    const Vec3 brake =
        size > 0 ? std::sqrt(row.braking * row.bound / size) / greater(size, row.creep) * slip : Vec3{};
    row.brake[0] = brake.x;
    row.brake[1] = brake.y;
    row.braked_slip = dot(brake, slip);
  });
}

void list_forces(const Buffer<Rubbing>& rubbing, const Vec3* forces, PairTable::View table,
                 Buffer<KeptForce>& listed) {
  const Rubbing* pairs = rubbing.data();
  KeptForce* kept = listed.resize(rubbing.size());
  for_each(rubbing.device(), rubbing.count(), [=] YASPS_HD(int i) {
    kept[i] = {pairs[i].key, table.free_of(pairs[i].bodies), 0, pairs[i].side * forces[i]};
  });
}

}  // namespace yasps

#include "engine/simulation/contact/impact_stiffness.h"

#include "engine/device/parallel.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {
namespace {

// Calls `visit(contact, body, other)` for both sides of each contact between two bodies.
template <class Visit>
void for_each_side(const Buffer<Contact>& contacts, const Visit& visit) {
  const Contact* all = contacts.data();
  for_each(contacts.device(), contacts.count(), [=] YASPS_HD(int i) {
    const int* bodies = all[i].bodies;
    for (int side = 0; side < 2 && bodies[0] != bodies[1]; ++side)
      visit(all[i], bodies[side], bodies[1 - side]);
  });
}

// Finds the bodies that each touches, and how deep in its barrier those are that are not exempt, as a share
// of the reach.
struct Survey {
  PairTable::View table;
  const ImpactStiffness* impacts;
  std::uint64_t* touched;
  double* depths;

  YASPS_HD void operator()(const Contact& contact, int body, int other) const {
    atomic_set_bits(touched + body, ImpactStiffness::bit_of(table, other));
    if (impacts[body].applies_to(table, other))
      atomic_raise(depths + body, greater(1 - contact.gap / contact.reach, 0.0));
  }
};

struct FindStrikes {
  PairTable::View table;
  const ImpactStiffness* impacts;
  const Vec3* velocities;
  double* speeds;

  YASPS_HD void operator()(const Contact& contact, int body, int other) const {
    if (!impacts[body].applies_to(table, other)) return;
    double speed = 0;
    for (int k = 0; k < 4; ++k)
      speed -= contact.weights[k] * dot(contact.normal, velocities[contact.vertices[k]]);
    atomic_raise(speeds + body, greater(speed, 0.0));
  }
};

struct Excuse {
  PairTable::View table;
  const std::uint8_t* moved;
  ImpactStiffness* impacts;

  YASPS_HD void operator()(const Contact& /*contact*/, int body, int other) const {
    if (moved[body] != 0 || moved[other] != 0)
      atomic_set_bits(&impacts[body].exempt, ImpactStiffness::bit_of(table, other));
  }
};

bool follow_growths(Buffer<ImpactStiffness>& stiffness, const Survey& survey, const BodyStiffness* bodies,
                    const double* growths, bool is_graded) {
  ImpactStiffness* impacts = stiffness.data();
  return 1 == reduce(stiffness.device(), stiffness.count(), 0, Greatest{}, [=] YASPS_HD(int i) {
           if (!survey.table.is_awake(i)) return 0;
           const double first = bodies[i].initial;
           const auto pascals = [&](double growth) {
             return first * (is_graded && growth > 0 ? tuning::graded(growth) : growth);
           };
           const double wanted = pascals(lesser(growths[i], tuning::kStiffestBarrier));
           ImpactStiffness& impact = impacts[i];
           const double old = impact.pascals;
           if (survey.depths[i] == 0 || old <= bodies[i].outer.pascals) {
             impact = {wanted, survey.touched[i]};
             return 0;
           }
           impact.exempt &= survey.touched[i];
           if (wanted >= old || 1 - survey.depths[i] <= tuning::kOpenGap) return 0;
           impact.pascals = greater(wanted, pascals(old / first / 2));
           return 1;
         });
}

}  // namespace

ImpactReadiness::ImpactReadiness(const Buffer<Contact>& contacts, int bodies)
    : contacts_(&contacts),
      stiffness_(contacts.device(), std::vector<ImpactStiffness>(bodies)),
      touched_(contacts.device()),
      depths_(contacts.device()),
      strikes_(contacts.device()) {}

bool ImpactReadiness::prepare(PairTable::View table, const BodyStiffness* bodies, const double* growths,
                              bool is_graded) {
  const Survey survey{table, stiffness_.data(), touched_.zero(stiffness_.size()),
                      depths_.zero(stiffness_.size())};
  for_each_side(*contacts_, survey);
  return follow_growths(stiffness_, survey, bodies, growths, is_graded);
}

const double* ImpactReadiness::find_strikes(PairTable::View table, const Vec3* velocities) {
  for_each_side(*contacts_,
                FindStrikes{table, stiffness_.data(), velocities, strikes_.zero(stiffness_.size())});
  return strikes_.data();
}

void ImpactReadiness::excuse(PairTable::View table, const std::uint8_t* moved) {
  for_each_side(*contacts_, Excuse{table, moved, stiffness_.data()});
}

}  // namespace yasps

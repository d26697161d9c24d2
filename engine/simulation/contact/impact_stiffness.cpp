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
  std::uint64_t* touched;  // may be null
  double* depths;

  YASPS_HD void operator()(const Contact& contact, int body, int other) const {
    if (touched != nullptr) atomic_set_bits(touched + body, ImpactStiffness::bit_of(table, other));
    if (impacts[body].applies_to(table, other))
      atomic_raise(depths + body, greater(1 - contact.gap / contact.reach, 0.0));
  }
};

struct FindStrikes {
  PairTable::View table;
  const std::uint64_t* touched;
  const Vec3* velocities;
  double* speeds;

  YASPS_HD void operator()(const Contact& contact, int body, int other) const {
    if (!ImpactStiffness::is_new(table, touched[body], other)) return;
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

struct Adapter {
  Survey survey;
  StepPace pace;
  const BodyStiffness* bodies;
  ImpactStiffness* impacts;

  YASPS_HD double pascals_of(int i, double growth) const {
    return bodies[i].initial * (pace.is_graded && growth > 0 ? tuning::graded(growth) : growth);
  }
  YASPS_HD bool matters(int i) const { return impacts[i].pascals > bodies[i].outer.pascals; }

  // As far as its gaps stay open, given that the force grows with the square of the depth. Returns whether it
  // has fallen.
  YASPS_HD bool lower(int i, double least) const {
    constexpr double kQuickestFall = 16;
    const double old = impacts[i].pascals;
    const double depth = survey.depths[i] / (1 - tuning::kOpenGap);
    if (least >= old || depth >= 1) return false;
    const double factor = lesser(greater(depth * depth, 1 / kQuickestFall), 0.5);
    impacts[i].pascals = greater(least, pascals_of(i, factor * old / bodies[i].initial));
    return true;
  }

  YASPS_HD bool follow(int i, const ImpactNeed& need) const {
    const double wanted = pascals_of(i, lesser(need.growth, tuning::kStiffestBarrier));
    ImpactStiffness& impact = impacts[i];
    if (survey.depths[i] == 0 || !matters(i)) {
      impact = {wanted, 0, survey.touched[i]};
      return false;
    }
    const bool is_lasting = impact.used_for > need.duration;
    impact.exempt &= survey.touched[i];
    impact.used_for += pace.clocks.clocks[i].step;
    return lower(i, is_lasting ? 0 : wanted);
  }
};

// Without `needs`, every stiffness falls. Returns whether that of any contact may have changed.
bool adapt_all(const Buffer<Contact>& contacts, int count, const Adapter& adapter, const ImpactNeed* needs) {
  for_each_side(contacts, adapter.survey);
  return 1 == reduce(contacts.device(), count, 0, Greatest{}, [=] YASPS_HD(int i) {
           if (!adapter.survey.table.is_awake(i)) return 0;
           if (needs != nullptr) return adapter.follow(i, needs[i]) ? 1 : 0;
           return adapter.matters(i) && adapter.lower(i, 0) ? 1 : 0;
         });
}

}  // namespace

ImpactReadiness::ImpactReadiness(const Buffer<Contact>& contacts, int bodies)
    : contacts_(&contacts),
      stiffness_(contacts.device(), std::vector<ImpactStiffness>(bodies)),
      touched_(contacts.device()),
      depths_(contacts.device()),
      strikes_(contacts.device()) {}

bool ImpactReadiness::prepare(PairTable::View table, const StepPace& pace, const BodyStiffness* bodies,
                              const ImpactNeed* needs) {
  const Survey survey{table, stiffness_.data(), touched_.zero(stiffness_.size()),
                      depths_.zero(stiffness_.size())};
  return adapt_all(*contacts_, stiffness_.count(), {survey, pace, bodies, stiffness_.data()}, needs);
}

bool ImpactReadiness::soften(PairTable::View table, const StepPace& pace, const BodyStiffness* bodies) {
  const Survey survey{table, stiffness_.data(), nullptr, depths_.zero(stiffness_.size())};
  return adapt_all(*contacts_, stiffness_.count(), {survey, pace, bodies, stiffness_.data()}, nullptr);
}

const double* ImpactReadiness::find_strikes(PairTable::View table, const Vec3* velocities) {
  for_each_side(*contacts_,
                FindStrikes{table, touched_.data(), velocities, strikes_.zero(stiffness_.size())});
  return strikes_.data();
}

void ImpactReadiness::excuse(PairTable::View table, const std::uint8_t* moved) {
  for_each_side(*contacts_, Excuse{table, moved, stiffness_.data()});
}

}  // namespace yasps

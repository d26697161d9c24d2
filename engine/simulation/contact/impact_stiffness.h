#pragma once

// The barrier is a spring without damping, so in an impact it must give far less than the solid does. That
// takes a far greater stiffness than a weight does. Raising the stiffness of a pair that touches would add
// energy, so a solid is made ready ahead of its impact, against all bodies but those that it already touches.

#include "engine/simulation/contact/stiffness_kernels.h"

namespace yasps {

// What a body wants for its next impact.
struct ImpactNeed {
  double growth = 0;    // of its first stiffness
  double duration = 0;  // after which the contact is a lasting one, and needs none
};

struct ImpactStiffness {
  double pascals = 0;
  double used_for = 0;  // in seconds
  // The bodies to which it does not apply. In a large world, several of them share each bit.
  std::uint64_t exempt = 0;

  YASPS_HD static std::uint64_t bit_of(const PairTable::View& table, int body) {
    return std::uint64_t{1} << body % table.bodies_in_world % 64;
  }
  // Whether a solid could bounce off `body`, which is none of the `known` ones.
  YASPS_HD static bool is_new(const PairTable::View& table, std::uint64_t known, int body) {
    return !table.bodies[body].is_limp && (known & bit_of(table, body)) == 0;
  }
  YASPS_HD bool applies_to(const PairTable::View& table, int other) const {
    return is_new(table, exempt, other);
  }
};

// The automatic stiffnesses of all bodies.
struct StiffnessView {
  const BodyStiffness* bodies;
  const ImpactStiffness* impacts;  // null if no body bounces

  // What `body` asks of its pair with `other`. The pair takes the greater of its two.
  YASPS_HD double against(const PairTable::View& table, int body, int other) const {
    if (body == other) return bodies[body].inner.pascals;
    const bool is_ready = impacts != nullptr && impacts[body].applies_to(table, other);
    return greater(bodies[body].outer.pascals, is_ready ? impacts[body].pascals : 0);
  }
};

// Only bodies that are awake count.
class ImpactReadiness {
 public:
  // `contacts` must outlive it.
  ImpactReadiness(const Buffer<Contact>& contacts, int bodies);

  Buffer<ImpactStiffness>& stiffness() { return stiffness_; }
  const Buffer<ImpactStiffness>& stiffness() const { return stiffness_; }

  // Before a step. Where a stiffness is in use, it falls as the gaps allow, and never rises. Returns whether
  // that of any contact has changed.
  bool prepare(PairTable::View table, const StepPace& pace, const BodyStiffness* bodies,
               const ImpactNeed* needs);
  // In a step that is slow to converge, since Newton's method creeps along a stiff wall. Returns the same.
  bool soften(PairTable::View table, const StepPace& pace, const BodyStiffness* bodies);
  // After a step, given the points' velocities at its start. For each body, in device memory: the greatest
  // speed at which another was coming that it did not touch then.
  const double* find_strikes(PairTable::View table, const Vec3* velocities);
  // After the bodies that are `moved` have been put elsewhere: exempts what they now touch.
  void excuse(PairTable::View table, const std::uint8_t* moved);

 private:
  const Buffer<Contact>* contacts_;
  Buffer<ImpactStiffness> stiffness_;
  Buffer<std::uint64_t> touched_;  // at the start of the step
  Buffer<double> depths_;
  Buffer<double> strikes_;
};

}  // namespace yasps

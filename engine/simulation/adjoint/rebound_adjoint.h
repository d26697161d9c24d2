#pragma once

// The adjoint of Restitution. What a rebound is given, and what its result does to the points, are formulas.
// The rebound itself is an iteration. It is run again on the host with dual numbers, once for each of its
// inputs.

#include "engine/simulation/adjoint/contact_formulas.h"
#include "engine/simulation/adjoint/motion_formulas.h"
#include "engine/simulation/time/restitution.h"

namespace yasps {

class ReboundAdjoint {
 public:
  ReboundAdjoint(const StepProblem& problem, Restitution& restitution, const MotionFormulas& motions,
                 const ContactFormulas& contact);

  // Of each instance's velocity and spin.
  const Attribute& changes() const { return *changes_; }

  // For a round that has been put back. If anything rebounds in it, this seeds what that adds to the
  // velocities with their adjoints, and returns true. A sweep then gives the adjoints of `changes`.
  bool seed_effects(const std::uint8_t* falling, const double* velocity_adjoints, ReverseSweep& sweep);
  // With those, seeds what the rebounds were given.
  void seed_causes(const double* change_adjoints, ReverseSweep& sweep) const;

 private:
  Matrix bulk_motion(const Attribute& moments, const std::string& name) const;
  Matrix contact_row(const MotionFormulas& motions, const ContactFormulas& contact, const Matrix& ends) const;

  StepProblem problem_;
  Restitution* restitution_;
  Matrix is_free_;
  Attribute* changes_;
  const Attribute* effects_ = nullptr;
  const Attribute* bodies_ = nullptr;
  const Attribute* rows_ = nullptr;
  Restitution::Impacts impacts_;
};

}  // namespace yasps

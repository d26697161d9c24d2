#pragma once

// Which solids have a bounce of their own. The steps must resolve its wave, and the barrier must be ready for
// it; see contact/impact_stiffness.h. A solid foresees a bounce from its own recent speed. One at rest
// cannot, so the step in which it is struck is taken again.

#include "engine/simulation/solids/wave_crossing.h"
#include "engine/simulation/solver/scheme_control.h"

namespace yasps {

struct Bounce {
  double speed = 0;
  // The time in which a wave crosses the solid, or zero if it is to have no bounce.
  double crossing = 0;
  bool begins = false;  // in this step, against a body that it did not touch
  bool was_unforeseen = false;

  YASPS_HD double squeeze() const { return speed * crossing; }
};

class Bounces {
 public:
  // The problem must have contact.
  Bounces(const StepProblem& problem, const SchemeControl& schemes, WaveCrossing& waves);

  // For one of the scene's steps.
  void begin();
  // Before a round is solved, once its schemes are chosen and its contact has begun.
  void foresee();
  // After it has been solved. For each instance, in device memory.
  const Bounce* review();

 private:
  StepProblem problem_;
  const SchemeControl* schemes_;
  WaveCrossing* waves_;
  Buffer<double> struck_at_;  // the speed of an unforeseen strike in this step of the scene, or zero
  Buffer<ImpactNeed> needs_;
  Buffer<Bounce> bounces_;
};

}  // namespace yasps

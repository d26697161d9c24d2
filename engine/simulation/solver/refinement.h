#pragma once

// The adjoint differentiates the equations of a step, so it is right only where those hold. A step that has
// converged for the eye still leaves an error, and has friction from the normal forces of an earlier iterate.
// To *refine* it is to go on with Newton's method, with new friction and multipliers at each iteration, until
// nothing changes any more. All choices have been made by then: its length, its scheme and the stiffnesses.

#include "engine/simulation/solver/island_set.h"

namespace yasps {

class Refinement {
 public:
  Refinement(const StepProblem& problem, IslandSet& islands);

  // Has the islands that are awake use double precision, and no damping to speak of.
  void begin();
  // Before an iteration: renews the friction and the multipliers of those whose last step was whole.
  void renew();
  // After its line search, which started from `motion`: puts to sleep those that are done.
  void judge(const Motion& motion);

 private:
  StepProblem problem_;
  IslandSet* islands_;
  Buffer<std::uint8_t> renewing_;  // by part
  Buffer<TieReading> tie_readings_;
};

}  // namespace yasps

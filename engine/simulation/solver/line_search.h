#pragma once

// The line search, which finds how much of its Newton step each island takes. It starts from the bound that
// StepBound found, and halves the step until the energy falls.
//
// That alone fails for stiff bodies. A straight step that turns a body by an angle θ also stretches it by
// about θ² / 2, so the energy rises with θ⁴, and halving would let a steel bar turn by only a thousandth of a
// radian at a time (the Maratos effect). Where the trials show that growth, the island *leaps* instead. It
// takes a long step although its energy rises, and the next iterations remove the stretch. If a leap has not
// lowered the energy by the time of the next, that one is shorter. This is the watchdog method (Chamberlain
// et al. 1982).

#include "engine/simulation/solver/step_bound.h"

namespace yasps {

class LineSearch {
 public:
  LineSearch(const StepProblem& problem, IslandSet& islands, StepBound& bound);

  // Searches along the step of `mover`, which is the problem's minimizer or its guess. It leaves the bodies,
  // and the contacts, at the step lengths that were accepted.
  void run(Minimizer& mover);

 private:
  StepProblem problem_;
  IslandSet* islands_;
  StepBound* bound_;
  Buffer<double> slopes_;
};

}  // namespace yasps

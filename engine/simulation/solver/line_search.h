#pragma once

#include "engine/simulation/solver/step_bound.h"

namespace yasps {

// Finds how much of its step each island takes, within its bound: by halving until the energy falls.
//
// A straight step that turns something stiff also stretches it, and the energy rises with the fourth power of
// the angle, so halving would let a steel bar turn by a thousandth of a radian at a time (the Maratos
// effect). Where the trials show that growth, the island leaps instead: it takes a long step although its
// energy rises, and the next iterations remove the stretch (Chamberlain et al. 1982). A leap that has not
// paid by the time of the next makes that one shorter.
class LineSearch {
 public:
  LineSearch(const StepProblem& problem, IslandSet& islands, StepBound& bound);

  // Leaves the bodies, and the contacts, at the lengths that were accepted.
  void run(Minimizer& mover);

 private:
  StepProblem problem_;
  IslandSet* islands_;
  StepBound* bound_;
  Buffer<double> slopes_;
};

}  // namespace yasps

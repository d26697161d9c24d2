#pragma once

// Projection makes a bent, slender body too stiff, by about its slenderness. In statics no inertia hides
// that, and Newton's method may creep for thousands of iterations. This turns its step into that of the exact
// Hessian H, by a few iterations of conjugate gradients with the projected one for the preconditioner. They
// stop where H is not positive (Steihaug 1983), so the step always goes downhill.

#include "engine/minimizer/exact_hessian.h"
#include "engine/simulation/solver/direction.h"

namespace yasps {

class ExactStep {
 public:
  // The iteration of one island.
  struct Iteration {
    bool is_chosen;
    bool goes_on;
    double first_size;  // of the residual
    double size;
    double length;  // of the move along the direction
    double memory;  // the share of the last direction in the next
  };

  ExactStep(const StepProblem& problem, IslandSet& islands, Direction& direction, ExactHessian& exact);

  // After Direction::find. It changes the steps of the islands that took most of their last ones, with their
  // held values at their goals. Thin ones count only if they are `near` their solution.
  void refine(bool near = false);

 private:
  StepProblem problem_;
  IslandSet* islands_;
  Direction* direction_;
  ExactHessian* exact_;
  Buffer<Vec3> vectors_;
  Buffer<Iteration> iterations_;  // by root
  Buffer<double> sums_;
};

}  // namespace yasps

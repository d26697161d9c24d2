#pragma once

// Decides which islands are done. A short step proves nothing by itself: a stiff body that a step has
// stretched, stiff friction, a loose linear solve and damping all make steps short far from the solution. So
// an island has converged only when all of these hold.
//
// 1. Its Newton step is within tolerance. The automatic one is a fraction of the island's own motion in this
//    time step.
// 2. Each of its bodies is in balance, before that step or after it. The imbalance is the force that is left
//    over in the body's affine motions: its net force, and its torque and mean stress over its radius. It
//    must be small beside the body's weight, contacts, ties and reactions, or else move its mass by less than
//    the automatic tolerance.
// 3. The step comes from a new Hessian, a linear solve that converged, and no damping to speak of.
// 4. CCD allows all of it, and the line search took some.
// 5. Its hard ties hold, its friction has the normal forces that the scene asks for, and its scheme suits its
//    step.

#include "engine/simulation/solver/node_scales.h"
#include "engine/simulation/solver/scheme_control.h"

namespace yasps {

class Convergence {
 public:
  // The problem's minimizers must have been assembled. `schemes` is null if there is only one.
  Convergence(const StepProblem& problem, IslandSet& islands, SchemeControl* schemes);

  // After the first guess.
  void begin_step();
  // After an assembly: measures each part's imbalance. In statics, `starts_damping` also starts that.
  void measure_balance(bool starts_damping = false);
  // After that: whether some island has proved too stiff for its Hessian's single precision, so that the
  // assembly must be repeated.
  bool refuses_single_precision();
  // Then puts to sleep the islands that lacked nothing else and now have it.
  void judge_balance();
  // For the linear solve that follows; see LinearProblem. With them, a force of 1 is the imbalance that is
  // allowed.
  const double* force_weights();
  // After the line search: gives each island its outcome, its requests and its next plan.
  void judge();

  // Once the islands have been counted again: updates the schemes, the multipliers and the friction of those
  // that ask for it.
  void grant_requests();

 private:
  void follow_ties(const double* step_lengths);

  StepProblem problem_;
  IslandSet* islands_;
  SchemeControl* schemes_;
  Buffer<NodeScale> scales_;
  Buffer<Residual> residuals_;
  Buffer<double> force_weights_;
  Buffer<TieReading> tie_readings_;
  Buffer<std::uint8_t> lags_friction_;
  Buffer<std::uint8_t> lowers_scheme_;
  Buffer<double> tie_growth_;
};

}  // namespace yasps

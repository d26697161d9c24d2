#pragma once

// The discrete adjoint of the steps that were taken. A step solves g(x; s, θ) = 0 for the DOFs x, where g is
// the gradient of its energy, s the state before it and θ the parameters. Its updates then give the next
// state u(x, s, θ). With a the adjoint of that state, and ν those of the multipliers of hard ties c(x, θ) =
// 0, let
//
//   Φ = a · u + μ · g + ν · c.
//
// Once μ and ν make Φ stationary in the free DOFs and in the multipliers, its derivatives by s and θ are
// those of the loss. Each is found by one ReverseSweep, so no term is derived by hand. The derivative by a
// held DOF goes to its goal. The step's length, its scheme, its contacts and the solver's own stiffnesses
// count as fixed.

#include "engine/minimizer/target_vectors.h"
#include "engine/simulation/adjoint/adjoint_solve.h"
#include "engine/simulation/adjoint/costate.h"
#include "engine/simulation/adjoint/reading_formulas.h"
#include "engine/simulation/adjoint/rebound_adjoint.h"
#include "engine/simulation/time/stepper.h"

namespace yasps {

class BackwardPass {
 public:
  // What a frame does besides its steps.
  struct Extras {
    const Updates* after_step;
    const Updates* after_frame;
    const Attribute* loss;  // null without a `fit`
  };

  // It only adds formulas to the model. Throws InputError for a reading that has no gradient.
  BackwardPass(Stepper& stepper, Readings& readings, Extras extras);

  // The rest leaves the model in no state to go on from. This comes first, and requests the kernels.
  void choose(const Sought& wanted);
  // Adds to the costate what comes of the adjoints of an array, which are in device memory. They are of the
  // end of a frame or, if that is null, of the present state. Throws ModelError if the array has no gradient.
  void seed(const TapedFrame* frame, const ArrayName& name, const double* adjoints, Costate& costate);
  // Takes the costate from the end of a frame to its start. Throws SolverError if a step has no derivative.
  void step_back(const TapedFrame& frame, Costate& costate);

 private:
  void explain_ties();
  void watch(const Attribute& attribute);
  // Runs the sweep, and adds what it finds to the costate.
  void collect(Costate& costate);
  void seed_updates(const Updates& updates, const std::uint8_t* chosen, Costate& costate);
  void undo_updates(const Moment& before, const Updates& updates, Costate& costate);
  void undo_round(const TapedRound& round, Costate& costate);
  void undo_acceptance(Costate& costate);
  void undo_solve(Costate& costate);
  void undo_memories(const TapedRound& round, Costate& costate);
  void find_multipliers(Costate& costate);
  void seed_direction(const Vec3* direction);
  void seed_multipliers();
  void sweep_to_nodes(Vec3* nodes);
  TargetLayout layout_of(const Attribute& target) const;

  Stepper* stepper_;
  StepProblem problem_;
  Readings* readings_;
  Extras extras_;
  Explanations explanations_;
  Tangents tangents_;
  MotionFormulas motions_;
  std::optional<ContactFormulas> contact_;
  std::optional<ReadingFormulas> reading_formulas_;
  std::optional<ReboundAdjoint> rebounds_;
  Updates carried_;
  AdjointSolve solve_;

  Sought wanted_;
  std::optional<ReverseSweep> sweep_;
  std::vector<const Attribute*> watched_;  // whose adjoints go to the costate
  Buffer<std::uint8_t> running_;
  Buffer<Vec3> right_side_;
  Buffer<Vec3> residual_;
  Buffer<Vec3> solution_;
  Buffer<Vec3> product_;
  std::vector<Buffer<double>> multipliers_;  // ν, for each set of ties
};

}  // namespace yasps

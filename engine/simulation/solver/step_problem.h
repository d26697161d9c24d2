#pragma once

// The energy that one time step minimises, and what it is made of.

#include "engine/simulation/constraints/constraints.h"
#include "engine/simulation/contact/contact_model.h"
#include "engine/simulation/context/step_statistics.h"

namespace yasps {

struct StepProblem {
  ModelContext* context;
  BodyModel* bodies;
  Constraints* constraints;
  ContactModel* contact;  // null if the scene has none
  Minimizer* minimizer;   // over the bodies' targets, and then the primitives'
  // Over the bodies' targets. Its least is the first guess of a step, and its Hessian is about the mass
  // matrix.
  Minimizer* guess;
  // In statics, the energy has ε |x - anchor|²_M / 2, with an ε for each point; see Damping. Otherwise both
  // are null.
  Attribute* damping;
  Attribute* anchor;
  StepStatistics* statistics;
};

}  // namespace yasps

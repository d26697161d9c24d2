#pragma once

// What the solver knows before the first step: the parts of a problem, and the rules that its scene sets.

#include "engine/simulation/solver/island_state.h"
#include "engine/simulation/solver/step_problem.h"

namespace yasps {

// The parts of a problem: the instances of its bodies, and then its primitives that have DOFs.
struct PartList {
  std::vector<Role> roles;
  std::vector<PartState> parts;
  std::vector<int> world_of;
  std::map<const Attribute*, std::vector<int>> owners;  // of each target's instances
};

PartList list_parts(const StepProblem& problem);

Rules rules_of(const StepProblem& problem);

}  // namespace yasps

#pragma once

// What the host reads of the islands for the user: after a failure, or to trace a solve. No step waits for it
// otherwise.

#include "engine/simulation/solver/island_set.h"

namespace yasps {

// Why this island has failed. `instance` is on its clock, and `motion` is its last step.
std::string diagnose(const StepProblem& problem, IslandSet& islands, int root, int instance,
                     const Motion& motion);
// The same for an energy.
std::string explain(const ModelContext& context, const NotFiniteError& error);

// After a line search. The energy is that of all islands, and the step length that of the one with the
// longest step.
NewtonRecord record_iteration(const StepProblem& problem, IslandSet& islands);

// Of the last assembly, without the held nodes.
double gradient_norm(const Minimizer& minimizer, Device& device);

}  // namespace yasps

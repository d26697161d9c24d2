#pragma once

// What the host reads from the islands for the user's sake: the reason for a failure, or the trace of a
// solve. These functions wait for the device, so an ordinary step never calls them.

#include "engine/simulation/solver/island_set.h"

namespace yasps {

// Says why the island with this root has failed. `instance` is any instance on the island's clock, and
// `motion` is its last Newton step.
std::string diagnose(const StepProblem& problem, IslandSet& islands, int root, int instance,
                     const Motion& motion);
// Says which energy is not finite, and at which element.
std::string explain(const ModelContext& context, const NotFiniteError& error);

// Records an iteration, after its line search. The energy is that of all islands. The step and its length are
// those of the island whose Newton step was the longest.
NewtonRecord record_iteration(const StepProblem& problem, IslandSet& islands);

// Adds an iteration that has ended before its line search to the trace, if the scene wants one.
void trace_unmoved(const StepProblem& problem, IslandSet& islands);

// The norm of the gradient from the last assembly, leaving out the held values.
double gradient_norm(const Minimizer& minimizer, Device& device);

}  // namespace yasps

#pragma once

// Checks the generated derivatives of an energy against finite differences, for `--check-derivatives` and the
// tests.

#include <vector>

#include "engine/compiler/evaluator.h"
#include "engine/model/energy.h"

namespace yasps {

// Relative errors against central differences.
struct DerivativeErrors {
  double gradient = 0;
  double hessian = 0;
};

// Checks one energy's gradient and unprojected Hessian at the present values, along seeded random directions.
// Entry i of a direction is at most scales[i] in size, or 1 if there are no scales. Several step sizes are
// tried and the best one counts, since truncation spoils a long step and round-off a short one, while a wrong
// derivative spoils them all.
DerivativeErrors check_derivatives(Evaluator& evaluator, const std::vector<Attribute*>& targets,
                                   const Attribute& energy, EnergyOptions options = {},
                                   std::vector<double> scales = {});

// All the targets' values as one host vector, and back.
std::vector<double> read_targets(Evaluator& evaluator, const std::vector<Attribute*>& targets);
void write_targets(const std::vector<Attribute*>& targets, std::span<const double> values);

}  // namespace yasps

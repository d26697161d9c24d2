#pragma once

#include <vector>

#include "engine/compiler/evaluator.h"
#include "engine/model/energy.h"

namespace yasps {

// Relative errors against central differences.
struct DerivativeErrors {
  double gradient = 0;
  double hessian = 0;
};

// Checks one energy at the present values, along seeded random directions, before projection. Entry i of a
// direction is at most scales[i] long (all 1 if empty); of several step sizes below that, the best counts,
// since truncation and round-off spoil either end but a wrong derivative spoils them all.
DerivativeErrors check_derivatives(Evaluator& evaluator, const std::vector<Attribute*>& targets,
                                   const Attribute& energy, EnergyOptions options = {},
                                   std::vector<double> scales = {});

// All the targets' values as one host vector, and back.
std::vector<double> read_targets(Evaluator& evaluator, const std::vector<Attribute*>& targets);
void write_targets(const std::vector<Attribute*>& targets, std::span<const double> values);

}  // namespace yasps

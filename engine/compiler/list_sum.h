#pragma once

#include "engine/model/connectivity.h"

namespace yasps {

// For each list of a connectivity of variable arity, the sum or mean of the rows of `values` that it names.
void sum_over_lists(const Connectivity& lists, const double* values, int width, bool average, double* result);

}  // namespace yasps

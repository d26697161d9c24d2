#pragma once

// The kernel behind `sum` and `mean` over a connectivity whose rows differ in length. It is written by hand,
// because generated kernels have no loops.

#include "engine/model/connectivity.h"

namespace yasps {

// For each list of the connectivity, writes the sum of the rows of `values` that it names, or their mean if
// `average` is set. A row has `width` numbers, and an empty list gives zero.
void sum_over_lists(const Connectivity& lists, const double* values, int width, bool average, double* result);

}  // namespace yasps

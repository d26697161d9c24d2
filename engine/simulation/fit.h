#pragma once

// Minimises the loss of a scene's `fit` within the bounds of its parameters, by L-BFGS-B (Byrd, Lu, Nocedal
// and Zhu 1995) from the library LBFGS++.

#include "engine/simulation/gradient.h"

namespace yasps {

// One run, with its gradient.
struct FitTry {
  int number = 0;  // from 1
  NamedValues parameters;
  Gradient gradient;
  std::string error;     // if it has failed; it is then a step that was too long
  bool is_best = false;  // so far
};

struct FitResult {
  FitTry best;
  int tries = 0;
  bool has_converged = false;  // otherwise it has used all its tries
};

// All worlds get the same values. `report` is told of each try, and may throw. The simulation then has the
// best values, and is at frame 0. Throws InputError or SolverError if the first try fails.
FitResult fit_parameters(Simulation& simulation, const std::function<void(const FitTry&)>& report);

}  // namespace yasps

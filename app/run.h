#pragma once

#include "app/console.h"
#include "app/options.h"
#include "app/stop_signals.h"

namespace yasps {

// Does what the options ask, and returns the exit status. Throws InputError, SolverError or any other
// exception.
int run(const Options& options, Console& console, StopSignals& signals);

}  // namespace yasps

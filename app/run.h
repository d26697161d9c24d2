#pragma once

#include "app/console.h"
#include "app/options.h"

namespace yasps {

// Does what the options ask. Throws InputError, SolverError or any other exception.
ExitStatus run(const Options& options, Console& console);

}  // namespace yasps

#pragma once

// What --fit, --gradient and --check-gradient add to a run.

#include "app/console.h"
#include "formats/export/json_reports.h"
#include "formats/export/output_folder.h"

namespace yasps {

FitShapes fit_shapes(Simulation& simulation);

// Takes the tries of a fit, each with a line on the console and in the folder's log, and with a new plot.
// `result` is kept up to date, for a fit that is broken off.
void run_fit(Simulation& simulation, const OutputFolder& folder, Console& console,
             std::optional<FitResult>& result);

void tell_of_gradient(const Gradient& gradient, Console& console);
// On standard output. Returns whether all pass.
bool print_gradient_checks(std::span<const GradientCheck> checks);

}  // namespace yasps

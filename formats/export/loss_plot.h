#pragma once

#include <optional>
#include <span>
#include <string>

namespace yasps {

constexpr std::string_view kPlotSignature = "<!-- yasps-sim -->";

// An SVG picture of a fit's loss at each try, with a line for the best so far. A try that has failed has
// none, and is a cross. The axis is logarithmic if all are positive.
std::string loss_plot(std::span<const std::optional<double>> losses);

}  // namespace yasps

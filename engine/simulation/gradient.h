#pragma once

// The loss of a scene's `fit`, and its gradient by that fit's parameters.

#include "engine/simulation/recording.h"

namespace yasps {

// By the parameter's name. A matrix or a table goes row after row.
using NamedValues = std::map<std::string, std::vector<double>>;

struct Gradient {
  double loss = 0;
  // Summed over the worlds, so it is that of one change to them all.
  NamedValues by_parameter;
  double backward_seconds = 0;
};

// Of one of a fit's parameters: that of its row in a world, or of a table's values.
RowShape fit_shape(Simulation& simulation, const std::string& name);
// Likewise. A parameter has a row for each world.
std::vector<double> read_fit_values(Simulation& simulation, const std::string& name);
void write_fit_values(Simulation& simulation, const std::string& name, std::span<const double> values);

// Of all worlds together, were the run to end at the present frame. Throws SolverError if it is not finite,
// or if a world has failed.
double present_loss(Simulation& simulation);

// Resets all worlds, with the fit's parameters given their present values. Throws InputError if the scene has
// no fit, or if a parameter has no gradient.
void start_fit_run(Simulation& simulation);
// For a recording that started there. Throws SolverError if a step has no gradient.
Gradient finish_gradient(Simulation& simulation, Recording& recording);

// Each takes a whole run from there, and leaves the simulation at its last frame.
double find_loss(Simulation& simulation);
Gradient find_gradient(Simulation& simulation);

// A derivative along one entry of a parameter or, if that has many, along a direction.
struct GradientCheck {
  std::string label;
  double adjoint;
  double difference;
  double error;  // relative
  bool passes;
};

// By central differences of whole runs. The parameters are then as they were.
std::vector<GradientCheck> check_gradient(Simulation& simulation, const Gradient& gradient);

}  // namespace yasps

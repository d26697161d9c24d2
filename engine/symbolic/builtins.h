#pragma once

// The operators, functions and constants of the formula language.

#include <optional>
#include <string>
#include <vector>

#include "engine/symbolic/matrix.h"

namespace yasps {

std::optional<double> builtin_constant(const std::string& name);
bool is_builtin(const std::string& name);
std::vector<std::string> builtin_names();
// Throws ModelError when the arguments do not fit.
Matrix call_builtin(const std::string& name, const std::vector<Matrix>& arguments);

}  // namespace yasps

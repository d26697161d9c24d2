#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/base/portable.h"
#include "engine/symbolic/formula.h"

namespace yasps {

// A parameter or a table to differentiate by. Its bounds hold for each of its entries.
struct FitParameter {
  std::string name;
  SourceLocation where = {};
  double min = -kInfinity;
  double max = kInfinity;
};

// The loss of a run is the sum of `loss` over the frames after the first, plus `final_loss` at the last.
struct FitSpec {
  SourceLocation where = {};
  std::vector<FitParameter> parameters = {};
  std::optional<Formula> loss = {};
  std::optional<Formula> final_loss = {};
  int max_tries = 100;
  double tolerance = 1e-4;  // a fit ends once the loss falls by less than this share of itself
};

}  // namespace yasps

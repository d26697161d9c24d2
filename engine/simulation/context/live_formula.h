#pragma once

// How a scene's formulas enter the graph. What depends on time or on a parameter becomes an attribute, which
// the device computes again when those change. All else, the formula's own numbers too, is worked out once on
// the host and stored as coefficients, so another number in a scene compiles nothing.

#include <functional>

#include "engine/simulation/context/model_context.h"

namespace yasps {

// A formula in the host's live scope, for some consecutive instances of a domain.
struct FormulaRun {
  const HostScope* host;
  Matrix formula;
  int instances;
  // Appends, for each of those instances, the values of formulas that read neither time nor a parameter.
  std::function<void(const Matrix& formulas, std::vector<double>& values)> evaluate;
  // For a parameter that lists a row for each element: the row that one of those instances reads.
  std::function<int(const std::string& parameter, int instance)> row_of = {};
};

// For a formula that is the same everywhere.
FormulaRun uniform_run(const HostScope& host, const Matrix& formula, int instances = 1);

// The runs cover the domain, and their formulas have one shape. Read the result with `stored`.
const Attribute& add_live(ModelContext& context, Domain& domain, const std::string& name,
                          std::span<const FormulaRun> runs);

// Some Settings, one for each of the instances that a world has of the domain. A null one gives `fallback`.
// They must outlive the model, which checks that they stay within their ranges.
Expr add_settings(ModelContext& context, Domain& domain, const std::string& name,
                  std::span<const Setting* const> settings, double fallback = 0);

// The setting, or null.
inline const Setting* setting_in(const std::optional<Setting>& setting) {
  return setting ? &*setting : nullptr;
}

}  // namespace yasps

#pragma once

#include <optional>

#include "engine/base/portable.h"
#include "engine/symbolic/formula.h"

namespace yasps {

// A number that may differ from world to world, and change while the scene runs.
struct Setting {
  // What it must stay within.
  enum class Range { any, non_negative, positive, fraction };

  Setting(double number = 0) : value(number) {}  // NOLINT(google-explicit-constructor)
  operator double() const { return value; }      // NOLINT(google-explicit-constructor)

  // It is above zero, or may come to be.
  bool may_be_positive() const { return value > 0 || formula.has_value(); }

  double value;  // in the first world, at the start
  // Only if it reads the time, a parameter, the state or the world. It is multiplied by `unit`.
  std::optional<Formula> formula = {};
  double unit = 1;
  Range range = Range::any;
};

}  // namespace yasps

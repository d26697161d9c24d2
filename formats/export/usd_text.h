#pragma once

// Values as USD's text format spells them.

#include <set>
#include <span>
#include <string>

#include "engine/base/vec3.h"

namespace yasps::usd {

// "(1, 2, 3)", with the fewest digits that read back the same.
std::string tuple(std::span<const double> numbers);
std::string tuple(std::span<const float> numbers);
std::string number(float value);

template <class Range, class Format>
std::string list(const Range& items, const Format& format) {
  std::string result = "[";
  for (const auto& item : items) result.append(result.size() == 1 ? "" : ", ").append(format(item));
  return result + "]";
}
std::string list(std::span<const int> numbers);
// In single precision.
std::string list(std::span<const Vec3> vectors);

// Whatever `words` holds, it stays one string.
std::string quoted(const std::string& words);
// An identifier like `name` that is not yet `taken`, and then is.
std::string new_identifier(const std::string& name, std::set<std::string>& taken);

}  // namespace yasps::usd

#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/device/buffer.h"
#include "engine/model/scene.h"

namespace yasps {

// What a backward pass is to find the derivatives by.
struct Sought {
  std::vector<std::string> parameters;  // and tables
  // The paths of the constants that the set-up works out from those, such as masses and rest shapes.
  std::set<std::string> constants;

  bool operator==(const Sought&) const = default;
};

// The adjoints that a backward pass carries from step to step: the derivatives of the loss by the state, and
// what has been summed so far for the wanted values. They go by names, so they outlive the model.
struct Costate {
  std::map<std::string, Buffer<double>> arrays;  // by the attribute's path; one that is missing is zero
  std::map<std::string, Buffer<Word>> keyed;     // see keyed_rows.h
  std::map<std::string, Buffer<double>> tables;  // for each of a table's values, in all worlds together

  double* of(const Attribute& attribute);
  double* find(const Attribute& attribute) {
    const auto found = arrays.find(attribute.path());
    return found == arrays.end() ? nullptr : found->second.data();
  }
  void forget(const Attribute& attribute) { arrays.erase(attribute.path()); }
};

inline double* Costate::of(const Attribute& attribute) {
  const auto [entry, is_new] = arrays.try_emplace(attribute.path(), attribute.domain().scene().device());
  return is_new ? entry->second.zero(attribute.size()) : entry->second.data();
}

}  // namespace yasps

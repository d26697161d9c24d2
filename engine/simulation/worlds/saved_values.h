#pragma once

// What the host keeps of a world, as arrays of its saved state. Those that read throw ModelError for one that
// is missing or damaged.

#include "engine/base/bytes.h"
#include "engine/simulation/context/step_statistics.h"
#include "engine/simulation/state/saved_state.h"

namespace yasps {

template <class T>
void save_number(SavedWorld& saved, const std::string& name, const T& number) {
  saved[name] = bytes_of(std::span(&number, 1));
}

template <class T>
T saved_number(const SavedWorld& saved, const std::string& name) {
  const auto found = saved.find(name);
  if (found == saved.end()) throw ModelError("it lacks '", name, "'");
  if (found->second.size() != sizeof(T)) throw ModelError("its '", name, "' is damaged");
  return values_of<T>(found->second)[0];
}

// Its number, and the parameters that it was laid out with.
void save_values(SavedWorld& saved, const WorldValues& values);
WorldValues saved_values(const SavedWorld& saved);

// How far a world has come.
struct WorldRecord {
  StepStatistics totals;
  StepStatistics last_frame;
  std::string error;  // why it has failed, if it has
};

void save_record(SavedWorld& saved, const WorldRecord& record);
WorldRecord saved_record(const SavedWorld& saved);

}  // namespace yasps

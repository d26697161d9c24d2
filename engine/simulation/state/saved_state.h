#pragma once

#include <map>
#include <string>
#include <vector>

namespace yasps {

// A copy of one world's state in the host's memory: named arrays of bytes, the same for every back end.
using SavedWorld = std::map<std::string, std::string>;
// One for each world of a simulation.
using SavedState = std::vector<SavedWorld>;

}  // namespace yasps

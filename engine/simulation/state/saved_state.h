#pragma once

#include <map>
#include <string>

namespace yasps {

// A copy of a simulation's state in the host's memory: named arrays of bytes, the same for every back end.
using SavedState = std::map<std::string, std::string>;

}  // namespace yasps

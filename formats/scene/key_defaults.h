#pragma once

// The defaults of a scene's keys. None is written here: each is read from a spec that was given nothing,
// which is also where the loader and the C++ API start.

#include <map>
#include <string>

namespace yasps {

// As JSON, which a scene may hold too, by section and then by key. A key is absent if it must be given, or if
// leaving it out means something that no value says.
using KeyDefaults = std::map<std::string, std::map<std::string, std::string>>;

const KeyDefaults& key_defaults();

}  // namespace yasps

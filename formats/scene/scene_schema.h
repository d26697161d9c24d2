#pragma once

#include <string>

#include "engine/spec/definitions.h"

namespace yasps {

// A JSON Schema (draft 7) of scene files, with the names and parameters of these definitions.
std::string scene_schema(const Definitions& definitions);

}  // namespace yasps

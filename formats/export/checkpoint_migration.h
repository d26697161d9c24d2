#pragma once

#include "engine/simulation/state/saved_state.h"

namespace yasps {

// Turns the state in a checkpoint of version 1 into that of version 2. Throws ModelError if it is damaged.
void migrate_from_version_1(SavedState& state);

}  // namespace yasps

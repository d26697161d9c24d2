#pragma once

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// Linear cells cannot bend without shearing, so a slender solid with only one or two across its thickness is
// far too stiff. Tells the user of that, unless the body states its `order`.
void note_if_coarse(const ModelContext& context, const Instance& instance);

}  // namespace yasps

#pragma once

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// Decides which scripted instances of one world yield, and at what pressure; see Yielding.
void choose_yield_pressures(const ModelContext& context, std::span<Instance> instances);

}  // namespace yasps

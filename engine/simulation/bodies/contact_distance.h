#pragma once

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// Sets the instances' `contact_distance` and `self_distance`: the scene's or, if that is automatic, a small
// part of each one's size. It sets their `breadth` too. Gives a note for each body whose edges
// are shorter than a stated distance.
void choose_contact_distances(const ModelContext& context, std::span<Instance> instances);

}  // namespace yasps

#pragma once

// Which elements of each kind an instance has.

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// Turns `elements` into the instance's own kind. In a planar scene `triangles` are what `tets` means too.
Over resolve(Over over, const Instance& instance);
// The corners, in the user's order, of an instance's elements of one kind (not Over::body).
std::vector<int> element_corners(const Instance& instance, Over over);
int corner_count(Over over, int dimension);

}  // namespace yasps

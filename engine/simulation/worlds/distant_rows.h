#pragma once

#include "engine/simulation/bodies/instance.h"

namespace yasps {

// For a parameter that has a row for each vertex of a body, or for each element: groups of rows that lie so
// far apart that no element, hinge or vertex's mass depends on two of them. The number of groups does not
// grow with the mesh. It is empty if no body has that many.
std::vector<std::vector<int>> distant_rows(std::span<const Instance> instances, int rows);

}  // namespace yasps

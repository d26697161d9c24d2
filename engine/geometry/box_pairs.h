#pragma once

#include <functional>
#include <span>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Calls visit(i, j) wherever first[i] and second[j] overlap or touch, until it returns false.
void visit_overlaps(std::span<const Bounds> first, std::span<const Bounds> second,
                    const std::function<bool(int, int)>& visit);

}  // namespace yasps

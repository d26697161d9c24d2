#pragma once

#include <set>

#include "engine/simulation/easing/start_geometry.h"

namespace yasps {

using BodyPairs = std::set<std::pair<int, int>>;

struct ShiftRules {
  // Which faults are left for a body that deforms to take up.
  enum class Leaves { none, pokes, all };

  Leaves leaves;
  double gap_share = 1;  // of the usual gap, for where there is no room for that
  double depth_share = kEasedShare;
};

// Translates whole bodies, as little as it can, until the `faulty` pairs are apart and no others have met.
// That strains nothing. Returns the pairs that it has left as they are, or nothing if it fails.
std::optional<BodyPairs> shift_apart(StartGeometry& geometry, const BodyPairs& faulty,
                                     const ShiftRules& rules);

}  // namespace yasps

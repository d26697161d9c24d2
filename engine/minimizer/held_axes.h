#pragma once

// A *held* value is one that the solver does not find, because a pin or a script prescribes it. One byte says
// which of a node's three values are held: none, all, or some of its axes, as on a roller.

#include <cstdint>

#include "engine/base/vec3.h"

namespace yasps {

using HeldAxes = std::uint8_t;

constexpr HeldAxes kWhollyHeld = 1;
// The flag of one axis. Several may be combined with `|`.
YASPS_HD constexpr HeldAxes held_axis(int axis) { return static_cast<HeldAxes>(2 << axis); }

YASPS_HD constexpr bool is_wholly_held(HeldAxes held) { return (held & kWhollyHeld) != 0; }
YASPS_HD constexpr bool holds_axis(HeldAxes held, int axis) {
  return (held & (kWhollyHeld | held_axis(axis))) != 0;
}

// Takes `on_held` along the axes that are held, and `on_free` along the others.
YASPS_HD inline Vec3 by_hold(HeldAxes held, Vec3 on_held, Vec3 on_free) {
  return {holds_axis(held, 0) ? on_held.x : on_free.x, holds_axis(held, 1) ? on_held.y : on_free.y,
          holds_axis(held, 2) ? on_held.z : on_free.z};
}
YASPS_HD inline Vec3 held_part(HeldAxes held, Vec3 v) { return by_hold(held, v, {}); }
YASPS_HD inline Vec3 free_part(HeldAxes held, Vec3 v) { return by_hold(held, {}, v); }

}  // namespace yasps

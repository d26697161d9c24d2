#pragma once

#include "engine/geometry/mass_properties.h"

namespace yasps {

// The space around which a surface winds more than half a time. Where its parts overlap, that is their union.
struct EnclosedVolume {
  Moments moments;
  // The mean, over that space, of the share of all directions in which the surface lies: 1 if it is closed,
  // and little more than a half for the hollow of a bent sheet.
  double enclosure = 0;
};

// By integration along parallel lines, to about 0.1% if the surface is closed and 1% if it is not. Its
// triangles must face outward.
EnclosedVolume enclosed_volume(std::span<const Vec3> vertices, const std::vector<Triangle>& triangles);

}  // namespace yasps

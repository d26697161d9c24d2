#pragma once

#include "app/viewer/render/camera.h"
#include "app/viewer/render/look.h"

namespace yasps {

struct Pick {
  int body;
  int cell;       // negative if what was hit is no part of an element
  Handle handle;  // whose target is the point that was hit
};

// The nearest point of a free body on the ray, unless scenery hides it. Rods and particles count as at least
// `slack` thick.
std::optional<Pick> pick(const Stage& stage, const Snapshot& snapshot, const Look& look, const Ray& ray,
                         double slack);

}  // namespace yasps

#pragma once

#include "engine/base/vec3.h"

namespace yasps {

// What a scene may leave out of a generated mesh.
struct GeneratorSpec {
  int cells = 1;         // along each axis of a box, grid or line
  int subdivisions = 2;  // of a sphere
  int segments = 24;     // around a cylinder or a capsule
  Vec3 plane_point;
  Vec3 plane_normal{0, 1, 0};
};

}  // namespace yasps

// What can be mended in a surface without moving a vertex or adding one.
#pragma once

#include <optional>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

struct MendedSurface {
  // For each vertex: itself, or an earlier one at the same place, which the triangles name instead.
  std::vector<int> stand_ins;
  // They face out of the solid. Flat ones, repeats and inner walls are left out.
  std::vector<Triangle> triangles;
  std::vector<bool> is_turned;  // for each of the source's triangles

  int welded = 0;
  int dropped = 0;  // for being flat or repeated
  int inner = 0;
};

// Neighbours are made to agree, and each piece then faces the side from which more rays escape (Takayama,
// Jacobson, Kavan and Sorkine-Hornung 2014). A hidden piece is a cavity if it is a shell that faces inward.
MendedSurface mend_surface(std::span<const Vec3> vertices, std::span<const Triangle> triangles);

// The rims of the holes, each in the order that a face across it would have. The triangles must agree with
// their neighbours.
std::vector<std::vector<int>> find_holes(const std::vector<Triangle>& triangles);

// With a patch across each hole. Nothing if that gives no closed surface.
std::optional<std::vector<Triangle>> patch_holes(std::span<const Vec3> vertices,
                                                 std::vector<Triangle> triangles);

}  // namespace yasps

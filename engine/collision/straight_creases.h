#pragma once

// Makes straight creases feel straight. Where a mesh divides one into several edges, a body that slides along
// it meets one vertex after another, and counts two edges at each. So the barrier has a bump there. On a mesh
// whose straight lines stay straight, one long edge takes the place of them all.

#include <span>

#include "engine/collision/collision_mesh.h"

namespace yasps {

// It may also be the border of a sheet, or a run of lone edges. All are numbered as in the collision mesh.
struct StraightCrease {
  Edge ends;
  std::vector<int> edges;           // two or more
  std::vector<int> inner_vertices;  // at which no other edge is exposed
};

// `rest` is for the collision mesh's vertices. Only the edges that are `exposed` are considered.
std::vector<StraightCrease> find_straight_creases(const CollisionMesh& mesh, std::span<const Vec3> rest,
                                                  const std::vector<bool>& exposed);

}  // namespace yasps

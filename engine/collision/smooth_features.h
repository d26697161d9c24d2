#pragma once

// Makes flat meshes feel flat. A barrier that is summed over all near pairs makes a flat mesh bumpy, for two
// reasons. A vertex near an inner edge counts once for each triangle there, and an edge that passes over an
// inner edge is pushed sideways by it. CellFeatures removes the first effect, and burying the inner edges
// removes the second. Both go by the mesh's shape at rest.

#include <cstdint>
#include <span>

#include "engine/collision/collision_mesh.h"

namespace yasps {

enum class Form : std::uint8_t {
  loose,  // its shape at rest says too little, so it has no smooth features
  sheet,  // it may be touched from either side
  solid,  // it is closed
};

// By inclusion and exclusion (Li et al. 2023, Convergent IPC), the barrier of a point against a smooth
// surface is
//
//   Σ triangles - Σ edges between them + Σ vertices that they surround
//
// and against a smooth line it is Σ edges - Σ vertices between them. Each correction is *owned* by one cell,
// so that it is made once.
struct CellFeatures {
  int edges[3] = {-1, -1, -1};     // from corner k to corner k + 1
  int vertices[3] = {-1, -1, -1};  // negative if its mesh is loose
  std::uint8_t own_edges = 0;      // bit k is set if it owns the correction for edge k
  std::uint8_t own_vertices = 0;   // and for corner k
};

// All are numbered as in the collision mesh.
struct SmoothFeatures {
  std::vector<CellFeatures> cells;  // its faces, then its lone edges, and then its lone points
  // An edge or a vertex is *buried* if its surface is flat there, or is a concave part of a solid. Nothing
  // can reach it without reaching a neighbouring feature at least as soon.
  std::vector<std::uint8_t> buried_edges;
  std::vector<std::uint8_t> buried_vertices;
};

// `rest` and `body_of` are for the full mesh's vertices, and `forms` for the bodies.
SmoothFeatures find_smooth_features(const CollisionMesh& mesh, std::span<const Vec3> rest,
                                    std::span<const int> body_of, std::span<const Form> forms);

}  // namespace yasps

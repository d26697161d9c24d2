#pragma once

// A barrier that is summed over all near pairs makes a flat mesh bumpy. A vertex that nears an inner edge
// counts once for each triangle there, and an edge that passes over one is pushed sideways. For meshes that
// keep their shape, this finds what removes both.

#include <cstdint>
#include <span>

#include "engine/collision/collision_mesh.h"

namespace yasps {

enum class Form : std::uint8_t {
  deforms,
  sheet,  // it keeps its shape, and may be touched from either side
  solid,  // it keeps its shape, and is closed
};

// By inclusion and exclusion, a point's barrier against a smooth surface is that of its triangles, less that
// of the edges between them, plus that of the vertices that those surround (Li et al. 2023, Convergent IPC).
// Along a line it is that of its edges, less that of the vertices between them. Each correction belongs to
// one cell.
struct CellFeatures {
  int edges[3] = {-1, -1, -1};     // from corner k to corner k + 1
  int vertices[3] = {-1, -1, -1};  // negative if its mesh deforms
  std::uint8_t own_edges = 0;      // a bit for each that it corrects for
  std::uint8_t own_vertices = 0;
};

// All are numbered as in the collision mesh.
struct SmoothFeatures {
  std::vector<CellFeatures> cells;  // its faces, then its lone edges, and then its lone points
  // An edge or a vertex is *buried* if its surface is flat there, or bends away into a solid's hollow.
  // Nothing can reach it without reaching another feature as soon.
  std::vector<std::uint8_t> buried_edges;
  std::vector<std::uint8_t> buried_vertices;
};

// `rest` and `body_of` are for the full mesh's vertices, and `forms` for the bodies.
SmoothFeatures find_smooth_features(const CollisionMesh& mesh, std::span<const Vec3> rest,
                                    std::span<const int> body_of, std::span<const Form> forms);

}  // namespace yasps

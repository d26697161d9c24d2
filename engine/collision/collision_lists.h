#pragma once

// The primitives that take part in collision, listed on the host in the order that the device keeps them in.

#include <span>
#include <vector>

#include "engine/collision/collision_mesh.h"
#include "engine/collision/collision_shapes.h"
#include "engine/collision/smooth_features.h"

namespace yasps {

// What collides, beyond the mesh's topology. Per-vertex arrays are over the full mesh.
struct CollisionSetup {
  std::vector<Vec3> rest;
  std::vector<int> body_of;
  std::vector<double> vertex_area;
  std::vector<double> edge_area;  // by the collision mesh's edges
  std::vector<Triangle> planes;   // see plane_distance
  std::vector<Form> forms;        // of each body; with none, all deform
  bool planar = false;            // then no two edges can meet before a vertex meets an edge
};

// Copies of one mesh that never meet. The mesh and the setups are numbered as one world alone would be.
struct CollisionWorlds {
  std::vector<const CollisionSetup*> setups;  // of each world; neighbours may share one
  // World after world, where each of its vertices is in the arrays of positions. Empty means in their own
  // order.
  std::span<const int> slots = {};
};

// All arrays go world after world, but for those by slot.
struct CollisionLists {
  CollisionLists(Device& device, const CollisionMesh& mesh, const CollisionWorlds& worlds,
                 const PairTable& table);

  WorldSizes each{};
  bool planar = false;
  std::vector<Cell> vertices;  // by body, and then by place
  std::vector<Cell> cells;
  std::vector<Cell> edges;
  std::vector<Cell> planes;
  std::vector<Vec3> rest;           // by slot
  std::vector<double> vertex_area;  // likewise
  std::vector<double> edge_area;
  // How far a vertex of each world may move before candidates are searched for again.
  std::vector<double> margins;
  // Empty if every mesh deforms; see CollisionShapes.
  std::vector<CellFeatures> features;
  std::vector<std::uint8_t> buried_edges;
  std::vector<std::uint8_t> buried_vertices;
  std::vector<double> area_caps;
};

}  // namespace yasps

#pragma once

// The vertices, cells, edges and planes that take part in collision. They are listed here on the host, in the
// order in which the broad phase keeps them on the device.

#include <span>
#include <vector>

#include "engine/collision/collision_mesh.h"
#include "engine/collision/collision_shapes.h"
#include "engine/collision/smooth_features.h"

namespace yasps {

// What collision needs to know beyond the mesh's topology. Arrays by vertex cover the full mesh.
struct CollisionSetup {
  std::vector<Vec3> rest;
  std::vector<int> body_of;
  std::vector<double> vertex_area;
  std::vector<double> edge_area;  // by the collision mesh's edges
  std::vector<Triangle> planes;   // three vertices each; see plane_distance
  std::vector<Form> forms;        // for each body; if it is empty, all are loose
  // For each of those bodies, whether long edges may stand for its straight creases; see straight_creases.h.
  std::vector<bool> stays_straight;
  bool planar = false;  // in a plane, no two edges can meet before a vertex meets an edge
};

// Copies of one mesh that never meet. The mesh and the setups are numbered as one world alone would be.
struct CollisionWorlds {
  std::vector<const CollisionSetup*> setups;  // of each world; neighbours may share one
  // The *slot* of each vertex, which is its index in the batch's arrays of positions, world after world. If
  // this is empty, each vertex's slot is its own number.
  std::span<const int> slots = {};
};

// Every array holds one world after another, except those that are indexed by slot.
struct CollisionLists {
  CollisionLists(Device& device, const CollisionMesh& mesh, const CollisionWorlds& worlds,
                 const PairTable& table);

  WorldSizes each{};  // the counts in each world
  bool planar = false;
  std::vector<Cell> vertices;  // sorted by body, and then by place in space
  std::vector<Cell> cells;     // triangles, lone edges and lone points
  std::vector<Cell> edges;     // the mesh's, and then one for each straight crease
  std::vector<Cell> planes;
  std::vector<Vec3> rest;           // by slot
  std::vector<double> vertex_area;  // likewise
  std::vector<double> edge_area;
  // How far a vertex of each world may move before candidates are searched for again.
  std::vector<double> margins;
  // Empty if every mesh is loose; see CollisionShapes.
  std::vector<CellFeatures> features;
  std::vector<std::uint8_t> buried_edges;
  std::vector<std::uint8_t> buried_vertices;
  std::vector<double> area_caps;
};

}  // namespace yasps

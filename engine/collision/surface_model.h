#pragma once

// A collision mesh as primitives of the symbolic model, with the areas of its vertices and edges as
// attributes. Those areas weight the contact barrier. If the rest positions are a target, the areas can be
// differentiated by them like any other attribute.

#include "engine/collision/collision_mesh.h"
#include "engine/model/scene.h"

namespace yasps {

struct SurfaceModel {
  // `rest` is a 3-vector on the full mesh's vertices. `width`, a scalar there, stands for the missing
  // dimensions of lone edges (length x width) and points (width²).
  SurfaceModel(Mesh& into, const CollisionMesh& mesh, const Attribute& rest, const Attribute& width);

  // Given the displacements of the DOF vertices, returns those of the surface's vertices; see
  // CollisionMesh::set_displacement_map.
  const Attribute& map_displacement(const Attribute& displacement) const;

  Mesh& owner;
  const CollisionMesh& mesh;
  Primitive& vertices;
  Primitive& edges;
  Primitive& faces;
  const Connectivity& to_full;
  const Attribute* vertex_area = nullptr;  // a third of its faces' area, and half of its lone edges'
  const Attribute* edge_area = nullptr;    // a third of its faces' area, or its own if it is lone
};

}  // namespace yasps

#pragma once

#include "engine/collision/collision_mesh.h"
#include "engine/model/scene.h"

namespace yasps {

// A collision mesh as primitives of the symbolic model, with its areas as attributes. The areas are the
// weights of contact; with rest positions that are a target, their derivatives come like any others.
struct SurfaceModel {
  // `rest` is a 3-vector on the full mesh's vertices. `width`, a scalar there, stands for the missing
  // dimensions of lone edges (length x width) and points (width²).
  SurfaceModel(Mesh& into, const CollisionMesh& mesh, const Attribute& rest, const Attribute& width);

  // The displacement of the surface's vertices, from one of the DOF vertices.
  const Attribute& map_displacement(const Attribute& displacement) const;

  Mesh& owner;
  const CollisionMesh& mesh;
  Primitive& vertices;
  Primitive& edges;
  Primitive& faces;
  const Connectivity& to_full;
  const Attribute* vertex_area = nullptr;  // a third of its faces' and half of its lone edges'
  const Attribute* edge_area = nullptr;    // a third of its faces'
};

}  // namespace yasps

#pragma once

#include "engine/geometry/mass_properties.h"
#include "engine/geometry/quadratic_mesh.h"
#include "engine/simulation/bodies/lattice_volume.h"
#include "engine/simulation/context/model_context.h"

namespace yasps {

// A body's mesh, checked and completed; its instances share it.
struct BodyShape {
  // Tets are positive. Triangles are the surface, outward on a solid; edges are those of rods.
  SimplexMesh mesh;
  Elements elements = Elements::tets;
  std::vector<int> points;  // that are particles
  bool from_tets = false;   // the source was a volume mesh
  int dimension = 3;
  std::vector<Edge> outline = {};  // of a planar solid, which is on its left

  std::vector<int> unused = {};  // vertices in no element, ascending

  // Of a solid whose surface had to be repaired: what that encloses, in the mesh's frame.
  std::optional<Moments> union_moments = {};
  // If tets of its own stand in for that surface: the surface, which is what is drawn. The mesh's vertices
  // begin with its own, and those that are no tet's corner are carried.
  std::optional<SimplexMesh> shown = {};
  std::vector<CarriedVertex> carried = {};  // ascending

  // Of a solid of second order. `mesh` is then the linear one on the same nodes, which is what contact sees.
  std::optional<QuadraticMesh> quadratic = {};

  // The vertex itself, unless it is carried.
  int stand_in(int vertex) const;

  // It fills space, so it has an inside.
  bool is_solid() const { return static_cast<int>(elements) == dimension; }
  // What contact sees.
  std::span<const Triangle> faces() const {
    return dimension == 3 ? mesh.triangles : std::span<const Triangle>();
  }
  std::vector<Edge> lone_edges() const;
};

// What the body's parameterization asks of its mesh.
enum class ShapeNeed {
  surface,  // it has no DOFs
  mass,     // its moments are enough
  elements,
};

// Throws InputError, at the body, for a mesh that cannot serve.
std::shared_ptr<const BodyShape> prepare_shape(ModelContext& context, const BodySpec& body,
                                               const MeshSpec& source, ShapeNeed need);

// Makes a mesh's tets positive, and its triangles their boundary. Returns how many were turned, or throws
// ModelError.
int finish_tets(SimplexMesh& mesh);

// The corners of the elements that carry mass, and how many each has.
std::pair<std::span<const int>, int> mass_elements(const BodyShape& shape);
// The same, but a quadratic cell is whole, with all its nodes. These are the elements that the user knows.
std::pair<std::span<const int>, int> whole_cells(const BodyShape& shape);

}  // namespace yasps

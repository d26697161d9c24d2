#pragma once

// The topology of what collides. The *full* mesh has all vertices, including those inside solids. The
// collision mesh has only its surface triangles, and its *codimensional* (lone) edges and points, which are
// those of rods and particles.

#include <span>
#include <vector>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Its vertices keep the order that they have in the full mesh. Everything that it returns is numbered by its
// own vertices, unless the name says "full".
class CollisionMesh {
 public:
  // One entry of a sparse matrix.
  struct Entry {
    int row;
    int column;
    double value;
  };

  // Takes faces, lone edges and lone points by their indices in the full mesh. The edges of the faces need
  // not be listed.
  CollisionMesh(int full_count, std::vector<Triangle> faces, const std::vector<Edge>& edges = {},
                const std::vector<int>& points = {});

  int vertex_count() const { return count_of(to_full_); }
  int full_count() const { return count_of(from_full_); }
  const std::vector<int>& to_full() const { return to_full_; }
  // For each full vertex, its number here, or -1 if it takes no part.
  const std::vector<int>& from_full() const { return from_full_; }

  const std::vector<Triangle>& faces() const { return faces_; }
  const std::vector<Edge>& edges() const { return edges_; }
  // Edge k of a face joins its corners k and k + 1.
  const std::vector<Triangle>& faces_to_edges() const { return faces_to_edges_; }
  // The edges in no face, and the vertices in no edge.
  const std::vector<int>& codimensional_edges() const { return codimensional_edges_; }
  const std::vector<int>& codimensional_vertices() const { return codimensional_vertices_; }

  std::vector<std::vector<int>> vertex_neighbors() const;
  std::vector<std::vector<int>> vertex_edges() const;
  std::vector<std::vector<int>> vertex_faces() const;
  std::vector<std::vector<int>> edge_faces() const;
  // The boundary edges are those in exactly one face. The boundary vertices are their ends, and the loose
  // ends of lone edges.
  std::vector<bool> boundary_edges() const;
  std::vector<bool> boundary_vertices() const;

  // By default the full mesh's vertices are the DOFs. A displacement map says instead that full vertex `row`
  // moves by `value` times the displacement of DOF vertex `column`, as in a cage.
  void set_displacement_map(int dof_vertices, const std::vector<Entry>& map);
  // The map from the DOF vertices to this mesh's vertices, sorted by row.
  const std::vector<Entry>& displacement_map() const { return map_; }

  std::vector<Vec3> vertices(std::span<const Vec3> full_positions) const;
  std::vector<Vec3> map_displacements(std::span<const Vec3> dof_displacements) const;
  // These take derivatives by this mesh's vertices to derivatives by the DOF vertices, by the chain rule
  // through the displacement map. The Hessian has three rows for each vertex.
  std::vector<Vec3> to_full_gradient(std::span<const Vec3> gradient) const;
  std::vector<Entry> to_full_hessian(std::span<const Entry> hessian) const;

 private:
  std::vector<int> to_full_;
  std::vector<int> from_full_;
  std::vector<Triangle> faces_;
  std::vector<Edge> edges_;
  std::vector<Triangle> faces_to_edges_;
  std::vector<int> codimensional_edges_;
  std::vector<int> codimensional_vertices_;
  int dof_vertices_;
  std::vector<Entry> map_;
};

}  // namespace yasps

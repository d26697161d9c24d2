#pragma once

// Simplices of second order. Each has its corners, and then a node on each of its edges, in VTK's order.

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

constexpr int kMostCellNodes = 10;

YASPS_HD constexpr int quadratic_nodes(int corners) { return corners * (corners + 1) / 2; }
// Of a segment, a triangle or a tet.
YASPS_HD constexpr int quadratic_corners(int nodes) { return nodes == 3 ? 2 : (nodes == 6 ? 3 : 4); }

// The corners at the ends of a simplex's edges: 01, 12, 02, and for a tet 03, 13, 23.
YASPS_HD constexpr int edge_start(int edge) { return edge < 3 ? edge % 2 : edge - 3; }
YASPS_HD constexpr int edge_end(int edge) { return edge < 3 ? (edge == 0 ? 1 : 2) : 3; }

// Gauss's rule of second degree has a point near each corner, and equal weights.
struct Barycentric {
  int corners;
  double at[4];

  YASPS_HD static Barycentric gauss_point(int corners, int near) {
    const double far = (1 - 1 / std::sqrt(corners + 1.0)) / corners;
    Barycentric point{corners, {far, far, far, far}};
    point.at[near] = 1 - (corners - 1) * far;
    return point;
  }

  // A node's shape function here.
  YASPS_HD double shape(int node) const {
    if (node < corners) return at[node] * (2 * at[node] - 1);
    return 4 * at[edge_start(node - corners)] * at[edge_end(node - corners)];
  }

  // Its derivative along the edge from the first corner to another.
  YASPS_HD double slope(int node, int corner) const { return partial(node, corner) - partial(node, 0); }

  // The area in the xy plane, or the volume, that a cell would have if all of it were mapped as it is here.
  YASPS_HD double measure(const Vec3* x, const int* nodes) const {
    Mat3 edges{{}, {}, {0, 0, corners == 3 ? 1.0 : 0.0}};
    for (int corner = 1; corner < corners; ++corner) {
      for (int node = 1; node < quadratic_nodes(corners); ++node)
        edges[corner - 1] += slope(node, corner) * (x[nodes[node]] - x[nodes[0]]);
    }
    return determinant(edges) / (corners == 3 ? 2 : 6);
  }

 private:
  YASPS_HD double partial(int node, int corner) const {
    if (node < corners) return node == corner ? 4 * at[node] - 1 : 0;
    const int start = edge_start(node - corners);
    const int end = edge_end(node - corners);
    return corner == start ? 4 * at[end] : (corner == end ? 4 * at[start] : 0);
  }
};

// The same by Gauss's rule.
YASPS_HD inline double quadratic_measure(const Vec3* x, const int* nodes, int corners) {
  double sum = 0;
  for (int near = 0; near < corners; ++near) sum += Barycentric::gauss_point(corners, near).measure(x, nodes);
  return sum / corners;
}

// The linear triangles that cover a quadratic triangle, or the faces of a quadratic tet, by the places of
// their nodes. A cell with any other number of nodes has none.
std::span<const Triangle> quadratic_cell_triangles(int nodes);

// A solid's cells and boundary.
struct QuadraticMesh {
  int corners = 4;  // of a cell
  int first_edge_node = 0;
  std::vector<Edge> edges;  // ascending; the node of each follows from its place
  std::vector<int> cells;
  std::vector<int> faces;  // or, in a plane, the segments of the outline

  int cell_nodes() const { return quadratic_nodes(corners); }
  int cell_count() const { return count_of(cells) / cell_nodes(); }
  std::span<const int> cell(int index) const {
    return std::span(cells).subspan(static_cast<std::size_t>(index) * cell_nodes(), cell_nodes());
  }
  // The linear cells that each is split into.
  int pieces() const { return corners == 4 ? 8 : 4; }

  // Adds to some corners, which ascend, the nodes of the edges between them. If they only mark part of the
  // boundary, edges that cut through the solid are left out.
  void add_edge_nodes(std::vector<int>& vertices) const;
};

// Adds a node on each edge of a solid, and splits its cells and its boundary at those, so that the mesh is
// the linear one on the same nodes. Cell c becomes those from `pieces() * c` on. `outline` is that of a
// planar solid, and otherwise empty. Throws ModelError if a curved cell folds over.
QuadraticMesh make_quadratic(SimplexMesh& mesh, std::vector<Edge>& outline);

// The integrals of the products of a cell's shape functions, by rows. They add up to its area or volume.
std::vector<double> shape_products(std::span<const Vec3> vertices, std::span<const int> cell);

}  // namespace yasps

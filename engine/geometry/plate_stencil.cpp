#include "engine/geometry/plate_stencil.h"

#include <algorithm>

#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// Two triangles that share the diagonal from corner 0 to corner 2.
struct QuadCell {
  std::array<int, 4> corners;
  std::array<int, 2> triangles;

  Edge side(int k) const {
    const auto [low, high] = std::minmax(corners[k], corners[(k + 1) % 4]);
    return {low, high};
  }
};

// Whether the other diagonal would describe the surface as well.
bool has_two_diagonals(Vec3 a, Vec3 b, Vec3 c, Vec3 d) {
  constexpr double kMostDiagonalRatio = 1.3;
  constexpr double kLeastFoldCosine = 0.94;  // of 20 degrees
  const double diagonal = norm(c - a);
  const double other = norm(d - b);
  const Vec3 first = cross(b - a, c - a);
  const Vec3 second = cross(c - a, d - a);
  return diagonal > std::max({norm(b - a), norm(c - b), norm(d - c), norm(a - d)}) * (1 + 1e-9) &&
         std::max(diagonal, other) < kMostDiagonalRatio * std::min(diagonal, other) &&
         dot(first, second) > kLeastFoldCosine * norm(first) * norm(second) &&
         2 * std::min(norm(cross(b - a, d - a)), norm(cross(b - c, d - c))) >
             std::min(norm(first), norm(second));
}

// No triangle is in two, since a diagonal is its longest side.
std::vector<QuadCell> quad_cells(std::span<const Vec3> x, const std::vector<Triangle>& triangles) {
  std::vector<QuadCell> cells;
  for (const auto& [edge, star] : edge_stars(triangles)) {
    if (star.size() != 2) continue;
    const auto [a, c] = runs_along(triangles[star[0]], edge) ? Edge{edge[1], edge[0]} : edge;
    const int b = opposite_vertex(triangles[star[0]], edge);
    const int d = opposite_vertex(triangles[star[1]], edge);
    if (has_two_diagonals(x[a], x[b], x[c], x[d])) cells.push_back({{a, b, c, d}, {star[0], star[1]}});
  }
  return cells;
}

}  // namespace

// The first cell of each connected set keeps its diagonal, and passes its direction on, breadth first. The
// diagonals of two neighbours are parallel if they meet different ends of their common side.
std::vector<Triangle> with_parallel_diagonals(std::span<const Vec3> vertices,
                                              std::vector<Triangle> triangles) {
  const std::vector<QuadCell> cells = quad_cells(vertices, triangles);
  std::vector<std::pair<Edge, int>> sides;
  for (int cell = 0; cell < count_of(cells); ++cell) {
    for (int k = 0; k < 4; ++k) sides.emplace_back(cells[cell].side(k), cell);
  }
  std::ranges::sort(sides);
  std::vector<int> starts(cells.size(), -1);  // the corner, 0 or 1, from which each cell's diagonal runs
  std::vector<int> queue;
  std::size_t next = 0;
  for (int seed = 0; seed < count_of(cells); ++seed) {
    if (starts[seed] >= 0) continue;
    starts[seed] = 0;
    for (queue.push_back(seed); next < queue.size(); ++next) {
      const QuadCell& cell = cells[queue[next]];
      const int start = starts[queue[next]];
      const auto [a, b, c, d] = cell.corners;
      if (start == 1) {
        triangles[cell.triangles[0]] = {a, b, d};
        triangles[cell.triangles[1]] = {b, c, d};
      }
      for (int k = 0; k < 4; ++k) {
        const int free_end = cell.corners[k % 2 == start ? (k + 1) % 4 : k];
        for (auto side = std::ranges::lower_bound(sides, std::pair{cell.side(k), 0});
             side != sides.end() && side->first == cell.side(k); ++side) {
          if (starts[side->second] >= 0) continue;
          const std::array<int, 4>& corners = cells[side->second].corners;
          starts[side->second] = corners[0] == free_end || corners[2] == free_end ? 0 : 1;
          queue.push_back(side->second);
        }
      }
    }
  }
  return triangles;
}

// Let a uniform curvature be the sum of c[j] n nᵀ over the normals n of the triangle's sides. The angles over
// their widths are then (I + E) c, and the plain element takes them for c. That is too stiff, and solving for
// c is about as much too soft, since the moments of neighbours then do not balance. So half of E is undone.
// That share was found with plates on random Delaunay meshes and on jittered grids.
Mat3 curvature_correction(std::span<const Vec3> patch) {
  const Vec3 normal = normalized(cross(patch[1] - patch[0], patch[2] - patch[0]));
  Mat3 tangents;
  for (int k = 0; k < 3; ++k) tangents[k] = normalized(patch[(k + 1) % 3] - patch[k]);
  Mat3 defect;
  double squared_size = 0;
  for (int k = 0; k < 3; ++k) {
    const Vec3 own = patch[(k + 2) % 3];
    if (norm(patch[3 + k] - own) == 0) continue;
    const Vec3 half_side = (patch[(k + 1) % 3] - patch[k]) / 2;
    // The two far corners from the middle of the side, with the neighbour unfolded into the plane.
    const Vec3 inside = own - patch[k] - half_side;
    const Vec3 folded = patch[3 + k] - patch[k] - half_side;
    const double inner_height = norm(cross(inside, tangents[k]));
    const double outer_height = norm(cross(folded, tangents[k]));
    const Vec3 outside = dot(folded, tangents[k]) * tangents[k] - outer_height * cross(normal, tangents[k]);
    for (int j = 0; j < 3; ++j) {
      const Vec3 across = cross(normal, tangents[j]);
      const auto rise = [&](Vec3 p) {
        return std::pow(dot(p, across), 2) - std::pow(dot(half_side, across), 2);
      };
      defect[k][j] =
          (rise(inside) / inner_height + rise(outside) / outer_height) / (inner_height + outer_height) -
          (j == k ? 1 : 0);
    }
    squared_size += squared_norm(defect[k]);
  }
  if (!is_finite(defect)) return Mat3::identity();
  // With a norm of at most a half, the inverse is well conditioned on any mesh.
  return inverse(Mat3::identity() + (0.5 / std::max(1.0, std::sqrt(squared_size))) * defect);
}

}  // namespace yasps

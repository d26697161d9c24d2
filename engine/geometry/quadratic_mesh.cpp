#include "engine/geometry/quadratic_mesh.h"

#include <utility>

#include "engine/base/error.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

// The four triangles on a quadratic triangle's nodes.
constexpr std::array<Triangle, 4> kTriangleQuarters{{{0, 3, 5}, {3, 1, 4}, {5, 4, 2}, {3, 4, 5}}};
// The nodes of a quadratic tet's faces, which face outward.
constexpr std::array<std::array<int, 6>, 4> kQuadraticTetFaces{
    {{0, 2, 1, 6, 5, 4}, {0, 1, 3, 4, 8, 7}, {1, 2, 3, 5, 9, 8}, {0, 3, 2, 7, 9, 6}}};

Edge ascending(int a, int b) { return {std::min(a, b), std::max(a, b)}; }

// Negative if there is no such edge.
int node_between(const QuadraticMesh& mesh, int a, int b) {
  const auto found = std::ranges::lower_bound(mesh.edges, ascending(a, b));
  if (found == mesh.edges.end() || *found != ascending(a, b)) return -1;
  return mesh.first_edge_node + static_cast<int>(found - mesh.edges.begin());
}

std::vector<int> with_edge_nodes(const QuadraticMesh& mesh, std::span<const int> simplices, int corners) {
  std::vector<int> nodes;
  for (const int* corner = simplices.data(); corner != simplices.data() + simplices.size();
       corner += corners) {
    nodes.insert(nodes.end(), corner, corner + corners);
    for (int edge = 0; edge < quadratic_nodes(corners) - corners; ++edge)
      nodes.push_back(node_between(mesh, corner[edge_start(edge)], corner[edge_end(edge)]));
  }
  return nodes;
}

std::vector<Triangle> quartered(std::span<const int> nodes) {
  std::vector<Triangle> triangles;
  for (std::size_t first = 0; first < nodes.size(); first += quadratic_nodes(3)) {
    for (const auto& [a, b, c] : kTriangleQuarters)
      triangles.push_back({nodes[first + a], nodes[first + b], nodes[first + c]});
  }
  return triangles;
}

// A tet at each corner, and four about the shortest diagonal of the octahedron that is left.
void append_eighths(std::span<const Vec3> x, std::span<const int> node, std::vector<Tet>& tets) {
  constexpr std::array<Tet, 4> kAtCorners{{{0, 4, 6, 7}, {4, 1, 5, 8}, {6, 5, 2, 9}, {7, 8, 9, 3}}};
  // The ends of a diagonal, and then the nodes around it.
  constexpr std::array<std::array<int, 6>, 3> kDiagonals{
      {{4, 9, 5, 6, 7, 8}, {5, 7, 4, 8, 9, 6}, {6, 8, 4, 5, 9, 7}}};
  for (const auto& [a, b, c, d] : kAtCorners) tets.push_back({node[a], node[b], node[c], node[d]});
  // Rounding must not choose between diagonals of one length.
  const auto length = [&](const auto& ring) { return norm(x[node[ring[0]]] - x[node[ring[1]]]); };
  std::array<int, 6> ring = kDiagonals[0];
  for (const std::array<int, 6>& other : kDiagonals)
    ring = length(other) < 0.999 * length(ring) ? other : ring;
  for (int k = 0; k < 4; ++k)
    tets.push_back({node[ring[0]], node[ring[1]], node[ring[2 + k]], node[ring[2 + (k + 1) % 4]]});
}

void split_texture(const QuadraticMesh& quadratic, std::span<const int> triangles, SimplexMesh& mesh) {
  std::vector<int> uvs;
  std::map<Edge, int> between;
  for (std::size_t t = 0; t < mesh.texture.size(); ++t) {
    const std::size_t first = uvs.size();
    for (int k = 0; k < 3; ++k) uvs.push_back(mesh.texture[t].uv_of(triangles[first + k]));
    for (int edge = 0; edge < 3; ++edge) {
      const Edge ends = ascending(uvs[first + edge_start(edge)], uvs[first + edge_end(edge)]);
      if (ends[0] >= 0 && between.try_emplace(ends, count_of(mesh.uvs)).second)
        mesh.uvs.push_back(0.5 * (mesh.uvs[ends[0]] + mesh.uvs[ends[1]]));
      uvs.push_back(ends[0] >= 0 ? between.at(ends) : -1);
    }
  }
  mesh.texture.clear();
  const std::vector<Triangle> corners = quartered(quadratic.corners == 4 ? quadratic.faces : quadratic.cells);
  for (const Triangle& own : quartered(uvs)) mesh.texture.push_back({corners[mesh.texture.size()], own});
}

void require_unfolded(const QuadraticMesh& quadratic, const SimplexMesh& mesh) {
  for (int c = 0; c < quadratic.cell_count(); ++c) {
    bool is_sound = true;
    for (int near = 0; near < quadratic.corners; ++near) {
      const Barycentric point = Barycentric::gauss_point(quadratic.corners, near);
      is_sound = is_sound && point.measure(mesh.vertices.data(), quadratic.cell(c).data()) > 0;
    }
    for (int piece = c * quadratic.pieces(); piece < (c + 1) * quadratic.pieces(); ++piece) {
      const std::span<const Vec3> x = mesh.vertices;
      const auto turn = [&](const Triangle& t) { return cross(x[t[1]] - x[t[0]], x[t[2]] - x[t[0]]).z; };
      is_sound = is_sound && (quadratic.corners == 4 ? signed_volume(x, mesh.tets[piece])
                                                     : turn(mesh.triangles[piece])) > 0;
    }
    if (!is_sound)
      throw ModelError("the edges of ", quadratic.corners == 4 ? "tet " : "triangle ", c,
                       " are so curved that it folds over; mesh it finer there, or use only its corners with "
                       "`order: 1`");
  }
}

// Gauss and Legendre's rule of four points along each axis of a cube that is collapsed onto the simplex.
std::vector<std::pair<Barycentric, double>> fine_rule(int corners) {
  constexpr std::array kPlaces{0.06943184420297371, 0.33000947820757187, 0.6699905217924281,
                               0.9305681557970262};
  constexpr std::array kWeights{0.17392742256872692, 0.32607257743127305, 0.32607257743127305,
                                0.17392742256872692};
  std::vector<std::pair<Barycentric, double>> rule;
  for (int k = 0; k < 1 << 2 * (corners - 1); ++k) {
    auto& [point, weight] = rule.emplace_back(Barycentric{corners, {1}}, 1.0);
    for (int axis = 1; axis < corners; ++axis) {
      const int place = k >> 2 * (axis - 1) & 3;
      weight *= axis * point.at[0] * kWeights[place];
      point.at[axis] = point.at[0] * kPlaces[place];
      point.at[0] -= point.at[axis];
    }
  }
  return rule;
}

}  // namespace

std::span<const Triangle> quadratic_cell_triangles(int nodes) {
  static const std::vector<Triangle> kOfTet =
      quartered({kQuadraticTetFaces[0].data(), kQuadraticTetFaces.size() * kQuadraticTetFaces[0].size()});
  if (nodes == quadratic_nodes(3)) return kTriangleQuarters;
  return nodes == quadratic_nodes(4) ? kOfTet : std::span<const Triangle>();
}

void QuadraticMesh::add_edge_nodes(std::vector<int>& vertices) const {
  if (vertices.empty() || vertices.back() >= first_edge_node) return;
  std::vector<bool> is_given(first_edge_node);
  for (const int vertex : vertices) is_given[vertex] = true;
  std::vector<bool> is_outer(first_edge_node + edges.size());
  for (const int node : faces) is_outer[node] = true;
  std::vector<bool> is_in_whole_cell(first_edge_node);
  for (int c = 0; c < cell_count(); ++c) {
    if (!std::ranges::all_of(cell(c).first(corners), [&](int corner) { return is_given[corner]; })) continue;
    for (const int corner : cell(c).first(corners)) is_in_whole_cell[corner] = true;
  }
  const bool marks_boundary = std::ranges::all_of(vertices, [&](int v) { return is_outer[v]; }) &&
                              !std::ranges::all_of(vertices, [&](int v) { return is_in_whole_cell[v]; });
  for (int e = 0; e < count_of(edges); ++e) {
    if (is_given[edges[e][0]] && is_given[edges[e][1]] && (!marks_boundary || is_outer[first_edge_node + e]))
      vertices.push_back(first_edge_node + e);
  }
}

QuadraticMesh make_quadratic(SimplexMesh& mesh, std::vector<Edge>& outline) {
  const bool is_planar = mesh.tets.empty();
  QuadraticMesh result{is_planar ? 3 : 4, count_of(mesh.vertices),
                       is_planar ? edges_of(mesh.triangles) : edges_of(mesh.tets)};
  for (const auto& [a, b] : result.edges)
    mesh.vertices.push_back(0.5 * (mesh.vertices[a] + mesh.vertices[b]));
  for (const auto& [ends, offset] : std::exchange(mesh.bulges, {})) {
    if (const int node = node_between(result, ends[0], ends[1]); node >= 0) mesh.vertices[node] += offset;
  }
  result.cells = with_edge_nodes(result, is_planar ? flat(mesh.triangles) : flat(mesh.tets), result.corners);
  result.faces =
      with_edge_nodes(result, is_planar ? flat(outline) : flat(mesh.triangles), result.corners - 1);
  for (auto& group : mesh.groups) {
    sort_unique(group.second);
    result.add_edge_nodes(group.second);
  }

  const std::vector<int>& triangles = is_planar ? result.cells : result.faces;
  split_texture(result, triangles, mesh);
  mesh.triangles = quartered(triangles);
  mesh.tets.clear();
  for (int c = 0; !is_planar && c < result.cell_count(); ++c)
    append_eighths(mesh.vertices, result.cell(c), mesh.tets);
  outline.clear();
  for (std::size_t k = 0; is_planar && k < result.faces.size(); k += 3) {
    outline.push_back({result.faces[k], result.faces[k + 2]});
    outline.push_back({result.faces[k + 2], result.faces[k + 1]});
  }
  for (const double region : std::exchange(mesh.regions, {}))
    mesh.regions.insert(mesh.regions.end(), result.pieces(), region);
  require_unfolded(result, mesh);
  return result;
}

std::vector<double> shape_products(std::span<const Vec3> vertices, std::span<const int> cell) {
  static const std::array kRules{fine_rule(3), fine_rule(4)};
  const int nodes = count_of(cell);
  const int corners = quadratic_corners(nodes);
  const auto integrate = [](int of_corners, const auto& measure) {
    const int count = quadratic_nodes(of_corners);
    std::vector<double> products(static_cast<std::size_t>(count) * count);
    for (const auto& [point, weight] : kRules[of_corners - 3]) {
      const double share = weight * measure(point);
      for (int k = 0; k < count * count; ++k)
        products[k] += share * point.shape(k / count) * point.shape(k % count);
    }
    return products;
  };
  const auto measure = [&](const Barycentric& point) { return point.measure(vertices.data(), cell.data()); };
  for (int edge = 0; edge < nodes - corners; ++edge) {
    const Vec3 start = vertices[cell[edge_start(edge)]];
    const Vec3 end = vertices[cell[edge_end(edge)]];
    if (norm(vertices[cell[corners + edge]] - 0.5 * (start + end)) > 1e-9 * norm(end - start))
      return integrate(corners, measure);
  }
  const auto one = [](const Barycentric& /*point*/) { return 1.0; };
  static const std::array kOfStraightCells{integrate(3, one), integrate(4, one)};
  std::vector<double> products = kOfStraightCells[corners - 3];
  const double size = measure(Barycentric::gauss_point(corners, 0));
  for (double& product : products) product *= size;
  return products;
}

}  // namespace yasps

// Extracts the colliding part of a mesh, and maps values between it and the full mesh. It runs on the host.

#include "engine/collision/collision_mesh.h"

#include <algorithm>
#include <map>

#include "engine/base/error.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

template <std::size_t N>
std::vector<std::vector<int>> incident_cells(int count, const std::vector<std::array<int, N>>& cells) {
  std::vector<std::vector<int>> lists(count);
  for (int c = 0; c < count_of(cells); ++c) {
    for (const int corner : cells[c]) lists[corner].push_back(c);
  }
  return lists;
}

std::vector<int> absent_from(int count, std::span<const int> present) {
  std::vector<bool> seen(count);
  for (const int index : present) seen[index] = true;
  std::vector<int> absent;
  for (int i = 0; i < count; ++i) {
    if (!seen[i]) absent.push_back(i);
  }
  return absent;
}

void require_index(int index, int count) {
  if (index < 0 || index >= count)
    throw ModelError("the index ", index, " is not among ", count, " vertices");
}

void require_size(std::size_t given, int expected) {
  if (given != static_cast<std::size_t>(expected))
    throw ModelError("expected ", expected, " vertices, not ", given);
}

}  // namespace

CollisionMesh::CollisionMesh(int full_count, std::vector<Triangle> faces, const std::vector<Edge>& edges,
                             const std::vector<int>& points)
    : from_full_(full_count, -1), faces_(std::move(faces)), dof_vertices_(full_count) {
  // Mark the vertices that are used, and then number them in the full mesh's order.
  for (const std::span<const int> indices : {flat(faces_), flat(edges), std::span(points)}) {
    for (const int index : indices) {
      require_index(index, full_count);
      from_full_[index] = 0;
    }
  }
  for (int full = 0; full < full_count; ++full) {
    if (from_full_[full] < 0) continue;
    from_full_[full] = vertex_count();
    map_.push_back({vertex_count(), full, 1});
    to_full_.push_back(full);
  }
  for (Triangle& face : faces_) face = {from_full_[face[0]], from_full_[face[1]], from_full_[face[2]]};
  const auto ordered = [](int a, int b) { return Edge{std::min(a, b), std::max(a, b)}; };
  edges_ = edges_of(faces_);
  for (const auto& [a, b] : edges) edges_.push_back(ordered(from_full_[a], from_full_[b]));
  if (!edges.empty()) sort_unique(edges_);
  for (const Triangle& face : faces_) {
    Triangle& sides = faces_to_edges_.emplace_back();
    for (int k = 0; k < 3; ++k)
      sides[k] = lower_bound_index(edges_.data(), 0, count_of(edges_), ordered(face[k], face[(k + 1) % 3]));
  }
  codimensional_edges_ = absent_from(count_of(edges_), flat(faces_to_edges_));
  codimensional_vertices_ = absent_from(vertex_count(), flat(edges_));
}

std::vector<std::vector<int>> CollisionMesh::vertex_edges() const {
  return incident_cells(vertex_count(), edges_);
}
std::vector<std::vector<int>> CollisionMesh::vertex_faces() const {
  return incident_cells(vertex_count(), faces_);
}
std::vector<std::vector<int>> CollisionMesh::edge_faces() const {
  return incident_cells(count_of(edges_), faces_to_edges_);
}

std::vector<std::vector<int>> CollisionMesh::vertex_neighbors() const {
  std::vector<std::vector<int>> lists = vertex_edges();
  for (int v = 0; v < vertex_count(); ++v) {
    for (int& entry : lists[v]) entry = edges_[entry][0] + edges_[entry][1] - v;
  }
  return lists;
}

std::vector<bool> CollisionMesh::boundary_edges() const {
  std::vector<bool> flags;
  for (const auto& faces : edge_faces()) flags.push_back(faces.size() == 1);
  return flags;
}

std::vector<bool> CollisionMesh::boundary_vertices() const {
  const std::vector<bool> on_boundary = boundary_edges();
  std::vector<bool> flags;
  for (const auto& edges : vertex_edges()) {
    flags.push_back(edges.size() == 1 || std::ranges::any_of(edges, [&](int e) { return on_boundary[e]; }));
  }
  return flags;
}

void CollisionMesh::set_displacement_map(int dof_vertices, const std::vector<Entry>& map) {
  std::vector<Entry> composed;
  for (const auto& [row, column, value] : map) {
    require_index(row, full_count());
    require_index(column, dof_vertices);
    if (from_full_[row] >= 0) composed.push_back({from_full_[row], column, value});
  }
  std::ranges::stable_sort(composed, {}, &Entry::row);
  map_ = std::move(composed);
  dof_vertices_ = dof_vertices;
}

std::vector<Vec3> CollisionMesh::vertices(std::span<const Vec3> full_positions) const {
  require_size(full_positions.size(), full_count());
  std::vector<Vec3> result(vertex_count());
  for (int v = 0; v < vertex_count(); ++v) result[v] = full_positions[to_full_[v]];
  return result;
}

std::vector<Vec3> CollisionMesh::map_displacements(std::span<const Vec3> dof_displacements) const {
  require_size(dof_displacements.size(), dof_vertices_);
  std::vector<Vec3> result(vertex_count());
  for (const auto& [row, column, value] : map_) result[row] += value * dof_displacements[column];
  return result;
}

std::vector<Vec3> CollisionMesh::to_full_gradient(std::span<const Vec3> gradient) const {
  require_size(gradient.size(), vertex_count());
  std::vector<Vec3> result(dof_vertices_);
  for (const auto& [row, column, value] : map_) result[column] += value * gradient[row];
  return result;
}

// Computes Wᵀ H W, where W is the displacement map, applied to each of the three coordinates.
std::vector<CollisionMesh::Entry> CollisionMesh::to_full_hessian(std::span<const Entry> hessian) const {
  const auto row_of = [&](int scalar) {
    require_index(scalar < 0 ? scalar : scalar / 3, vertex_count());
    return std::span(std::ranges::lower_bound(map_, scalar / 3, {}, &Entry::row),
                     std::ranges::upper_bound(map_, scalar / 3, {}, &Entry::row));
  };
  std::map<std::pair<int, int>, double> sums;
  for (const auto& [row, column, value] : hessian) {
    for (const Entry& left : row_of(row)) {
      for (const Entry& right : row_of(column)) {
        sums[{3 * left.column + row % 3, 3 * right.column + column % 3}] += left.value * value * right.value;
      }
    }
  }
  std::vector<Entry> result;
  result.reserve(sums.size());
  for (const auto& [place, value] : sums) result.push_back({place.first, place.second, value});
  return result;
}

}  // namespace yasps

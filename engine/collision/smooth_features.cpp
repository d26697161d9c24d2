// Classifies the edges and vertices of each mesh that is not loose, by the angles of the surface at rest.

#include "engine/collision/smooth_features.h"

#include <algorithm>

namespace yasps {
namespace {

// A surface that bends by less than these, in radians, counts as flat and as smooth. The first allows for a
// flat mesh that was saved in single precision.
constexpr double kFlatBend = 2e-3;
constexpr double kSmoothBend = 0.6;

double angle_between(Vec3 a, Vec3 b) { return std::atan2(norm(cross(a, b)), dot(a, b)); }

class FeatureFinder {
 public:
  FeatureFinder(const CollisionMesh& mesh, std::span<const Vec3> rest, std::span<const int> body_of,
                std::span<const Form> forms)
      : mesh_(mesh), x_(mesh.vertices(rest)), body_of_(body_of), forms_(forms), volumes_(forms.size()) {
    std::vector<int> origins(forms.size(), -1);
    for (const auto& [a, b, c] : mesh.faces()) {
      int& origin = origins[body(a)];
      if (origin < 0) origin = a;
      volumes_[body(a)] += dot(x_[a] - x_[origin], cross(x_[b] - x_[a], x_[c] - x_[a]));
    }
  }

  SmoothFeatures find() {
    list_cells();
    result_.buried_edges.resize(mesh_.edges().size());
    result_.buried_vertices.resize(x_.size());
    const std::vector<std::vector<int>> edge_faces = mesh_.edge_faces();
    std::vector<bool> is_smooth(edge_faces.size());
    for (int e = 0; e < count_of(edge_faces); ++e) {
      if (edge_faces[e].size() == 2 && form(mesh_.edges()[e][0]) != Form::loose)
        is_smooth[e] = classify_edge(e, edge_faces[e][0], edge_faces[e][1]);
    }
    const std::vector<std::vector<int>> vertex_edges = mesh_.vertex_edges();
    for (int v = 0; v < count_of(x_); ++v) {
      const std::vector<int>& edges = vertex_edges[v];
      if (edges.empty() || form(v) == Form::loose) continue;
      if (edges.size() == 2 && edge_faces[edges[0]].empty() && edge_faces[edges[1]].empty())
        classify_bend(v, edges[0], edges[1]);
      // A vertex is corrected for if the surface is smooth all around it, and buried if all its edges are.
      if (std::ranges::all_of(edges, [&](int e) { return is_smooth[e]; }))
        own_vertex(edge_faces[edges[0]][0], v);
      if (std::ranges::all_of(edges, [&](int e) { return result_.buried_edges[e] != 0; }))
        result_.buried_vertices[v] = 1;
    }
    return std::move(result_);
  }

 private:
  int body(int vertex) const { return body_of_[mesh_.to_full()[vertex]]; }
  Form form(int vertex) const { return forms_[body(vertex)]; }

  void list_cells() {
    for (std::size_t f = 0; f < mesh_.faces().size(); ++f) {
      CellFeatures& cell = result_.cells.emplace_back();
      if (form(mesh_.faces()[f][0]) == Form::loose) continue;
      std::ranges::copy(mesh_.faces_to_edges()[f], cell.edges);
      std::ranges::copy(mesh_.faces()[f], cell.vertices);
    }
    for (const int e : mesh_.codimensional_edges()) {
      CellFeatures& cell = result_.cells.emplace_back();
      if (form(mesh_.edges()[e][0]) != Form::loose) std::ranges::copy(mesh_.edges()[e], cell.vertices);
    }
    result_.cells.resize(result_.cells.size() + mesh_.codimensional_vertices().size());
  }

  int side_of(int face, int edge) const {
    const Triangle& sides = mesh_.faces_to_edges()[face];
    return static_cast<int>(std::ranges::find(sides, edge) - sides.begin());
  }

  void own_vertex(int cell, int vertex) {
    CellFeatures& features = result_.cells[cell];
    features.own_vertices |= 1 << (std::ranges::find(features.vertices, vertex) - features.vertices);
  }

  // For an edge between two faces, records whether it is buried, and gives its correction to `face` if the
  // surface is smooth across it. Returns whether it is smooth.
  bool classify_edge(int edge, int face, int other) {
    const int side = side_of(face, edge);
    const Triangle& corners = mesh_.faces()[face];
    const Vec3 start = x_[corners[side]];
    const Vec3 along = x_[corners[(side + 1) % 3]] - start;
    const Vec3 normal = cross(along, x_[corners[(side + 2) % 3]] - start);
    const Vec3 wing = x_[mesh_.faces()[other][(side_of(other, edge) + 2) % 3]] - start;
    if (squared_norm(normal) == 0 || squared_norm(cross(wing, along)) == 0) return false;
    const double bend = angle_between(normal, cross(wing, along));
    // The edge is concave if the other face rises on the outer side of this one. The sign of the volume says
    // which side is outer.
    const bool is_hollow =
        form(corners[0]) == Form::solid && dot(normal, wing) * volumes_[body(corners[0])] > 0;
    result_.buried_edges[edge] = bend < kFlatBend || is_hollow ? 1 : 0;
    if (bend < kSmoothBend) result_.cells[face].own_edges |= 1 << side;
    return bend < kSmoothBend;
  }

  // Does the same for a vertex between two lone edges.
  void classify_bend(int vertex, int first, int second) {
    const auto away = [&](int e) {
      return x_[mesh_.edges()[e][0] + mesh_.edges()[e][1] - vertex] - x_[vertex];
    };
    const double bend = angle_between(-away(first), away(second));
    result_.buried_vertices[vertex] = bend < kFlatBend ? 1 : 0;
    const std::vector<int>& lone = mesh_.codimensional_edges();
    if (bend < kSmoothBend)
      own_vertex(count_of(mesh_.faces()) + lower_bound_index(lone.data(), 0, count_of(lone), first), vertex);
  }

  const CollisionMesh& mesh_;
  std::vector<Vec3> x_;
  std::span<const int> body_of_;
  std::span<const Form> forms_;
  std::vector<double> volumes_;  // of each body; the sign says whether its faces point outward
  SmoothFeatures result_;
};

}  // namespace

SmoothFeatures find_smooth_features(const CollisionMesh& mesh, std::span<const Vec3> rest,
                                    std::span<const int> body_of, std::span<const Form> forms) {
  return FeatureFinder(mesh, rest, body_of, forms).find();
}

}  // namespace yasps

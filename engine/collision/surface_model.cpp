// Builds the areas of vertices and edges as formulas in the rest positions.

#include "engine/collision/surface_model.h"

namespace yasps {
namespace {

std::vector<double> indicator(int count, const std::vector<int>& members) {
  std::vector<double> flags(count);
  for (const int member : members) flags[member] = 1;
  return flags;
}

}  // namespace

SurfaceModel::SurfaceModel(Mesh& into, const CollisionMesh& mesh, const Attribute& rest,
                           const Attribute& width)
    : owner(into),
      mesh(mesh),
      vertices(into.add_primitive("vertices", mesh.vertex_count())),
      edges(into.add_primitive("edges", count_of(mesh.edges()))),
      faces(into.add_primitive("faces", count_of(mesh.faces()))),
      to_full(vertices.add_connectivity("full", rest.domain(), 1, mesh.to_full())) {
  const Attribute& position = vertices.add_computed("rest position", gather(to_full, rest));
  const Attribute& vertex_width = vertices.add_computed("width", gather(to_full, width));

  // A face gives a third of its area to each of its vertices, and likewise to each of its edges.
  const Matrix corners = join(faces.add_connectivity("corners", vertices, 3, flat(mesh.faces())), position);
  const Attribute& third = faces.add_computed(
      "third", norm(cross(row(corners, 1) - row(corners, 0), row(corners, 2) - row(corners, 0))) / 6);

  // A lone edge counts as a strip of its width. The strip of any other edge is zero.
  const Connectivity& ends = edges.add_connectivity("ends", vertices, 2, flat(mesh.edges()));
  const Matrix lone_edge =
      edges.add_constant("lone", kScalar, indicator(edges.count(), mesh.codimensional_edges()));
  const Attribute& strip =
      edges.add_computed("strip", lone_edge * norm(gather(ends, position, 1) - gather(ends, position, 0)) *
                                      mean(ends, vertex_width));
  edge_area = &edges.add_computed(
      "area", sum(edges.add_lists("faces", faces, mesh.edge_faces()), third) + strip.stored());

  const Matrix lone_vertex =
      vertices.add_constant("lone", kScalar, indicator(vertices.count(), mesh.codimensional_vertices()));
  vertex_area = &vertices.add_computed(
      "area", sum(vertices.add_lists("faces", faces, mesh.vertex_faces()), third) +
                  sum(vertices.add_lists("edges", edges, mesh.vertex_edges()), strip) / 2 +
                  lone_vertex * vertex_width * vertex_width);
}

const Attribute& SurfaceModel::map_displacement(const Attribute& displacement) const {
  // A sparse product in the model's terms: each entry of the map is an instance, and each row sums its own.
  std::vector<int> columns;
  std::vector<double> weights;
  std::vector<std::vector<int>> rows(mesh.vertex_count());
  for (const auto& [row, column, value] : mesh.displacement_map()) {
    rows[row].push_back(count_of(columns));
    columns.push_back(column);
    weights.push_back(value);
  }
  Primitive& terms = owner.add_primitive(displacement.name() + " terms", count_of(columns));
  const Attribute& term = terms.add_computed(
      "term", terms.add_constant("weight", kScalar, weights) *
                  gather(terms.add_connectivity("source", displacement.domain(), 1, columns), displacement));
  return vertices.add_computed("mapped " + displacement.name(),
                               sum(vertices.add_lists(terms.name(), terms, rows), term));
}

}  // namespace yasps

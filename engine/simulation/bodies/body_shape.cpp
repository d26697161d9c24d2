#include "engine/simulation/bodies/body_shape.h"

#include <algorithm>
#include <numeric>

#include "engine/geometry/mass_properties.h"
#include "engine/geometry/planar.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

template <std::size_t N>
void require_not_flat(const SimplexMesh& mesh, const std::vector<std::array<int, N>>& cells,
                      const char* kind) {
  for (std::size_t c = 0; c < cells.size(); ++c) {
    double longest = 0;
    for (const int v : cells[c])
      longest = std::max(longest, norm(mesh.vertices[v] - mesh.vertices[cells[c][0]]));
    if (simplex_measure(mesh.vertices, cells[c]) > 1e-14 * std::pow(longest, N - 1)) continue;
    std::vector<std::string> corners;
    for (const int v : cells[c]) corners.push_back(std::to_string(v));
    throw ModelError(kind, " ", c, " (vertices ", joined(corners),
                     ") is flat; remove it or move its vertices apart");
  }
}

// Returns how many were turned.
int finish_tets(SimplexMesh& mesh) {
  require_not_flat(mesh, mesh.tets, "tet");
  int turned = 0;
  for (Tet& tet : mesh.tets) {
    if (signed_volume(mesh.vertices, tet) > 0) continue;
    std::swap(tet[2], tet[3]);
    ++turned;
  }
  mesh.triangles = boundary_triangles(mesh.tets);
  mesh.texture.clear();
  return turned;
}

Elements choose_elements(const BodySpec& body, const MeshSpec& source, ShapeNeed need) {
  const SimplexMesh& mesh = source.mesh;
  if (body.elements) return *body.elements;
  if (!mesh.tets.empty() || source.is_solid) return Elements::tets;
  if (need == ShapeNeed::elements) return Elements::tets;
  if (mesh.triangles.empty()) return mesh.edges.empty() ? Elements::points : Elements::edges;
  const bool described = body.instances[0].mass.inertia || !body.instances[0].mass.matrix.empty();
  const bool may_be_open = need == ShapeNeed::surface ||
                           ((body.thickness > 0 || described) && !why_not_closed(mesh.triangles).empty());
  return may_be_open ? Elements::triangles : Elements::tets;
}

void make_solid(ModelContext& context, const BodySpec& body, const MeshSpec& source, ShapeNeed need,
                SimplexMesh& mesh) {
  const auto note = [&](int turned, const char* what) {
    if (turned > 0) context.warn(text(source.where.prefix(), "body '", body.name, "': ", turned, what));
  };
  mesh.edges.clear();
  if (!mesh.tets.empty()) return note(finish_tets(mesh), " tets had negative volume and were reordered");
  if (const std::string reason = why_not_closed(mesh.triangles); !reason.empty()) {
    throw ModelError(
        "a solid needs a closed surface, but ", reason,
        "; close the mesh, or give `elements: triangles`, `edges` or `points` with a `thickness`");
  }
  require_not_flat(mesh, mesh.triangles, "triangle");
  note(orient_outward(mesh.vertices, mesh.triangles), " triangles faced inward and were turned");
  const double size = max_abs(bounds_of(mesh.vertices).size());
  if (!(solid_moments(mesh.vertices, mesh.triangles).measure > 1e-14 * size * size * size))
    throw ModelError("its surface encloses no volume");
  mesh.regions.clear();
  if (need != ShapeNeed::elements) return;

  SimplexMesh solid = tetrahedralize(mesh, source.tet_options, context.evaluator().jit().cache());
  finish_tets(solid);
  if (source.tet_options.keep_surface) {
    if (edges_of(solid.triangles) != edges_of(mesh.triangles)) {
      throw ModelError(
          "TetGen could not keep its surface, which probably crosses itself; repair the mesh, or set "
          "`tetrahedralize: {keep_surface: false}` on it");
    }
    solid.triangles = mesh.triangles;
    solid.uvs = mesh.uvs;
    solid.texture = mesh.texture;
  }
  mesh = std::move(solid);
}

void make_thin(ShapeNeed need, BodyShape& shape) {
  SimplexMesh& mesh = shape.mesh;
  if (!mesh.tets.empty() && shape.elements == Elements::triangles) finish_tets(mesh);
  if (shape.elements == Elements::edges && mesh.edges.empty())
    mesh.edges = mesh.tets.empty() ? edges_of(mesh.triangles) : edges_of(mesh.tets);
  if (!mesh.tets.empty() || shape.elements < Elements::triangles) mesh.regions.clear();
  mesh.tets.clear();
  if (shape.elements < Elements::triangles) mesh.triangles.clear();
  if (shape.elements < Elements::edges ||
      (shape.elements == Elements::triangles && need != ShapeNeed::surface))
    mesh.edges.clear();
  if (shape.elements == Elements::points) {
    shape.points.resize(mesh.vertices.size());
    std::iota(shape.points.begin(), shape.points.end(), 0);
  }
  if (mass_elements(shape).first.empty())
    throw ModelError("its mesh has no ", shape.elements == Elements::edges ? "edges" : "triangles");
  require_not_flat(mesh, mesh.triangles, "triangle");
  require_not_flat(mesh, mesh.edges, "edge");
}

void make_planar(const BodySpec& body, ShapeNeed need, BodyShape& shape) {
  SimplexMesh& mesh = shape.mesh;
  const bool thin = body.thickness > 0 || need == ShapeNeed::surface;
  if (!body.elements && mesh.triangles.empty() && !thin) {
    throw ModelError(
        "a planar solid needs a mesh of triangles; for a rod or points, give `elements: edges` or "
        "`points` with a `thickness`");
  }
  shape.elements = body.elements.value_or(!mesh.triangles.empty()
                                              ? Elements::triangles
                                              : (mesh.edges.empty() ? Elements::points : Elements::edges));
  if (shape.elements == Elements::tets)
    throw ModelError("a planar scene has no tets; use `elements: triangles`");
  // As edges, a static shape is a hollow container.
  if (shape.elements == Elements::edges && mesh.edges.empty() && need == ShapeNeed::surface)
    mesh.edges = orient_planar(mesh.vertices, mesh.triangles);
  make_thin(need, shape);
  shape.outline = orient_planar(mesh.vertices, mesh.triangles);
}

}  // namespace

std::vector<Edge> BodyShape::lone_edges() const {
  std::vector<Edge> edges = mesh.edges;
  edges.insert(edges.end(), outline.begin(), outline.end());
  return edges;
}

BodyShape prepare_shape(ModelContext& context, const BodySpec& body, const MeshSpec& source, ShapeNeed need) {
  BodyShape shape{
      source.mesh, choose_elements(body, source, need), {}, !source.mesh.tets.empty(), context.dimension()};
  try {
    if (shape.dimension == 2) {
      make_planar(body, need, shape);
    } else if (shape.elements == Elements::tets) {
      make_solid(context, body, source, need, shape.mesh);
    } else {
      make_thin(need, shape);
    }
  } catch (const ModelError& error) {
    throw InputError(source.where, "body '", body.name, "': ", error.what());
  }
  return shape;
}

std::pair<std::span<const int>, int> mass_elements(const BodyShape& shape) {
  switch (shape.elements) {
    case Elements::points: return {shape.points, 1};
    case Elements::edges: return {flat(shape.mesh.edges), 2};
    case Elements::triangles: return {flat(shape.mesh.triangles), 3};
    default:
      return shape.mesh.tets.empty() ? std::pair(flat(shape.mesh.triangles), 3)
                                     : std::pair(flat(shape.mesh.tets), 4);
  }
}

}  // namespace yasps

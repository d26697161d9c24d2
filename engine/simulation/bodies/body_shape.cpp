#include "engine/simulation/bodies/body_shape.h"

#include <algorithm>
#include <numeric>

#include "engine/collision/self_intersection.h"
#include "engine/geometry/mass_properties.h"
#include "engine/geometry/planar.h"
#include "engine/geometry/shells.h"
#include "engine/geometry/topology.h"
#include "engine/simulation/bodies/solid_repair.h"

namespace yasps {
namespace {

template <std::size_t N>
bool is_flat(const SimplexMesh& mesh, const std::array<int, N>& cell) {
  double longest = 0;
  for (const int v : cell) longest = std::max(longest, norm(mesh.vertices[v] - mesh.vertices[cell[0]]));
  return !(simplex_measure(mesh.vertices, cell) > 1e-14 * std::pow(longest, N - 1));
}

std::string describe_cell(const char* kind, std::size_t index, std::span<const int> cell) {
  std::vector<std::string> corners;
  for (const int v : cell) corners.push_back(std::to_string(v));
  return text(kind, " ", index, " (vertices ", joined(corners), ")");
}

template <std::size_t N>
void require_not_flat(const SimplexMesh& mesh, const std::vector<std::array<int, N>>& cells,
                      const char* kind) {
  for (std::size_t c = 0; c < cells.size(); ++c) {
    if (is_flat(mesh, cells[c]))
      throw ModelError(
          describe_cell(kind, c, cells[c]),
          " is flat; remove it, move its vertices apart, or join those that coincide with `weld: true`");
  }
}

bool crosses_itself(const SimplexMesh& mesh) {
  return !find_self_intersections(mesh.vertices, mesh.triangles, 1).empty();
}

// Tells the user of something mended, unless the count is zero.
using Note = std::function<void(int count, const std::string& what)>;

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

// Why a surface cannot be taken for a solid's as it is; empty if it may be.
std::string fault_of(const SimplexMesh& mesh, ShapeNeed need) {
  if (std::string reason = why_not_closed(mesh.triangles); !reason.empty()) return reason;
  const auto flat_cell = [&](const auto& cell) { return is_flat(mesh, cell); };
  // A sliver with no area adds nothing to the moments, and closes the surface.
  const bool has_flat = std::ranges::any_of(edges_of(mesh.triangles), flat_cell) ||
                        (need == ShapeNeed::elements && std::ranges::any_of(mesh.triangles, flat_cell));
  return has_flat ? "it has flat triangles" : "";
}

// Returns what had to be repaired, if anything.
std::string make_solid(const DiskCache& cache, const MeshSpec& source, ShapeNeed need, const Note& note,
                       BodyShape& shape) {
  SimplexMesh& mesh = shape.mesh;
  const TetOptions& options = source.tet_options;
  mesh.edges.clear();
  if (!mesh.tets.empty()) {
    note(finish_tets(mesh), " tets had negative volume and were reordered");
    return "";
  }
  mesh.regions.clear();
  if (source.is_union && need != ShapeNeed::elements) return "";
  if (const std::string fault = fault_of(mesh, need); !fault.empty())
    return repair_solid(shape, need, options, cache, fault);

  const int turned = orient_outward(mesh.vertices, mesh.triangles);
  std::string fault;
  bool is_done = need != ShapeNeed::elements && (need == ShapeNeed::surface || source.is_solid);
  if (need == ShapeNeed::elements && options.size == 0) {
    try {
      mesh = fill_exactly(mesh, options, cache);
      is_done = true;
    } catch (const ModelError& error) {
      fault = error.what();
    }
  }
  if (!is_done && crosses_itself(mesh)) {
    // Which shells are cavities cannot be told from their nesting then.
    mesh.triangles = source.mesh.triangles;
    return repair_solid(shape, need, options, cache, "its surface crosses itself");
  }
  note(turned, " triangles faced inward and were turned");
  const double size = max_abs(bounds_of(mesh.vertices).size());
  if (!(solid_moments(mesh.vertices, mesh.triangles).measure > 1e-14 * size * size * size))
    throw ModelError("its surface encloses no volume");
  return is_done || need != ShapeNeed::elements ? "" : repair_solid(shape, need, options, cache, fault);
}

void make_thin(ShapeNeed need, const Note& note, BodyShape& shape) {
  SimplexMesh& mesh = shape.mesh;
  if (!mesh.tets.empty() && shape.elements == Elements::triangles) finish_tets(mesh);
  if (shape.elements == Elements::edges && mesh.edges.empty())
    mesh.edges = mesh.tets.empty() ? edges_of(mesh.triangles) : edges_of(mesh.tets);
  if (!mesh.tets.empty() || shape.elements < Elements::triangles) mesh.regions.clear();
  mesh.tets.clear();
  if (shape.elements < Elements::triangles) {
    mesh.triangles.clear();
    mesh.texture.clear();
  }

  if (need != ShapeNeed::surface && shape.dimension == 3)
    note(orient_sheets(mesh.triangles), " triangles faced against their neighbours and were turned");
  if (shape.elements < Elements::edges ||
      (shape.elements == Elements::triangles && need != ShapeNeed::surface))
    mesh.edges.clear();
  if (shape.elements == Elements::points) {
    shape.points.resize(mesh.vertices.size());
    std::iota(shape.points.begin(), shape.points.end(), 0);
  }
  if (mass_elements(shape).first.empty())
    throw ModelError("its mesh has no ", shape.elements == Elements::edges ? "edges" : "triangles");
  // Contact takes a flat triangle for its edges, but no material can.
  if (need != ShapeNeed::surface || shape.dimension == 2) require_not_flat(mesh, mesh.triangles, "triangle");
  require_not_flat(mesh, mesh.edges, "edge");
}

void make_planar(const BodySpec& body, ShapeNeed need, const Note& note, BodyShape& shape) {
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
  make_thin(need, note, shape);
  shape.outline = orient_planar(mesh.vertices, mesh.triangles);
}

void raise_order(BodyShape& shape) {
  SimplexMesh& mesh = shape.mesh;
  const int pieces = shape.quadratic.emplace(make_quadratic(mesh, shape.outline)).pieces();
  // A carried vertex goes with the piece of its tet that it is deepest in.
  for (CarriedVertex& vertex : shape.carried) {
    const int first = vertex.tet * pieces;
    for (int piece = first; piece < first + pieces; ++piece) {
      const auto [a, b, c, d] = mesh.tets[piece];
      const std::array weights =
          barycentric({mesh.vertices[a], mesh.vertices[b], mesh.vertices[c], mesh.vertices[d]},
                      mesh.vertices[vertex.vertex]);
      if (piece > first && std::ranges::min(weights) <= std::ranges::min(vertex.weights)) continue;
      vertex.tet = piece;
      vertex.weights = weights;
    }
  }
}

void choose_order(ModelContext& context, const BodySpec& body, const MeshSpec& source, BodyShape& shape) {
  const bool is_stated = body.order && &source == body.mesh.get();
  if (body.order == 1 || (!is_stated && source.order == 1)) return;
  if (shape.is_solid() && (shape.dimension == 2 || !shape.mesh.tets.empty())) {
    // Filling a surface makes a new mesh, whose first vertices are the surface's.
    shape.mesh.bulges = shape.carried.empty() ? source.mesh.bulges : std::vector<Bulge>();
    return raise_order(shape);
  }
  if (is_stated)
    throw ModelError("`order: 2` is for a solid of ", shape.dimension == 2 ? "triangles" : "tets",
                     ", and this body has none; leave it out");
  context.warn(text(source.where.prefix(), "body '", body.name,
                    "': its elements are quadratic, but it is no solid, so only their corners are used"));
}

BodyShape make_shape(ModelContext& context, const BodySpec& body, const MeshSpec& source, ShapeNeed need) {
  BodyShape shape{
      source.mesh, choose_elements(body, source, need), {}, !source.mesh.tets.empty(), context.dimension()};
  const Note note = [&](int count, const std::string& what) {
    if (count > 0) context.warn(text(source.where.prefix(), "body '", body.name, "': ", count, what));
  };
  try {
    if (shape.dimension == 2) {
      make_planar(body, need, note, shape);
    } else if (shape.elements == Elements::tets) {
      const std::string repairs = make_solid(context.evaluator().jit().cache(), source, need, note, shape);
      if (!repairs.empty()) context.warn(text(source.where.prefix(), "body '", body.name, "': ", repairs));
    } else {
      make_thin(need, note, shape);
    }
    choose_order(context, body, source, shape);
  } catch (const ModelError& error) {
    throw InputError(source.where, "body '", body.name, "': ", error.what());
  }
  std::vector<bool> used(shape.mesh.vertices.size());
  for (const std::span<const int> cells : {mass_elements(shape).first, flat(shape.mesh.edges)}) {
    for (const int v : cells) used[v] = true;
  }
  for (int v = 0; v < count_of(used); ++v) {
    if (!used[v]) shape.unused.push_back(v);
  }
  // A volume's inner vertices are unused too if only its surface is wanted.
  if (shape.is_solid() || !shape.from_tets)
    note(count_of(shape.unused) - count_of(shape.carried),
         " vertices are unused; they keep their indices, but have no mass and touch nothing");
  return shape;
}

}  // namespace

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

int BodyShape::stand_in(int vertex) const {
  const auto found = std::ranges::lower_bound(carried, vertex, {}, &CarriedVertex::vertex);
  return found != carried.end() && found->vertex == vertex ? found->stand_in : vertex;
}

std::vector<Edge> BodyShape::lone_edges() const {
  std::vector<Edge> edges = mesh.edges;
  edges.insert(edges.end(), outline.begin(), outline.end());
  return edges;
}

std::shared_ptr<const BodyShape> prepare_shape(ModelContext& context, const BodySpec& body,
                                               const MeshSpec& source, ShapeNeed need) {
  const std::string key = text(body.name, " ", &source, " ", static_cast<int>(need), " ", body.thickness > 0);
  return context.shared().shape(
      key, [&] { return std::make_shared<BodyShape>(make_shape(context, body, source, need)); });
}

std::pair<std::span<const int>, int> whole_cells(const BodyShape& shape) {
  if (!shape.quadratic) return mass_elements(shape);
  return {shape.quadratic->cells, shape.quadratic->cell_nodes()};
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

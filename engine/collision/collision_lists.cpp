// Builds the lists of primitives for a batch of worlds. Neighbouring worlds that share a setup are worked out
// once, and each world's entries are then renumbered into the batch.

#include "engine/collision/collision_lists.h"

#include <algorithm>
#include <cmath>

#include "engine/collision/box_search.h"
#include "engine/collision/straight_creases.h"
#include "engine/geometry/topology.h"

namespace yasps {
namespace {

double lower_quartile(std::vector<double>& values) {
  const auto quartile = values.begin() + count_of(values) / 4;
  std::nth_element(values.begin(), quartile, values.end());
  return *quartile;
}

// The margin of the broad phase's searches. A margin adds few candidates while it is small beside either the
// contact distance or a typical edge. It is also kept below half of a typical edge of each finely meshed
// body, or else every pair within a small body would be a candidate.
double choose_margin(const CollisionMesh& mesh, const CollisionSetup& setup,
                     std::span<const ContactBody> bodies) {
  constexpr std::size_t kFewEdges = 64;
  std::vector<double> lengths{0};
  std::vector<std::vector<double>> by_body(bodies.size());
  for (const Edge& edge : mesh.edges()) {
    lengths.push_back(norm(setup.rest[mesh.to_full()[edge[0]]] - setup.rest[mesh.to_full()[edge[1]]]));
    by_body[setup.body_of[mesh.to_full()[edge[0]]]].push_back(lengths.back());
  }
  double distance = kInfinity;
  for (const ContactBody& body : bodies) distance = lesser(distance, body.distance);
  double margin = greater(0.3 * distance, 0.1 * lower_quartile(lengths));
  for (std::vector<double>& own : by_body) {
    if (own.size() > kFewEdges) margin = lesser(margin, lower_quartile(own) / 2);
  }
  return margin;
}

template <std::size_t N>
Cell cell_of(const std::array<int, N>& corners, const std::vector<int>& to_full,
             const CollisionSetup& setup) {
  Cell cell{{-1, -1, -1}, setup.body_of[to_full[corners[0]]]};
  for (std::size_t k = 0; k < N; ++k) cell.corners[k] = to_full[corners[k]];
  return cell;
}

std::vector<Cell> surface_cells(const CollisionMesh& mesh, const CollisionSetup& setup) {
  std::vector<Cell> cells;
  for (const Triangle& face : mesh.faces()) cells.push_back(cell_of(face, mesh.to_full(), setup));
  for (const int edge : mesh.codimensional_edges())
    cells.push_back(cell_of(mesh.edges()[edge], mesh.to_full(), setup));
  for (const int vertex : mesh.codimensional_vertices())
    cells.push_back(cell_of(std::array{vertex}, mesh.to_full(), setup));
  return cells;
}

std::vector<Cell> edge_cells(const CollisionMesh& mesh, const CollisionSetup& setup,
                             std::span<const StraightCrease> creases) {
  std::vector<Cell> cells;
  for (const Edge& edge : mesh.edges()) cells.push_back(cell_of(edge, mesh.to_full(), setup));
  for (const StraightCrease& crease : creases) cells.push_back(cell_of(crease.ends, mesh.to_full(), setup));
  return cells;
}

// The part of the lists that depends on where one world's bodies are placed.
struct Placed {
  std::vector<Cell> vertices;
  double margin = 0;
  SmoothFeatures smooth;  // with its vertices numbered as above
  std::vector<double> area_caps;
  std::vector<double> edge_area;
};

// Finds the smooth features, renumbers their vertices into the order of `placed.vertices`, and sums the area
// caps.
void add_features(const CollisionMesh& mesh, const CollisionSetup& setup, Placed& placed) {
  // A body's cap is this fraction of its surface, which is as much as each corner of a cube has.
  constexpr double kShare = 1.0 / 8;
  placed.smooth = find_smooth_features(mesh, setup.rest, setup.body_of, setup.forms);
  placed.area_caps.resize(setup.forms.size());
  std::vector<int> place_of(placed.vertices.size());
  std::vector<std::uint8_t> buried;
  for (const Cell& vertex : placed.vertices) {
    const int own = mesh.from_full()[vertex.corners[0]];
    place_of[own] = count_of(buried);
    buried.push_back(placed.smooth.buried_vertices[own]);
    if (setup.forms[vertex.body] != Form::loose)
      placed.area_caps[vertex.body] += kShare * setup.vertex_area[vertex.corners[0]];
  }
  placed.smooth.buried_vertices = std::move(buried);
  for (CellFeatures& cell : placed.smooth.cells) {
    for (int& vertex : cell.vertices) vertex = vertex < 0 ? vertex : place_of[vertex];
  }
}

Placed place(const CollisionMesh& mesh, const CollisionSetup& setup, std::span<const ContactBody> bodies) {
  std::vector<Cell> unordered;
  std::vector<Vec3> places;
  for (const int full : mesh.to_full()) {
    unordered.push_back({{full, -1, -1}, setup.body_of[full]});
    places.push_back(setup.rest[full]);
  }
  for (const int lone : mesh.codimensional_vertices()) unordered[lone].corners[1] = kLonePoint;
  Placed placed{.margin = choose_margin(mesh, setup, bodies), .edge_area = setup.edge_area};
  // Vertices that are near each other are listed together, since they walk the trees together.
  for (const int k : spatial_order(places)) placed.vertices.push_back(unordered[k]);
  std::stable_sort(placed.vertices.begin(), placed.vertices.end(),
                   [](const Cell& a, const Cell& b) { return a.body < b.body; });
  if (std::ranges::any_of(setup.forms, [](Form form) { return form != Form::loose; }))
    add_features(mesh, setup, placed);
  return placed;
}

// Those of one world are those of all, since a placement keeps straight lines straight.
std::vector<StraightCrease> creases_of(const CollisionMesh& mesh, const CollisionSetup& setup,
                                       const Placed& placed) {
  if (setup.planar || placed.smooth.buried_edges.empty()) return {};
  std::vector<bool> exposed;
  for (int e = 0; e < count_of(mesh.edges()); ++e) {
    const int body = setup.body_of[mesh.to_full()[mesh.edges()[e][0]]];
    exposed.push_back(setup.stays_straight[body] && placed.smooth.buried_edges[e] == 0);
  }
  return find_straight_creases(mesh, mesh.vertices(setup.rest), exposed);
}

// Buries the parts of each crease, and gives its long edge their mean area.
void join_creases(const CollisionMesh& mesh, std::span<const StraightCrease> creases, Placed& placed) {
  if (creases.empty()) return;
  std::vector<bool> is_inner(placed.vertices.size());
  for (const StraightCrease& crease : creases) {
    double area = 0;
    for (const int edge : crease.edges) {
      placed.smooth.buried_edges[edge] = 1;
      area += placed.edge_area[edge];
    }
    placed.smooth.buried_edges.push_back(0);
    placed.edge_area.push_back(area / count_of(crease.edges));
    for (const int vertex : crease.inner_vertices) is_inner[vertex] = true;
  }
  for (int k = 0; k < count_of(placed.vertices); ++k) {
    if (is_inner[mesh.from_full()[placed.vertices[k].corners[0]]]) placed.smooth.buried_vertices[k] = 1;
  }
}

// Copies one world's entries into its place in a list for all worlds, passing each through `renumber`.
template <class T, class Renumber>
void write_share(const std::vector<T>& own, int world, std::vector<T>& all, const Renumber& renumber) {
  std::transform(own.begin(), own.end(), all.begin() + static_cast<std::ptrdiff_t>(own.size()) * world,
                 renumber);
}

}  // namespace

CollisionLists::CollisionLists(Device& device, const CollisionMesh& mesh, const CollisionWorlds& worlds,
                               const PairTable& table)
    : planar(worlds.setups[0]->planar) {
  const std::size_t count = worlds.setups.size();
  const std::size_t bodies = table.bodies().size() / count;
  std::vector<int> firsts;  // of each run of worlds that share a setup
  std::vector<int> run_of;
  for (std::size_t world = 0; world < count; ++world) {
    if (world == 0 || worlds.setups[world] != worlds.setups[world - 1])
      firsts.push_back(static_cast<int>(world));
    run_of.push_back(count_of(firsts) - 1);
  }
  std::vector<Placed> runs(firsts.size());
  device.for_each_chunk(count_of(runs), 1, [&](int run, int /*begin*/, int /*end*/) {
    runs[run] = place(mesh, *worlds.setups[firsts[run]],
                      std::span(table.bodies()).subspan(firsts[run] * bodies, bodies));
  });

  const CollisionSetup& first = *worlds.setups[0];
  const std::vector<StraightCrease> creases = creases_of(mesh, first, runs[0]);
  device.for_each_chunk(count_of(runs), 1,
                        [&](int run, int /*begin*/, int /*end*/) { join_creases(mesh, creases, runs[run]); });
  const std::vector<Cell> own_cells = surface_cells(mesh, first);
  const std::vector<Cell> own_edges = edge_cells(mesh, first, creases);
  std::vector<Cell> own_planes;
  for (const auto& [a, b, c] : first.planes) own_planes.push_back({{a, b, c}, first.body_of[a]});
  each = {mesh.vertex_count(), count_of(own_cells), count_of(own_edges), count_of(own_planes)};
  vertices.resize(count * each.vertices);
  cells.resize(count * each.cells);
  edges.resize(count * each.edges);
  planes.resize(count * each.planes);
  rest.resize(count * mesh.full_count());
  vertex_area.resize(rest.size());
  edge_area.resize(edges.size());
  margins.resize(count);
  features.resize(count * runs[0].smooth.cells.size());
  buried_edges.resize(count * runs[0].smooth.buried_edges.size());
  buried_vertices.resize(count * runs[0].smooth.buried_vertices.size());
  area_caps.resize(count * runs[0].area_caps.size());

  device.for_each_chunk(static_cast<int>(count), 1, [&](int world, int /*begin*/, int /*end*/) {
    const CollisionSetup& setup = *worlds.setups[world];
    const Placed& placed = runs[run_of[world]];
    const auto slot = [&](int vertex) {
      return worlds.slots.empty()
                 ? vertex
                 : worlds.slots[static_cast<std::size_t>(world) * mesh.full_count() + vertex];
    };
    const auto in_batch = [&](Cell cell) {
      for (int& corner : cell.corners) corner = corner < 0 ? corner : slot(corner);
      cell.body += world * static_cast<int>(bodies);
      return cell;
    };
    write_share(placed.vertices, world, vertices, in_batch);
    write_share(own_cells, world, cells, in_batch);
    write_share(own_edges, world, edges, in_batch);
    write_share(own_planes, world, planes, in_batch);
    for (int v = 0; v < mesh.full_count(); ++v) {
      rest[slot(v)] = setup.rest[v];
      vertex_area[slot(v)] = setup.vertex_area[v];
    }
    margins[world] = placed.margin;
    write_share(placed.edge_area, world, edge_area, std::identity());
    write_share(placed.smooth.buried_edges, world, buried_edges, std::identity());
    write_share(placed.smooth.buried_vertices, world, buried_vertices, std::identity());
    write_share(placed.area_caps, world, area_caps, std::identity());
    write_share(placed.smooth.cells, world, features, [&](CellFeatures cell) {
      for (int& vertex : cell.vertices) vertex += vertex < 0 ? 0 : world * each.vertices;
      for (int& edge : cell.edges) edge += edge < 0 ? 0 : world * each.edges;
      return cell;
    });
  });
}

}  // namespace yasps

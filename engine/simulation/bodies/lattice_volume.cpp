#include "engine/simulation/bodies/lattice_volume.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/base/disjoint_sets.h"
#include "engine/base/error.h"
#include "engine/collision/nearest_cell.h"
#include "engine/collision/self_intersection.h"
#include "engine/geometry/lattice_fill.h"
#include "engine/geometry/near_pairs.h"
#include "engine/geometry/topology.h"
#include "engine/geometry/triangle_tree.h"

namespace yasps {
namespace {

// No vertex has this index, so no cell is avoided.
constexpr int kAnyCell = -2;

std::vector<NearestCell::Corners> searched_cells(const std::vector<Triangle>& triangles,
                                                 const std::vector<Tet>& tets = {}) {
  std::vector<NearestCell::Corners> cells = tets;
  for (const auto& [a, b, c] : triangles) cells.push_back({a, b, c, -1});
  return cells;
}

std::vector<std::vector<int>> tets_around(const SimplexMesh& mesh) {
  std::vector<std::vector<int>> around(mesh.vertices.size());
  for (int t = 0; t < count_of(mesh.tets); ++t) {
    for (const int v : mesh.tets[t]) around[v].push_back(t);
  }
  return around;
}

int nearest_corner(std::span<const Vec3> x, const NearestCell::Corners& corners, Vec3 point) {
  return std::ranges::min(corners, {}, [&](int v) { return v < 0 ? kInfinity : norm(x[v] - point); });
}

// A lattice has two vertices in each cube, and about three more for each cube's face on the surface.
double lattice_vertices(double volume, double area, double side) {
  return (2 * volume / side + 3 * area) / (side * side);
}

double choose_side(const Bounds& box, double volume, double area, double given) {
  constexpr double kUsualVertices = 4000;
  constexpr double kUsualCells = 1e6;
  constexpr double kMostVertices = 2e6;
  constexpr double kMostCells = 5e7;
  const auto finest = [&](double vertices, double cells) {
    double side = max_abs(box.size());
    while (lattice_vertices(volume, area, side) < vertices && lattice_cells(box, side) < cells) side *= 0.98;
    return side;
  };
  if (given == 0) return finest(kUsualVertices, kUsualCells);
  if (const double least = finest(kMostVertices, kMostCells); given < least)
    throw ModelError("a `size` of ", given, " m would make too large a lattice; give at least ",
                     1.01 * least);
  return given;
}

// A point of the surface, and the connected part that it is on.
struct SurfaceSample {
  Vec3 point;
  Vec3 inward;  // of unit length, or zero
  int part;
};

// One in each small cube that the surface passes through. Vertices come first, since corners are among them.
std::vector<SurfaceSample> sample_surface(std::span<const Vec3> x, const std::vector<Triangle>& triangles,
                                          double spacing) {
  DisjointSets parts(x.size());
  for (const auto& [a, b, c] : triangles) {
    parts.unite(a, b);
    parts.unite(a, c);
  }
  std::vector<SurfaceSample> samples;
  std::set<std::array<double, 3>> taken;
  const auto add = [&](Vec3 point, const Triangle& triangle) {
    const Vec3 cell = point / spacing;
    if (!taken.insert({std::floor(cell.x), std::floor(cell.y), std::floor(cell.z)}).second) return;
    const Vec3 across = vector_area(x, triangle);
    samples.push_back({point, norm(across) > 0 ? -normalized(across) : Vec3{}, parts.find(triangle[0])});
  };
  const auto steps = [&](Vec3 span) { return 1 + static_cast<int>(norm(span) / spacing); };
  const auto add_line = [&](Vec3 from, Vec3 to, const Triangle& triangle) {
    for (int k = 1, count = steps(to - from); k < count; ++k)
      add(from + 1.0 * k / count * (to - from), triangle);
  };
  for (const Triangle& t : triangles) {
    for (const int v : t) add(x[v], t);
  }
  for (const Triangle& t : triangles) {
    for (int k = 0; k < 3; ++k) add_line(x[t[k]], x[t[(k + 1) % 3]], t);
  }
  for (const Triangle& t : triangles) {
    const Vec3 u = x[t[1]] - x[t[0]];
    const Vec3 v = x[t[2]] - x[t[0]];
    for (int k = 1, count = std::max(steps(u), steps(v)); k < count; ++k)
      add_line(x[t[0]] + 1.0 * k / count * u, x[t[0]] + 1.0 * k / count * v, t);
  }
  return samples;
}

// For each sample; its distance is 0 inside.
std::vector<NearestCell::Found> find_in_volume(const SimplexMesh& mesh,
                                               std::span<const SurfaceSample> samples) {
  const NearestCell cells(mesh.vertices, searched_cells(mesh.triangles, mesh.tets));
  std::vector<NearestCell::Found> found;
  for (const SurfaceSample& sample : samples) found.push_back(cells.find(sample.point, kAnyCell));
  return found;
}

// A crumb that has broken off the lattice would fall away, and tear the surface with it. So a piece stays
// only if it is large, or is the main one under some part of the surface. Tets that share only an edge or a
// vertex would swing freely, and count as apart.
void drop_crumbs(SimplexMesh& mesh, std::span<const SurfaceSample> samples) {
  constexpr double kLargeShare = 0.1;
  DisjointSets pieces(mesh.tets.size());
  std::map<Triangle, int> owners;
  for (int t = 0; t < count_of(mesh.tets); ++t) {
    for (Triangle face : kTetFaces) {
      for (int& corner : face) corner = mesh.tets[t][corner];
      std::ranges::sort(face);
      pieces.unite(t, owners.try_emplace(face, t).first->second);
    }
  }
  std::map<int, int> sizes;
  for (int t = 0; t < count_of(mesh.tets); ++t) ++sizes[pieces.find(t)];
  if (sizes.size() == 1) return;

  std::map<int, std::map<int, int>> votes;
  const std::vector<NearestCell::Found> found = find_in_volume(mesh, samples);
  for (std::size_t k = 0; k < samples.size(); ++k) {
    Triangle face{found[k].corners[0], found[k].corners[1], found[k].corners[2]};
    std::ranges::sort(face);
    ++votes[samples[k].part][pieces.find(owners.at(face))];
  }
  std::set<int> kept;
  for (const auto& [part, counts] : votes)
    kept.insert(std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first);

  SimplexMesh rest;
  std::vector<int> numbers(mesh.vertices.size(), -1);
  for (int t = 0; t < count_of(mesh.tets); ++t) {
    if (!kept.contains(pieces.find(t)) && sizes[pieces.find(t)] < kLargeShare * count_of(mesh.tets)) continue;
    for (int& v : rest.tets.emplace_back(mesh.tets[t])) {
      if (numbers[v] < 0) {
        numbers[v] = count_of(rest.vertices);
        rest.vertices.push_back(mesh.vertices[v]);
      }
      v = numbers[v];
    }
  }
  rest.triangles = boundary_triangles(rest.tets);
  mesh = std::move(rest);
}

// Moves vertices of the boundary to the samples that stand out furthest from it, wherever the tets stay sound
// and the boundary stays clear of itself.
void draw_out_corners(SimplexMesh& mesh, std::span<const SurfaceSample> samples, double side) {
  constexpr double kLeastQuality = 0.2;
  constexpr double kWorthMoving = 0.03;  // of the side
  const std::vector<NearestCell::Found> found = find_in_volume(mesh, samples);
  std::vector<std::pair<double, int>> order;
  for (int k = 0; k < count_of(samples); ++k) {
    if (found[k].distance > kWorthMoving * side && found[k].distance < side)
      order.emplace_back(-found[k].distance, k);
  }
  std::ranges::sort(order);

  const std::vector<std::vector<int>> around = tets_around(mesh);
  const auto quality_at = [&](int v) {
    double worst = 1;
    for (const int t : around[v]) worst = std::min(worst, tet_quality(mesh.vertices, mesh.tets[t]));
    return worst;
  };
  std::map<int, Vec3> moved_from;
  for (const auto& [key, k] : order) {
    const int v = nearest_corner(mesh.vertices, found[k].corners, samples[k].point);
    if (moved_from.contains(v)) continue;
    const double least = std::min(kLeastQuality, quality_at(v));
    const Vec3 before = std::exchange(mesh.vertices[v], samples[k].point);
    if (quality_at(v) >= least) {
      moved_from[v] = before;
    } else {
      mesh.vertices[v] = before;
    }
  }
  // Taking one move back may spoil a tet that another has counted on.
  for (bool has_changed = true; has_changed;) {
    std::vector<int> faulty;
    for (const Edge& pair :
         find_self_intersections(mesh.vertices, mesh.triangles, count_of(mesh.triangles))) {
      for (const int t : pair)
        faulty.insert(faulty.end(), mesh.triangles[t].begin(), mesh.triangles[t].end());
    }
    for (const Tet& tet : mesh.tets) {
      if (tet_quality(mesh.vertices, tet) < kLeastQuality / 4)
        faulty.insert(faulty.end(), tet.begin(), tet.end());
    }
    has_changed = false;
    for (const int v : faulty) {
      if (!moved_from.contains(v)) continue;
      mesh.vertices[v] = moved_from.extract(v).mapped();
      has_changed = true;
    }
  }
}

// The samples that the volume has lost, with those of the thin parts that lead from it to them.
std::vector<Vec3> lost_samples(std::span<const SurfaceSample> samples,
                               std::span<const NearestCell::Found> found, const TriangleTree& tree,
                               double side) {
  constexpr double kLost = 0.6;  // of the side
  std::vector<Vec3> points;
  for (std::size_t k = 0; k < samples.size(); ++k) {
    if (found[k].distance > kLost * side) points.push_back(samples[k].point);
  }
  const int far = count_of(points);
  for (std::size_t k = 0; far > 0 && k < samples.size(); ++k) {
    if (found[k].distance <= kLost * side && !tree.encloses(samples[k].point + side / 2 * samples[k].inward))
      points.push_back(samples[k].point);
  }
  std::vector<Vec3> lost(points.begin(), points.begin() + far);
  std::set<int> leading;
  for (const Edge& pair : far < count_of(points) ? near_pairs(points, 1.5 * side, far) : std::vector<Edge>())
    leading.insert(pair[1]);
  for (const int k : leading) lost.push_back(points[k]);
  return lost;
}

}  // namespace

LatticeVolume make_lattice_volume(std::span<const Vec3> vertices, const std::vector<Triangle>& triangles,
                                  double volume, double side) {
  // Of the side. Every ball of more than √5 / 4 holds a node of the lattice.
  constexpr double kThickening = 0.65;
  constexpr int kMostFills = 3;
  Bounds box;
  double surface_area = 0;
  for (const int v : flat(triangles)) box = box + Bounds{vertices[v], vertices[v]};
  for (const Triangle& triangle : triangles) surface_area += area(vertices, triangle);
  LatticeVolume result{{}, choose_side(box, volume, surface_area, side)};
  side = result.side;

  const TriangleTree tree(vertices, triangles);
  const std::vector<SurfaceSample> samples = sample_surface(vertices, triangles, side / 4);
  std::vector<Vec3> thin;
  for (int fill = 0; fill < kMostFills; ++fill) {
    std::vector<Bounds> balls;
    const Vec3 radius = kThickening * side * Vec3{1, 1, 1};
    for (const Vec3& point : thin) box = box + balls.emplace_back(Bounds{point - radius, point + radius});
    const BoxTree thickened(balls);
    SimplexMesh& mesh = result.mesh = fill_lattice(box, side, [&](Vec3 point) {
      bool is_near = false;
      thickened.walk(
          [&](int node) {
            return !is_near && overlap(thickened.nodes()[node].box, {point, point});
          },
          [&](int k) { is_near = is_near || norm(point - thin[k]) < radius.x; });
      return is_near || tree.encloses(point);
    });
    if (!mesh.tets.empty()) {
      mesh.triangles = boundary_triangles(mesh.tets);
      drop_crumbs(mesh, samples);
      draw_out_corners(mesh, samples, side);
    }
    const std::vector<NearestCell::Found> found =
        mesh.tets.empty() ? std::vector<NearestCell::Found>(samples.size()) : find_in_volume(mesh, samples);
    result.outside = std::ranges::max(found, {}, &NearestCell::Found::distance).distance;
    const std::vector<Vec3> lost = lost_samples(samples, found, tree, side);
    if (lost.empty()) break;
    thin.insert(thin.end(), lost.begin(), lost.end());
  }
  if (result.mesh.tets.empty())
    throw ModelError("a lattice of ", side, " m is too coarse for it; lower its `size`");
  const NearestCell surface(vertices, searched_cells(triangles));
  for (const int v : used_vertices(flat(result.mesh.triangles)))
    result.beyond = std::max(result.beyond, surface.find(result.mesh.vertices[v], kAnyCell).distance);
  return result;
}

std::vector<CarriedVertex> bind_to_tets(const SimplexMesh& mesh, std::span<const int> vertices) {
  const NearestCell cells(mesh.vertices, searched_cells(mesh.triangles, mesh.tets));
  const std::vector<std::vector<int>> around = tets_around(mesh);
  const std::vector<Vec3>& x = mesh.vertices;
  std::vector<CarriedVertex> carried;
  for (const int v : vertices) {
    const NearestCell::Found found = cells.find(x[v], kAnyCell);
    CarriedVertex best{v, nearest_corner(x, found.corners, x[v]), {}, {-kInfinity}};
    // Outside, it takes the tet there that needs the least extrapolation, and never one across a gap.
    for (const int t : around[best.stand_in]) {
      const auto& [a, b, c, d] = mesh.tets[t];
      const std::array<double, 4> weights = barycentric({x[a], x[b], x[c], x[d]}, x[v]);
      if (std::ranges::min(weights) > std::ranges::min(best.weights)) best = {v, best.stand_in, t, weights};
    }
    carried.push_back(best);
  }
  return carried;
}

void extend_groups(SimplexMesh& mesh, const std::vector<Triangle>& surface) {
  if (mesh.groups.empty()) return;
  const NearestCell cells(mesh.vertices, searched_cells(surface));
  for (auto& [name, members] : mesh.groups) sort_unique(members);
  for (const int v : used_vertices(flat(mesh.triangles))) {
    const NearestCell::Found found = cells.find(mesh.vertices[v], kAnyCell);
    for (auto& [name, members] : mesh.groups) {
      double share = 0;
      for (int k = 0; k < 3; ++k)
        share += std::ranges::binary_search(members, found.corners[k]) ? found.weights[k] : 0;
      if (share > 0.99) members.push_back(v);
    }
  }
}

}  // namespace yasps

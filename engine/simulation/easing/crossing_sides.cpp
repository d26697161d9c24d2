#include "engine/simulation/easing/crossing_sides.h"

#include <algorithm>
#include <utility>

#include "engine/base/disjoint_sets.h"
#include "engine/geometry/triangle_tree.h"

namespace yasps {

// 1 if the body belongs in front of the obstacle's cells, -1 if behind, and 0 if the obstacle has no inside.
// Closed scenery may be a wearer or a container, so the body stays on the side where most of it is.
double CrossingSides::side_of(int body, int obstacle) {
  constexpr std::size_t kSamples = 64;
  const StartBody& other = geometry_->bodies[obstacle];
  if (other.is_solid) return body == obstacle ? 0 : 1;
  if (other.deforms || geometry_->is_planar) return 0;
  const auto [entry, is_new] = sides_.try_emplace({body, obstacle}, 0);
  if (!is_new) return entry->second;
  std::vector<Triangle> triangles;
  Vec3 opening;
  double total = 0;
  for (const StartCell& cell : other.cells) {
    if (cell.size < 3) continue;
    opening += vector_area(geometry_->x, triangles.emplace_back(cell.corners));
    total += area(geometry_->x, cell.corners);
  }
  if (!(norm(opening) < 0.1 * total)) return 0;
  const TriangleTree tree(geometry_->x, triangles);
  const std::vector<StartCell>& cells = geometry_->bodies[body].cells;
  double winding = 0;
  for (std::size_t k = 0; k < kSamples; ++k)
    winding += tree.winding_number(geometry_->x[cells[k * cells.size() / kSamples].corners[0]]) / kSamples;
  return entry->second = std::fabs(winding) > 0.5 ? -1 : 1;
}

// The line along which two sheets cross parts each in two, and the smaller part is the one that has come
// through (Baraff, Witkin and Kass 2003). Both are flooded at one pace until one is full.
double CrossingSides::judge(const Cut& cut) {
  constexpr std::size_t kMostFlooded = 20'000;
  ++searches_;
  std::array<std::vector<int>, 2> regions;
  const auto reach = [&](int side, int vertex) {
    if (std::exchange(marks_[vertex], searches_) != searches_) regions[side].push_back(vertex);
  };
  for (std::size_t k = 0; k < cut.ends[0].size(); ++k) {
    for (int side = 0; side < 2; ++side) reach(side, cut.ends[side][k]);
  }
  for (std::size_t next = 0; next < kMostFlooded; ++next) {
    const auto [fewer, more] = std::minmax({regions[0].size(), regions[1].size()});
    if (next >= more || (next >= fewer && more > 16 * fewer)) break;
    for (int side = 0; side < 2; ++side) {
      if (next >= regions[side].size()) continue;
      for (const int vertex : (*neighbours_)[regions[side][next]]) reach(side, vertex);
    }
  }
  const double ratio = (count_of(regions[0]) + 1.0) / (count_of(regions[1]) + 1.0);
  return ratio >= 1 ? ratio : -1 / ratio;
}

// For cells that only touch: each goes to the side that it leans to, and failing that the later one goes up.
Vec3 CrossingSides::by_heights(const StartCell& a, const StartCell& b) const {
  const std::vector<Vec3>& x = geometry_->x;
  const auto along = [&](const StartCell& cell) {
    return x[cell.corners[cell.size - 1]] - x[cell.corners[0]];
  };
  const auto middle = [&](const StartCell& cell) { return geometry_->bounds(cell).center(); };
  Vec3 normal;
  for (const Vec3& choice :
       {geometry_->normal(b), geometry_->normal(a), cross(along(a), along(b)), geometry_->up}) {
    if (norm(normal) == 0 && norm(choice) > 0) normal = normalized(choice);
  }
  const double height = dot(normal, middle(a) - middle(b));
  if (std::fabs(height) > 1e-9 * (norm(along(a)) + norm(along(b)))) return height > 0 ? normal : -normal;
  const bool is_later = std::pair(a.body, a.corners[0]) > std::pair(b.body, b.corners[0]);
  return is_later == (dot(normal, geometry_->up) > -0.999) ? normal : -normal;
}

std::vector<Vec3> CrossingSides::find(std::span<const CellPair> pairs) {
  const StartGeometry& geometry = *geometry_;
  std::vector<Vec3> directions;
  DisjointSets patches(geometry.x.size());
  for (const auto& [a, b] : pairs) {
    // Of two solids, the one that keeps its shape tells the way better.
    const double out_of_b = geometry.bodies[a->body].deforms ? side_of(a->body, b->body) : 0;
    const double out_of_a = geometry.bodies[b->body].deforms ? side_of(b->body, a->body) : 0;
    const Vec3 direction = out_of_b * geometry.normal(*b) - out_of_a * geometry.normal(*a);
    directions.push_back(norm(direction) > 1e-6 ? normalized(direction) : Vec3{});
    for (const StartCell* cell : {a, b}) {
      for (const int v : cell->vertices()) patches.unite(v, cell->corners[0]);
    }
  }

  std::map<std::pair<int, int>, Cut> cuts;
  const auto cut_of = [&](const StartCell& own, const StartCell& other) -> Cut& {
    return cuts[{patches.find(own.corners[0]), patches.find(other.corners[0])}];
  };
  const auto add_cuts = [&](const StartCell& own, const StartCell& other) {
    StartGeometry::for_each_side(own, [&](Edge edge) {
      if (!geometry.pierces(edge, other)) return;
      const bool starts_in_front = dot(geometry.normal(other), geometry.x[edge[0]] - geometry.x[edge[1]]) > 0;
      cut_of(own, other).ends[0].push_back(edge[starts_in_front ? 0 : 1]);
      cut_of(own, other).ends[1].push_back(edge[starts_in_front ? 1 : 0]);
    });
  };
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    if (norm(directions[k]) > 0) continue;
    add_cuts(*pairs[k].first, *pairs[k].second);
    add_cuts(*pairs[k].second, *pairs[k].first);
  }
  for (auto& entry : cuts) entry.second.verdict = judge(entry.second);

  for (std::size_t k = 0; k < pairs.size(); ++k) {
    if (norm(directions[k]) > 0) continue;
    const auto [a, b] = pairs[k];
    const double of_a = cut_of(*a, *b).verdict;
    const double of_b = cut_of(*b, *a).verdict;
    const Vec3 direction =
        std::fabs(of_a) >= std::fabs(of_b) ? of_a * geometry.normal(*b) : -of_b * geometry.normal(*a);
    directions[k] = norm(direction) > 0 ? normalized(direction) : by_heights(*a, *b);
  }
  return directions;
}

}  // namespace yasps

#include "engine/simulation/easing/clearing_shift.h"

#include <algorithm>

namespace yasps {
namespace {

// How far `a` must go along the direction before some plane has the distance between the two cells: 0 if one
// has now. Convex cells stay apart from then on. The planes are those of the separating axis theorem, with
// more for cells that are parallel, or are lines or points.
double way_past(const StartGeometry& geometry, const StartCell& a, const StartCell& b, Vec3 shift,
                double distance, Vec3 direction) {
  const std::vector<Vec3>& x = geometry.x;
  const Vec3 origin = x[b.corners[0]];
  double way = kInfinity;
  const auto try_axis = [&](Vec3 axis) {
    if (way == 0 || !(squared_norm(axis) > 0)) return;
    axis = normalized(axis);
    // The range of the height of a's points over b's.
    double low = kInfinity;
    double high = -kInfinity;
    for (const int p : a.vertices()) {
      for (const int q : b.vertices()) {
        const double height = dot(axis, x[p] - x[q] + shift);
        low = std::min(low, height);
        high = std::max(high, height);
      }
    }
    const double rate = dot(axis, direction);
    if (low >= distance || high <= -distance) way = 0;
    if (rate != 0) way = std::min(way, (rate > 0 ? distance - low : -distance - high) / rate);
  };
  const std::array normals{geometry.normal(a), geometry.normal(b)};
  for (const Vec3& axis : {normals[0], normals[1], direction}) try_axis(axis);
  const auto along = [&](Edge edge) { return x[edge[1]] - x[edge[0]]; };
  if (!geometry.is_planar) {
    StartGeometry::for_each_side(a, [&](Edge p) {
      StartGeometry::for_each_side(b, [&](Edge q) { try_axis(cross(along(p), along(q))); });
    });
  }
  const Vec3 between = x[a.corners[0]] + shift - origin;
  for (const StartCell* cell : {&a, &b}) {
    StartGeometry::for_each_side(*cell, [&](Edge side) {
      try_axis(cell->size == 3 ? cross(along(side), normals[cell == &a ? 0 : 1]) : along(side));
      if (a.size < 3 && b.size < 3) try_axis(cross(along(side), cross(along(side), between)));
    });
  }
  try_axis(between);
  return std::max(way, 0.0);
}

// Unit vectors in many directions, each once.
class Directions {
 public:
  explicit Directions(bool is_planar) : is_planar_(is_planar) {}

  void add_both(Vec3 direction) {
    if (is_planar_) direction.z = 0;
    if (!(norm(direction) > 0)) return;
    direction = normalized(direction);
    if (std::ranges::none_of(all, [&](Vec3 known) { return dot(known, direction) > 1 - 1e-9; }))
      all.insert(all.end(), {direction, -direction});
  }

  std::vector<Vec3> all;

 private:
  bool is_planar_;
};

}  // namespace

const BoxTree& ClearingShift::tree(int body) {
  std::optional<BoxTree>& known = trees_[body];
  if (known) return *known;
  std::vector<Bounds> boxes;
  for (const StartCell& cell : geometry_->bodies[body].cells) boxes.push_back(geometry_->bounds(cell));
  return known.emplace(boxes);
}

double ClearingShift::depth_behind(int a, int plane, Vec3 shift, double distance) const {
  const StartBody& floor = geometry_->bodies[plane];
  const Vec3 normal = geometry_->plane_normal(floor);
  double lowest = kInfinity;
  for (const StartCell& cell : geometry_->bodies[a].cells) {
    for (const int v : cell.vertices())
      lowest = std::min(lowest, dot(normal, geometry_->x[v] - geometry_->x[floor.points[0]] + shift));
  }
  return distance - lowest;
}

bool ClearingShift::visit_near_cells(const Meeting& meeting, Vec3 shift, const CellVisit& visit, int node_a,
                                     int node_b) {
  const BoxTree& first = tree(meeting.a);
  const BoxTree& second = tree(meeting.b);
  const BoxTree::Node& a = first.nodes()[node_a];
  const BoxTree::Node& b = second.nodes()[node_b];
  const auto is_near = [&](const Bounds& own, const Bounds& other) {
    return overlap({own.low + shift, own.high + shift}, other, meeting.distance);
  };
  if (!is_near(a.box, b.box)) return true;
  const bool splits_a = a.next > node_a + 1;
  const bool splits_b = b.next > node_b + 1;
  if (splits_a && (!splits_b || max_abs(a.box.size()) > max_abs(b.box.size()))) {
    return visit_near_cells(meeting, shift, visit, node_a + 1, node_b) &&
           visit_near_cells(meeting, shift, visit, first.nodes()[node_a + 1].next, node_b);
  }
  if (splits_b) {
    return visit_near_cells(meeting, shift, visit, node_a, node_b + 1) &&
           visit_near_cells(meeting, shift, visit, node_a, second.nodes()[node_b + 1].next);
  }
  for (const int i : first.items(a)) {
    for (const int j : second.items(b)) {
      const StartCell& own = geometry_->bodies[meeting.a].cells[i];
      const StartCell& other = geometry_->bodies[meeting.b].cells[j];
      if (is_near(geometry_->bounds(own), geometry_->bounds(other)) && !visit(own, other)) return false;
    }
  }
  return true;
}

bool ClearingShift::is_within(int a, int b, Vec3 shift, double distance) {
  if (geometry_->bodies[b].is_plane) return depth_behind(a, b, shift, distance) > 0;
  return !visit_near_cells({a, b, distance}, shift, [&](const StartCell& own, const StartCell& other) {
    return way_past(*geometry_, own, other, shift, distance, {}) == 0;
  });
}

// It goes past all cells that are in its way, and then past those that it has come to.
double ClearingShift::way_out(const Meeting& meeting, Vec3 shift, Vec3 direction, double limit) {
  constexpr int kMostStages = 200;
  double way = 0;
  for (int stage = 0; stage < kMostStages; ++stage) {
    const Vec3 now = shift + way * direction;
    double further = 0;
    const bool is_short = visit_near_cells(meeting, now, [&](const StartCell& own, const StartCell& other) {
      further = std::max(further, way_past(*geometry_, own, other, now, meeting.distance, direction));
      return way + further <= limit;
    });
    if (!is_short) break;
    if (further <= 1e-6 * meeting.distance) return way;
    way += further;
  }
  return kInfinity;
}

std::optional<Vec3> ClearingShift::find(int a, int b, Vec3 shift, double distance, double limit) {
  constexpr std::size_t kMostNormals = 16;
  const StartGeometry& geometry = *geometry_;
  if (geometry.bodies[b].is_plane) {
    const double depth = depth_behind(a, b, shift, distance);
    return depth <= limit ? std::optional(depth * geometry.plane_normal(geometry.bodies[b])) : std::nullopt;
  }
  const Meeting meeting{a, b, distance};
  std::vector<Vec3> normals;
  Vec3 outward;  // of whichever is solid
  visit_near_cells(meeting, shift, [&](const StartCell& own, const StartCell& other) {
    if (way_past(geometry, own, other, shift, distance, {}) == 0) return true;
    normals.insert(normals.end(), {geometry.normal(other), -geometry.normal(own)});
    outward += geometry.bodies[b].is_solid ? geometry.normal(other) : -geometry.normal(own);
    return true;
  });
  if (geometry.bodies[a].is_solid == geometry.bodies[b].is_solid) outward = {};

  Vec3 best;
  double shortest = limit;
  const auto improves = [&](Vec3 direction) {
    // Something thin would be clear of a solid's surface below it too.
    if (dot(direction, outward) < -0.5) return false;
    const double way = way_out(meeting, shift, direction, shortest);
    if (!(way < 0.999 * shortest)) return false;
    best = direction;
    shortest = way;
    return true;
  };
  // Of two ways that are equally short the first stays, so a body goes up from what it lies on.
  Directions directions(geometry.is_planar);
  directions.add_both(geometry.up);
  for (std::size_t k = 0; k < kMostNormals; ++k) {
    const std::size_t place = k * (normals.size() / 2) / kMostNormals * 2;
    for (std::size_t side = place; side < std::min(place + 2, normals.size()); ++side)
      directions.add_both(normals[side]);
  }
  for (const double i : {-1, 0, 1}) {
    for (const double j : {-1, 0, 1}) {
      for (const double k : {0, 1}) directions.add_both({i, j, k});
    }
  }
  std::ranges::for_each(directions.all, improves);
  if (norm(best) == 0) return std::nullopt;

  for (double angle = 0.4; angle > 0.01;) {
    const Vec3 side = geometry.is_planar ? cross(best, {0, 0, 1}) : perpendicular(best);
    const Vec3 other = geometry.is_planar ? side : cross(best, side);
    const std::array turns{side, -side, other, -other};
    if (std::ranges::none_of(turns, [&](Vec3 turn) { return improves(normalized(best + angle * turn)); }))
      angle /= 2;
  }
  return shortest * best;
}

}  // namespace yasps

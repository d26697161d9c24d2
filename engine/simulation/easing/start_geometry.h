// One world's bodies as the easing of its start sees them, on the host.
#pragma once

#include <functional>
#include <optional>

#include "engine/collision/closest.h"
#include "engine/geometry/box_tree.h"

namespace yasps {

// Of the smaller body's size: the deepest overlap that is eased apart.
constexpr double kEasedShare = 0.05;

// A triangle, an edge or a point.
struct StartCell {
  Triangle corners;
  int size;
  int body;

  std::span<const int> vertices() const { return std::span(corners).first(size); }
};

struct StartBody {
  std::vector<int> points;  // all that move with it
  std::vector<StartCell> cells;
  std::vector<Edge> edges;  // of its elements, if its vertices can move one by one
  bool is_plane = false;    // then it has three points, and no cells
  bool is_solid = false;    // its cells face outward
  bool is_free = false;     // of hard pins too
  bool deforms = false;     // its vertices can move one by one
  double size = 0;
  double offset = 0;  // half its thickness
  double reach = 0;   // no contact distance of its pairs is greater
  // Bodies that are tied together move as one, and not at all if the cluster is negative.
  int cluster = -1;
};

// The nearest features of a point and a cell, or of two edges.
struct FeatureGap {
  std::array<int, 4> vertices;
  PairShape shape;
  Closest closest;

  double distance() const { return norm(closest.separation); }
};

struct StartGeometry {
  std::vector<Vec3> x;
  std::vector<Vec3> rest;
  std::vector<bool> is_held;  // by a pin or an attachment
  std::vector<StartBody> bodies;
  bool is_planar = false;
  Vec3 up;
  std::function<bool(int, int)> collides;
  std::function<double(int, int)> contact_distance;

  double offset(int a, int b) const { return bodies[a].offset + bodies[b].offset; }
  // The gap that easing leaves. The barrier carries a body's weight at about this share of the contact
  // distance, so it neither jumps nor drops.
  double gap(int a, int b) const { return 0.85 * contact_distance(a, b); }

  Bounds bounds(const StartCell& cell) const;
  // Of unit length. It is zero if the cell has none, as an edge has only in the plane.
  Vec3 normal(const StartCell& cell) const;
  Vec3 plane_normal(const StartBody& plane) const;
  // Whether the edge passes through the cell.
  bool pierces(Edge edge, const StartCell& cell) const;
  // Calls visit(edge) for each of its sides.
  template <class Visit>
  static void for_each_side(const StartCell& cell, const Visit& visit) {
    for (int k = 0; k < (cell.size == 3 ? 3 : cell.size - 1); ++k)
      visit(Edge{cell.corners[k], cell.corners[(k + 1) % cell.size]});
  }
  // All that contact would measure between two cells.
  std::vector<FeatureGap> feature_gaps(const StartCell& a, const StartCell& b) const;
};

FeatureGap measure_features(std::span<const Vec3> x, std::array<int, 4> vertices, PairShape shape);

}  // namespace yasps

#pragma once

#include "engine/simulation/easing/start_geometry.h"

namespace yasps {

// Finds short translations that take one body clear of another. It asks only whether cells are apart, and
// never which side is which, so it serves sheets, rods and open meshes, and faces that coincide exactly.
class ClearingShift {
 public:
  // The geometry must outlive it, and not change.
  explicit ClearingShift(const StartGeometry& geometry)
      : geometry_(&geometry), trees_(geometry.bodies.size()) {}

  // Whether a cell of `a`, moved by `shift`, is nearer than this to one of `b`, as far as a plane between
  // them can show. Here and below, only `b` may be a plane.
  bool is_within(int a, int b, Vec3 shift, double distance);

  // The shortest further move of `a` that it finds to leave that distance. Nothing if that is longer than
  // `limit`.
  std::optional<Vec3> find(int a, int b, Vec3 shift, double distance, double limit);

 private:
  struct Meeting {
    int a;
    int b;
    double distance;
  };
  using CellVisit = std::function<bool(const StartCell&, const StartCell&)>;

  const BoxTree& tree(int body);
  double depth_behind(int a, int plane, Vec3 shift, double distance) const;
  // Until `visit` returns false, and then it does too.
  bool visit_near_cells(const Meeting& meeting, Vec3 shift, const CellVisit& visit, int node_a = 0,
                        int node_b = 0);
  double way_out(const Meeting& meeting, Vec3 shift, Vec3 direction, double limit);

  const StartGeometry* geometry_;
  std::vector<std::optional<BoxTree>> trees_;
};

}  // namespace yasps

#pragma once

// Finds the nearest of some points, edges, triangles and tets to a given point, on the host. It is for
// building a scene, as when an attachment looks for each vertex's partner.

#include <functional>
#include <memory>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

class NearestCell {
 public:
  // Unused corners are -1.
  using Corners = std::array<int, 4>;

  struct Found {
    Corners corners{-1, -1, -1, -1};
    std::array<double, 4> weights{};  // the barycentric coordinates of the nearest point
    double distance = kInfinity;
  };

  // `points` must outlive it. A tet counts only for a point inside it, so its surface should be listed too.
  NearestCell(std::span<const Vec3> points, std::vector<Corners> cells);
  ~NearestCell();
  NearestCell(const NearestCell&) = delete;
  NearestCell& operator=(const NearestCell&) = delete;

  // Searches only the cells that do not have the vertex `avoided` as a corner.
  Found find(Vec3 point, int avoided) const;

 private:
  struct Tree;

  std::span<const Vec3> points_;
  std::vector<Corners> cells_;
  std::unique_ptr<Tree> tree_;
};

}  // namespace yasps

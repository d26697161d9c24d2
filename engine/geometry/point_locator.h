#pragma once

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// Finds the tet of a mesh that holds a point. The mesh must outlive it.
class PointLocator {
 public:
  struct Place {
    int tet;
    std::array<double, 4> weights;  // barycentric; some are negative for a point outside the mesh
  };

  explicit PointLocator(const SimplexMesh& mesh);

  // For a point outside the mesh, the nearby tet that needs the least extrapolation.
  Place locate(Vec3 point) const;
  std::array<double, 4> weights(int tet, Vec3 point) const;

 private:
  std::array<int, 3> cell_of(Vec3 point) const;

  const SimplexMesh* mesh_;
  Bounds bounds_;
  int resolution_;
  std::vector<std::vector<int>> cells_;
};

}  // namespace yasps

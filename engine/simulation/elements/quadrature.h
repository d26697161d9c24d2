#pragma once

// A quadratic element is integrated at Gauss's points, and each point is an instance of a primitive. Formulas
// see it as a *tangent simplex*: a linear element that is centred on the point, has the element's deformation
// there, and has the point's share of its size. So whatever is written for linear elements holds unchanged.

#include "engine/geometry/quadratic_mesh.h"

namespace yasps {

// Lists each simplex once for each of its points, turned so that the point is near the first corner. All
// points then have the same weights. A segment cannot be turned, so its second point has it reversed.
std::vector<int> list_gauss_points(std::span<const int> simplices, int corners);

// For each corner of the tangent simplex, the weight of each node.
class TangentWeights {
 public:
  explicit TangentWeights(int nodes);

  int corners() const { return point_.corners; }
  double center(int node) const { return point_.shape(node); }
  double corner(int corner, int node) const;
  // That of the corner less that of the first.
  double edge(int corner, int node) const { return scale_ * point_.slope(node, corner); }

 private:
  Barycentric point_;
  double scale_;
};

}  // namespace yasps

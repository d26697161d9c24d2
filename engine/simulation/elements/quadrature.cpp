#include "engine/simulation/elements/quadrature.h"

#include <algorithm>

namespace yasps {

std::vector<int> list_gauss_points(std::span<const int> simplices, int corners) {
  const int nodes = quadratic_nodes(corners);
  std::vector<int> orders;
  for (int near = 0; near < corners; ++near) {
    // These permutations are even.
    const auto turned = [&](int corner) { return corners == 4 ? corner ^ near : (corner + near) % corners; };
    for (int corner = 0; corner < corners; ++corner) orders.push_back(turned(corner));
    for (int edge = 0; edge < nodes - corners; ++edge) {
      const int ends = 1 << turned(edge_start(edge)) | 1 << turned(edge_end(edge));
      int same = 0;
      while ((1 << edge_start(same) | 1 << edge_end(same)) != ends) ++same;
      orders.push_back(corners + same);
    }
  }
  std::vector<int> points;
  for (std::size_t first = 0; first < simplices.size(); first += nodes) {
    for (const int node : orders) points.push_back(simplices[first + node]);
  }
  return points;
}

TangentWeights::TangentWeights(int nodes)
    : point_(Barycentric::gauss_point(quadratic_corners(nodes), 0)),
      scale_(std::pow(corners(), -1.0 / (corners() - 1))) {}

double TangentWeights::corner(int corner, int node) const {
  double weight = center(node) + edge(corner, node);
  for (int other = 1; other < corners(); ++other) weight -= edge(other, node) / corners();
  return weight;
}

}  // namespace yasps

#include "engine/geometry/point_locator.h"

#include <algorithm>

namespace yasps {

PointLocator::PointLocator(const SimplexMesh& mesh)
    : mesh_(&mesh),
      bounds_(bounds_of(mesh.vertices)),
      resolution_(1 + static_cast<int>(std::cbrt(count_of(mesh.tets) / 6))),
      cells_(static_cast<std::size_t>(resolution_) * resolution_ * resolution_) {
  for (int t = 0; t < count_of(mesh.tets); ++t) {
    Bounds box;
    for (const int v : mesh.tets[t]) box = box + Bounds{mesh.vertices[v], mesh.vertices[v]};
    const auto low = cell_of(box.low);
    const auto high = cell_of(box.high);
    for (int i = low[0]; i <= high[0]; ++i) {
      for (int j = low[1]; j <= high[1]; ++j) {
        for (int k = low[2]; k <= high[2]; ++k) cells_[(i * resolution_ + j) * resolution_ + k].push_back(t);
      }
    }
  }
}

std::array<int, 3> PointLocator::cell_of(Vec3 point) const {
  std::array<int, 3> cell{};
  for (int axis = 0; axis < 3; ++axis) {
    const double place = (point[axis] - bounds_.low[axis]) / bounds_.size()[axis] * resolution_;
    cell[axis] = static_cast<int>(std::clamp(place, 0.0, resolution_ - 1.0));
  }
  return cell;
}

std::array<double, 4> PointLocator::weights(int tet, Vec3 point) const {
  const auto corner = [&](int k) { return mesh_->vertices[mesh_->tets[tet][k]]; };
  return barycentric({corner(0), corner(1), corner(2), corner(3)}, point);
}

PointLocator::Place PointLocator::locate(Vec3 point) const {
  Place best{-1, {-kInfinity}};
  const auto consider = [&](int tet) {
    const auto found = weights(tet, point);
    if (std::ranges::min(found) > std::ranges::min(best.weights)) best = {tet, found};
  };
  const auto [i, j, k] = cell_of(point);
  for (const int tet : cells_[(i * resolution_ + j) * resolution_ + k]) consider(tet);
  if (best.tet >= 0) return best;
  for (int tet = 0; tet < count_of(mesh_->tets); ++tet) consider(tet);
  return best;
}

}  // namespace yasps

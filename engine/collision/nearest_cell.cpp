// Searches for the nearest cell with Eigen's tree of bounding boxes.

#include "engine/collision/nearest_cell.h"

#include <algorithm>
#include <numeric>
#include <unsupported/Eigen/BVH>

#include "engine/collision/closest.h"

namespace yasps {
namespace {

Eigen::Vector3d to_eigen(Vec3 v) { return {v.x, v.y, v.z}; }

NearestCell::Found measure(std::span<const Vec3> points, const NearestCell::Corners& corners, Vec3 point) {
  const int size = 4 - static_cast<int>(std::ranges::count(corners, -1));
  const auto corner = [&](int k) { return points[corners[std::min(k, size - 1)]]; };
  if (size == 4) {
    const std::array<double, 4> weights = barycentric({corner(0), corner(1), corner(2), corner(3)}, point);
    return {corners, weights, std::ranges::min(weights) >= 0 ? 0 : kInfinity};
  }
  const Vec3 x[4] = {point, corner(0), corner(1), corner(2)};
  const Closest found = closest({1, size}, x);
  return {corners, {-found.weights[1], -found.weights[2], -found.weights[3], 0}, norm(found.separation)};
}

// The interface that Eigen's BVMinimize asks for, which fixes the names of the functions.
struct Query {
  using Scalar = double;

  Eigen::Vector3d point;
  std::function<double(int)> distance_to;

  double minimumOnVolume(const Eigen::AlignedBox3d& box) const {
    return box.exteriorDistance(point);
  }                                                                     // NOLINT
  double minimumOnObject(int cell) const { return distance_to(cell); }  // NOLINT
};

}  // namespace

struct NearestCell::Tree : Eigen::KdBVH<double, 3, int> {};

NearestCell::NearestCell(std::span<const Vec3> points, std::vector<Corners> cells)
    : points_(points), cells_(std::move(cells)), tree_(std::make_unique<Tree>()) {
  std::vector<int> numbers(cells_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<Eigen::AlignedBox3d> boxes(cells_.size());
  for (std::size_t c = 0; c < cells_.size(); ++c) {
    for (const int corner : cells_[c]) boxes[c].extend(to_eigen(points[corner < 0 ? cells_[c][0] : corner]));
  }
  tree_->init(numbers.begin(), numbers.end(), boxes.begin(), boxes.end());
}

NearestCell::~NearestCell() = default;

NearestCell::Found NearestCell::find(Vec3 point, int avoided) const {
  Found best;
  Query query{to_eigen(point), [&](int cell) {
                if (std::ranges::count(cells_[cell], avoided) > 0) return kInfinity;
                const Found found = measure(points_, cells_[cell], point);
                if (found.distance < best.distance) best = found;
                return found.distance;
              }};
  Eigen::BVMinimize(*tree_, query);
  return best;
}

}  // namespace yasps

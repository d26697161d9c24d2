#include "engine/geometry/box_pairs.h"

#include <numeric>
#include <unsupported/Eigen/BVH>

namespace yasps {
namespace {

Eigen::AlignedBox3d to_eigen(const Bounds& box) {
  return {Eigen::Vector3d(box.low.x, box.low.y, box.low.z),
          Eigen::Vector3d(box.high.x, box.high.y, box.high.z)};
}

// As Eigen's BVIntersect wants it.
struct OverlapQuery {
  Eigen::AlignedBox3d box;
  std::function<bool(int)> stops_at;

  bool intersectVolume(const Eigen::AlignedBox3d& other) const { return box.intersects(other); }  // NOLINT
  bool intersectObject(int index) const { return stops_at(index); }                               // NOLINT
};

}  // namespace

void visit_overlaps(std::span<const Bounds> first, std::span<const Bounds> second,
                    const std::function<bool(int, int)>& visit) {
  std::vector<int> numbers(second.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<Eigen::AlignedBox3d> boxes(second.size());
  std::ranges::transform(second, boxes.begin(), to_eigen);
  const Eigen::KdBVH<double, 3, int> tree(numbers.begin(), numbers.end(), boxes.begin(), boxes.end());
  bool stopped = false;
  for (int i = 0; i < count_of(first) && !stopped; ++i) {
    OverlapQuery query{to_eigen(first[i]), nullptr};
    query.stops_at = [&](int j) { return stopped = query.box.intersects(boxes[j]) && !visit(i, j); };
    Eigen::BVIntersect(tree, query);
  }
}

}  // namespace yasps

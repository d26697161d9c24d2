#include "engine/geometry/box_tree.h"

#include <algorithm>
#include <numeric>

namespace yasps {

BoxTree::BoxTree(std::span<const Bounds> boxes) : items_(boxes.size()) {
  std::iota(items_.begin(), items_.end(), 0);
  if (!boxes.empty()) add_node(boxes, 0, count_of(boxes));
}

void BoxTree::add_node(std::span<const Bounds> boxes, int begin, int end) {
  constexpr int kLeafItems = 4;
  const int index = count_of(nodes_);
  Node node{{}, begin, end, 0};
  Bounds centers;
  for (const int item : items(node)) {
    node.box = node.box + boxes[item];
    centers = centers + Bounds{boxes[item].center(), boxes[item].center()};
  }
  nodes_.push_back(node);
  if (end - begin > kLeafItems) {
    const Vec3 size = centers.size();
    const int axis = size.x == max_abs(size) ? 0 : (size.y == max_abs(size) ? 1 : 2);
    const int middle = (begin + end) / 2;
    std::nth_element(items_.begin() + begin, items_.begin() + middle, items_.begin() + end,
                     [&](int a, int b) { return boxes[a].center()[axis] < boxes[b].center()[axis]; });
    add_node(boxes, begin, middle);
    add_node(boxes, middle, end);
  }
  nodes_[index].next = count_of(nodes_);
}

}  // namespace yasps

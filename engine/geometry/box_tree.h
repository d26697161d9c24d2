#pragma once

#include <vector>

#include "engine/geometry/simplex_mesh.h"

namespace yasps {

// A hierarchy over boxes, for queries on the host that keep values of their own at its nodes.
class BoxTree {
 public:
  // Nodes are in depth-first order, so a node's first child follows it.
  struct Node {
    Bounds box;
    int begin;  // its items, in `items`
    int end;
    int next;  // the first node that is not below it
  };

  explicit BoxTree(std::span<const Bounds> boxes);

  const std::vector<Node>& nodes() const { return nodes_; }
  std::span<const int> items(const Node& node) const {
    return std::span(items_).subspan(node.begin, node.end - node.begin);
  }

  // Calls visit(item) for the items of each leaf that is reached through nodes for which enters(index) holds.
  template <class Enters, class Visit>
  void walk(const Enters& enters, const Visit& visit) const {
    for (int index = 0; index < count_of(nodes_);) {
      const Node& node = nodes_[index];
      if (!enters(index)) {
        index = node.next;
        continue;
      }
      if (++index < node.next) continue;
      for (const int item : items(node)) visit(item);
    }
  }

 private:
  void add_node(std::span<const Bounds> boxes, int begin, int end);

  std::vector<Node> nodes_;
  std::vector<int> items_;
};

inline bool overlap(const Bounds& a, const Bounds& b, double margin = 0) {
  const Vec3 gap = upper(a.low - b.high, b.low - a.high);
  return gap.x <= margin && gap.y <= margin && gap.z <= margin;
}

}  // namespace yasps

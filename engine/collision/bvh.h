#pragma once

// The bounding volume hierarchy (BVH) that the broad phase searches. It is a binary tree of boxes whose
// leaves are points, edges or triangles.

#include <vector>

#include "engine/collision/box.h"
#include "engine/device/buffer.h"
#include "engine/device/kernel_types.h"

namespace yasps {

// A point, an edge or a triangle of one body. Unused corners are negative.
struct alignas(16) Cell {
  int corners[3];
  int body;

  YASPS_HD int size() const { return corners[1] < 0 ? 1 : (corners[2] < 0 ? 2 : 3); }
  YASPS_HD bool has(int vertex) const {
    return corners[0] == vertex || corners[1] == vertex || corners[2] == vertex;
  }
};

// A linear BVH (Karras 2012) in which every world is one subtree, and so is every body. A search can
// therefore skip a whole body that its own does not collide with. A walk needs no stack, because each node
// knows the node that follows its subtree.
class Bvh {
 public:
  static constexpr int kEnd = -1;
  static constexpr int kManyBodies = -1;

  struct alignas(32) Node {
    Box box;
    int child;  // the left child; for a leaf, the bitwise complement of its cell's number
    int next;   // where a walk goes on once it is done with this subtree, or kEnd
  };

  // The tree as kernels see it. It is stored twice, with the boxes of each frame of SweptBox.
  struct View {
    const Node* world;
    const Node* relative;
    const int* body_of;     // for each node, its body, or kManyBodies
    const int* body_root;   // kEnd for a body with no cells
    const int* world_root;  // null if there are no cells
    int first_leaf;         // leaves are the last nodes, from left to right

    // The walk that covers one world: it begins at the world's root, and ends at the node after its subtree.
    YASPS_HD Segment nodes_of(int own_world) const {
      return world_root == nullptr ? Segment{kEnd, kEnd}
                                   : Segment{world_root[own_world], world[world_root[own_world]].next};
    }

    // Walks from node `begin` up to but not including `end`. probe.overlaps(box) gives a bit for each of the
    // probe's boxes that overlaps a node's. At each leaf that has any, this calls visit(cell, leaf, bits).
    template <class Probe, class Visit>
    YASPS_HD static void walk(const Node* nodes, int begin, int end, const Probe& probe, const Visit& visit) {
      for (int at = begin; at != end;) {
        const Node node = nodes[at];
        const unsigned hits = probe.overlaps(node.box);
        if (hits != 0 && node.child < 0) visit(~node.child, at, hits);
        at = hits != 0 && node.child >= 0 ? node.child : node.next;
      }
    }

    // Walks the `world` boxes likewise, but enters only the bodies for which wanted(body) holds.
    template <class Probe, class Wanted, class Visit>
    YASPS_HD void walk_bodies(Segment nodes, const Probe& probe, const Wanted& wanted,
                              const Visit& visit) const {
      for (int at = nodes.begin; at != nodes.end;) {
        const Node node = world[at];
        const bool hit = probe.overlaps(node.box) != 0;
        const bool mixed = body_of[at] == kManyBodies;
        if (hit && !mixed && wanted(body_of[at])) walk(world, at, node.next, probe, visit);
        at = hit && mixed ? node.child : node.next;
      }
    }
  };

  // Each world has the same number of cells and of bodies, and they come world after world.
  Bvh(Device& device, const std::vector<Cell>& cells, int bodies, int worlds);

  int size() const { return cells_.count(); }
  const Cell* cells() const { return cells_.data(); }

  // Sorts the cells anew. It takes the bounds of each body, and the bounds of the centres of those. The boxes
  // are not valid until the next `refit`.
  void rebuild(const Vec3* positions, const Bounds* body_bounds, const Bounds& centers);
  // Computes the boxes of two trees from a box for each vertex. They are done together because a GPU takes no
  // longer for two than for one. Bodies whose flag in `kept` is set keep their boxes.
  static void refit(Bvh& first, Bvh& second, const SweptBox* vertex_boxes, const std::uint8_t* kept);
  View view() const {
    return {world_.data(),
            relative_.data(),
            body_of_.data(),
            body_root_.data(),
            size() == 0 ? nullptr : world_root_.data(),
            size() - 1};
  }

  struct Kin {
    int parent;
    int sibling;
  };
  struct Refit;

 private:
  Refit refitter(const SweptBox* vertex_boxes, const std::uint8_t* kept);

  Buffer<Cell> cells_;
  Buffer<Key> keys_;
  Buffer<int> order_;
  Buffer<Node> world_;
  Buffer<Node> relative_;
  Buffer<Kin> kin_;
  Buffer<int> body_of_;
  Buffer<int> body_root_;
  Buffer<int> world_root_;
  Buffer<int> after_split_;  // for each leaf, the node whose range starts just after it
  Buffer<int> arrivals_;     // for each inner node, how many children have been refitted; see Refit
};

}  // namespace yasps

#pragma once

#include <vector>

#include "engine/minimizer/node_space.h"

namespace yasps {

struct NodePair {
  int row;
  int column;
};

// The nodes of some parts, or all nodes.
struct NodeChoice {
  const int* node_parts = nullptr;
  const std::uint8_t* chosen = nullptr;  // for each part

  YASPS_HD bool has_all() const { return chosen == nullptr; }
  YASPS_HD bool has(int node) const {
    return has_all() || (node_parts[node] >= 0 && chosen[node_parts[node]] != 0);
  }
};

// Sums 3x3 blocks between any two nodes into a matrix over the targets' nodes. A block B stands for B at
// (row, column) plus B' at (column, row). Planning sorts the pairs once; after that each sum has its own
// list of terms, so there are no atomics and the result is reproducible.
//
// Blocks between higher nodes are first lifted through the Jacobian, a level at a time. All blocks between
// the same two runs of nodes (two affine bodies, say) are summed as they are lifted.
class BlockGather {
 public:
  explicit BlockGather(Device& device)
      : pairs_(device),
        blocks_(device),
        sums_(device),
        places_(device),
        order_(device),
        rows_(device),
        matrix_(device) {}

  // Write a pair for each block here, then plan. A pair with a negative node is ignored.
  Buffer<NodePair>& pairs() { return pairs_; }
  void plan_blocks(const NodeSpace& space);
  // With `lasting`, memory that only planning needs is given back.
  void plan_sums(const NodeSpace& space, bool lasting);

  // Write the blocks here, at any time after `plan_blocks`, then gather. Sums between two nodes that are
  // both left out stay as they were. The first `singles` blocks are read as floats, packed from the start.
  Mat3* blocks() { return blocks_.data(); }
  void gather(const NodeSpace& space, NodeChoice choice, int singles);
  BlockRows matrix() const { return matrix_.rows(); }

  // A group holds the blocks between two runs, and has an output for each pair of their columns.
  struct Lift {
    int first_node;
    KeyGroups merged;  // blocks between the same two nodes, which are summed first
    KeyGroups groups;
    Buffer<int> starts;
    int first_merged = 0;
    int first_output = 0;
    int outputs = 0;
  };

 private:
  Buffer<NodePair> pairs_;
  Buffer<Mat3> blocks_;
  std::vector<Lift> lifts_;
  KeyGroups sums_;      // one for each block of the upper triangle
  Buffer<int> places_;  // in the matrix, of each sum's mirror image and then of each sum
  Buffer<int> order_;
  Buffer<Key> rows_;
  BlockMatrix matrix_;
};

}  // namespace yasps

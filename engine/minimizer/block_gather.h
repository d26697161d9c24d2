#pragma once

// Assembles the Hessian. Kernels write 3x3 blocks between any two nodes (see NodeSpace), and this sums them
// into a sparse matrix over the targets' nodes. A block B stands for B at (row, column) plus B' at (column,
// row).
//
// Planning sorts the pairs of nodes once. After that each block of the matrix has its own list of terms, so
// the sums need no atomic operations and their result is repeatable.
//
// A block between higher nodes is first *lifted* by the chain rule, to J' B J, one level at a time. All
// blocks between the same two runs of nodes, such as the vertices of two affine bodies, are summed as they
// are lifted.

#include <vector>

#include "engine/minimizer/node_space.h"

namespace yasps {

struct NodePair {
  int row;
  int column;
};

// Chooses the nodes of some parts. By default it chooses all nodes.
struct NodeChoice {
  const int* node_parts = nullptr;
  const std::uint8_t* chosen = nullptr;  // for each part

  YASPS_HD bool has_all() const { return chosen == nullptr; }
  YASPS_HD bool has(int node) const {
    return has_all() || (node_parts[node] >= 0 && chosen[node_parts[node]] != 0);
  }
};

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

  // To plan, write the pair of each block here, and call `plan_blocks` and then `plan_sums`. A pair with a
  // negative node is ignored.
  Buffer<NodePair>& pairs() { return pairs_; }
  void plan_blocks(const NodeSpace& space);
  // With `lasting`, this frees the memory that only planning needs.
  void plan_sums(const NodeSpace& space, bool lasting);

  // Write the blocks here, at any time after `plan_blocks`, and then call `gather`. A sum between two nodes
  // of which neither is chosen stays as it was. The first `singles` blocks are read as floats, packed from
  // the start of the array.
  Mat3* blocks() { return blocks_.data(); }
  void gather(const NodeSpace& space, NodeChoice choice, int singles);
  BlockRows matrix() const { return matrix_.rows(); }

  // The plan for one level. Each of `groups` holds the blocks between two runs of nodes, and has an output
  // for each pair of those runs' columns in the Jacobian.
  struct Lift {
    int first_node;
    KeyGroups merged;  // blocks between the same two nodes, which are summed first
    KeyGroups groups;
    Buffer<int> starts;  // of each group's outputs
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

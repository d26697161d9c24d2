#pragma once

// The preconditioner's exact blocks for mechanisms.
//
// Joints are far stiffer than the inertia of the bodies between them. Block Jacobi therefore leaves each free
// motion of a mechanism with a tiny eigenvalue, and conjugate gradients take hundreds of iterations.
//
// A *jointed set* is some groups of rows, from more than one free part, that the lasting part of the matrix
// connects. Its block of the matrix gets a sparse Cholesky factor. The leaves are eliminated first, so a tree
// has no fill, and a loop has little. A GPU would be too slow at walking that factor, so it inverts the block
// instead; see jointed_on_cuda.cuh.
//
// A rod is just as hard for block Jacobi, and its factor is a narrow band. So on the CPU, such a *chain* of
// single rows is a set too. Where it touches itself, as in a knot, those contacts join its factor.

#include "engine/linear/block_cholesky.h"

namespace yasps {

struct MechanismSize {
  int rows;
  int loops;
};

// Whether a mechanism of this size is sure to be solved exactly, as one block.
bool gets_exact_block(const Device& device, MechanismSize size);

class JointedBlocks {
 public:
  // `offsets` and `columns` are the symmetric pattern of the matrix's lasting part.
  JointedBlocks(std::span<const int> offsets, std::span<const int> columns, const RowDescription& rows,
                bool takes_chains);

  int count() const { return count_of(sets_); }
  // The rows of a set, in the order of elimination.
  std::span<const int> rows_of(int set) const { return sets_[set].lasting.rows(); }
  std::vector<std::span<const int>> all_rows() const;

  // Different sets may be worked on at once.
  void factor(const CgSystem& system, int set);
  // See BlockCholesky::apply.
  double apply(const CgSystem& system, const Chunk* chunks, int set, bool writes);

 private:
  struct Set {
    BlockCholesky lasting;
    bool is_chain;
    std::vector<BlockCholesky::Link> contacts;  // of a chain with itself, that `lasting` has no block for
    std::optional<BlockCholesky> touching;      // which has blocks for them too

    BlockCholesky& in_use() { return touching ? *touching : lasting; }
  };

  // Where a row is in `lasting`.
  struct Place {
    int set = -1;
    int place = 0;
  };

  void follow_contacts(const BlockRows& changing, int set);

  std::vector<Set> sets_;
  std::vector<Place> places_;
};

}  // namespace yasps

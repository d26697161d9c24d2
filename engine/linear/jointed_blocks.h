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
// single rows is a set too.

#include "engine/linear/chunk.h"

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

  int count() const { return count_of(set_starts_) - 1; }
  // The rows of a set, in the order of elimination.
  std::span<const int> rows_of(int set) const {
    return std::span(rows_).subspan(set_starts_[set], set_starts_[set + 1] - set_starts_[set]);
  }
  std::vector<std::span<const int>> all_rows() const;

  // Different sets may be worked on at once.
  void factor(const CgSystem& system, int set);
  // Solves the set's block for the residual in the chunks. If it `writes`, the solution replaces block
  // Jacobi's in the system's z. Returns how much that adds to r·z.
  double apply(const CgSystem& system, const Chunk* chunks, int set, bool writes);

 private:
  std::vector<int> set_starts_{0};  // of each set's places
  // For each place in the order of elimination: its row, and where its column's blocks below the diagonal
  // start.
  std::vector<int> rows_;
  std::vector<int> column_starts_{0};
  std::vector<int> places_below_;  // of each such block, ascending within a column

  // A = L L'. `roots_` are the inverses of L's diagonal blocks, and zero for rows that are left out.
  std::vector<Mat3> roots_;
  std::vector<Mat3> blocks_;
  std::vector<std::uint8_t> counts_;  // for each place, whether its row takes part, which a held one does not
  std::vector<Vec3> vector_;
};

}  // namespace yasps

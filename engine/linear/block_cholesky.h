#pragma once

// A sparse Cholesky factor of some rows of the system's matrix, which the CPU's preconditioner applies.

#include <optional>

#include "engine/linear/chunk.h"

namespace yasps {

class BlockCholesky {
 public:
  // A block below the diagonal, by the places of its column and row in `rows`.
  struct Link {
    int column;
    int row;
    bool operator==(const Link&) const = default;
  };

  // Eliminates `rows` in their given order. The pattern is that of `links`, with the fill that they cause.
  BlockCholesky(std::vector<int> rows, std::span<const Link> links);

  // A factor of the same rows that has `more` links, in an order of its own. There is none if it would take
  // more than `growth` times as long to compute.
  std::optional<BlockCholesky> with_links(std::span<const Link> more, int growth) const;

  std::span<const int> rows() const { return rows_; }
  bool has(Link link) const;

  // Blocks of the matrix that are not in the pattern are left out.
  void factor(const CgSystem& system);
  // Solves for the residual in the chunks. If it `writes`, the solution replaces block Jacobi's in the
  // system's z. Returns how much that adds to r·z.
  double apply(const CgSystem& system, const Chunk* chunks, bool writes);

 private:
  BlockCholesky() = default;
  // Returns false as soon as the factorisation is seen to need more than `most_products` products of blocks.
  bool plan(std::span<const Link> links, std::int64_t most_products);

  // For each place in the order of elimination: its row, and where its column's blocks below the diagonal
  // start.
  std::vector<int> rows_;
  std::vector<int> column_starts_{0};
  std::vector<int> places_below_;  // of each such block, ascending within a column
  std::int64_t products_ = 0;

  // A = L L'. `roots_` are the inverses of L's diagonal blocks, and zero for rows that are left out.
  std::vector<Mat3> roots_;
  std::vector<Mat3> blocks_;
  std::vector<std::uint8_t> counts_;  // for each place, whether its row takes part, which a held one does not
  std::vector<Vec3> vector_;
};

}  // namespace yasps

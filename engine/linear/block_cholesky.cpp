// Orders the rows so that little fills in, and factors them in 3x3 blocks.

#include "engine/linear/block_cholesky.h"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <limits>
#include <utility>

namespace yasps {
namespace {

// The product a b'.
Mat3 times_transposed(const Mat3& a, const Mat3& b) { return {b * a.x, b * a.y, b * a.z}; }

// The places in the order of approximate minimum degree (Amestoy, Davis and Duff 1996).
Eigen::VectorXi order_by_degree(int count, std::span<const BlockCholesky::Link> links) {
  std::vector<Eigen::Triplet<float>> entries;
  entries.reserve(count + links.size());
  for (int p = 0; p < count; ++p) entries.emplace_back(p, p, 1);
  for (const auto [column, row] : links) entries.emplace_back(row, column, 1);
  Eigen::SparseMatrix<float> lower(count, count);
  lower.setFromTriplets(entries.begin(), entries.end());
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(lower.selfadjointView<Eigen::Lower>(), order);
  return order.indices();
}

}  // namespace

BlockCholesky::BlockCholesky(std::vector<int> rows, std::span<const Link> links) : rows_(std::move(rows)) {
  plan(links, std::numeric_limits<std::int64_t>::max());
}

// A column has its own links, and all but the first place of each column whose first place it is. Those are
// its children in the elimination tree.
bool BlockCholesky::plan(std::span<const Link> links, std::int64_t most_products) {
  const int count = count_of(rows_);
  std::vector<int> first_link(count, -1);
  std::vector<int> next_link(links.size());
  for (int k = 0; k < count_of(links); ++k) next_link[k] = std::exchange(first_link[links[k].column], k);
  std::vector<int> first_child(count, -1);
  std::vector<int> next_child(count);
  std::vector<int> last_column(count, -1);
  for (int p = 0; p < count; ++p) {
    const auto add = [&](int below) {
      if (std::exchange(last_column[below], p) != p) places_below_.push_back(below);
    };
    for (int k = first_link[p]; k >= 0; k = next_link[k]) add(links[k].row);
    for (int child = first_child[p]; child >= 0; child = next_child[child]) {
      for (int k = column_starts_[child] + 1; k < column_starts_[child + 1]; ++k) add(places_below_[k]);
    }
    const int start = column_starts_[p];
    std::sort(places_below_.begin() + start, places_below_.end());
    column_starts_.push_back(count_of(places_below_));
    const std::int64_t width = count_of(places_below_) - start;
    if (width > 0) next_child[p] = std::exchange(first_child[places_below_[start]], p);
    products_ += (width + 1) * (width + 2) / 2;
    if (products_ > most_products) return false;
  }
  roots_.resize(count);
  blocks_.resize(places_below_.size());
  counts_.resize(count);
  vector_.resize(count);
  return true;
}

std::optional<BlockCholesky> BlockCholesky::with_links(std::span<const Link> more, int growth) const {
  const int count = count_of(rows_);
  std::vector<Link> links(more.begin(), more.end());
  for (int p = 0; p < count; ++p) {
    for (int k = column_starts_[p]; k < column_starts_[p + 1]; ++k) links.push_back({p, places_below_[k]});
  }
  const Eigen::VectorXi order = order_by_degree(count, links);
  BlockCholesky result;
  std::vector<int> new_place(count);
  for (int p = 0; p < count; ++p) {
    new_place[order[p]] = p;
    result.rows_.push_back(rows_[order[p]]);
  }
  for (Link& link : links) {
    const auto [column, row] = std::minmax(new_place[link.column], new_place[link.row]);
    link = {column, row};
  }
  if (!result.plan(links, growth * products_)) return std::nullopt;
  return result;
}

bool BlockCholesky::has(Link link) const {
  return std::binary_search(places_below_.begin() + column_starts_[link.column],
                            places_below_.begin() + column_starts_[link.column + 1], link.row);
}

void BlockCholesky::factor(const CgSystem& system) {
  const int end = count_of(rows_);
  for (int p = 0; p < end; ++p) counts_[p] = system.held[rows_[p]] == 0 ? 1 : 0;
  for (int p = 0; p < end; ++p) {
    roots_[p] = {};
    for (int k = column_starts_[p]; k < column_starts_[p + 1]; ++k) {
      const int below = places_below_[k];
      blocks_[k] = counts_[p] != 0 && counts_[below] != 0 ? system.matrix.at(rows_[below], rows_[p]) : Mat3{};
    }
  }
  // Until a column's turn comes, its entry of `roots_` sums what the earlier columns subtract from its
  // diagonal block.
  for (int p = 0; p < end; ++p) {
    if (counts_[p] == 0) continue;
    const Mat3 whole = system.matrix.at(rows_[p], rows_[p]);
    roots_[p] = inverse_root(whole - roots_[p], whole);
    const int last = column_starts_[p + 1];
    for (int k = column_starts_[p]; k < last; ++k) blocks_[k] = times_transposed(blocks_[k], roots_[p]);
    for (int k = column_starts_[p]; k < last; ++k) {
      const int column = places_below_[k];
      roots_[column] += times_transposed(blocks_[k], blocks_[k]);
      for (int m = k + 1, target = column_starts_[column]; m < last; ++m) {
        while (places_below_[target] != places_below_[m]) ++target;
        blocks_[target] = blocks_[target] - times_transposed(blocks_[m], blocks_[k]);
      }
    }
  }
}

double BlockCholesky::apply(const CgSystem& system, const Chunk* chunks, bool writes) {
  const int end = count_of(rows_);
  double gain = 0;
  for (int p = 0; p < end; ++p) {
    const int chunk = system.slot_of[rows_[p]] / kChunkRows;
    const int slot = system.slot_of[rows_[p]] % kChunkRows;
    vector_[p] = counts_[p] != 0 ? chunks[chunk].r[slot] : Vec3{};
    if (counts_[p] == 0) continue;
    const ChunkLayout& layout = system.layouts[chunk];
    gain -= dot(vector_[p], layout.first_grouped < 0 ? chunks[chunk].relax(slot)
                                                     : chunks[chunk].relax_group(system, layout, slot));
  }
  // Forward substitution gives y = L⁻¹r, and r·z is |y|². Back substitution then gives z.
  for (int p = 0; p < end; ++p) {
    const Vec3 y = vector_[p] = roots_[p] * vector_[p];
    gain += squared_norm(y);
    for (int k = column_starts_[p]; k < column_starts_[p + 1]; ++k)
      vector_[places_below_[k]] -= blocks_[k] * y;
  }
  for (int p = end - 1; writes && p >= 0; --p) {
    Vec3 y = vector_[p];
    for (int k = column_starts_[p]; k < column_starts_[p + 1]; ++k)
      y -= transposed_times(blocks_[k], vector_[places_below_[k]]);
    vector_[p] = transposed_times(roots_[p], y);
    if (counts_[p] != 0) system.set_z(rows_[p], vector_[p]);
  }
  return gain;
}

}  // namespace yasps

// Finds the jointed sets in a matrix's pattern, orders each for elimination, and factors and solves it on the
// CPU.

#include "engine/linear/jointed_blocks.h"

#include <algorithm>
#include <set>

#include "engine/base/disjoint_sets.h"

namespace yasps {
namespace {

constexpr int kMostJointedLoops = 20;
// Once its branches and chains have been eliminated, a set has at most two groups left for each of its loops.
// If a group comes to have more neighbours than this, the set is a mesh and not a mechanism, and is left to
// block Jacobi.
constexpr int kMostFrontGroups = 2 * kMostJointedLoops + 8;

// Marks the single rows that form long, thin sets within one part, as a rod's do. A breadth-first search from
// any row of such a set takes many steps, and meets few rows in each.
class ChainFinder {
 public:
  ChainFinder(std::span<const int> offsets, std::span<const int> columns, const RowDescription& rows)
      : offsets_(offsets), columns_(columns), parts_(rows.parts), is_waiting_(parts_.size()) {
    int row = 0;
    for (const auto& [count, size] : rows.groups) {
      for (int k = 0; k < count * size; ++k, ++row) is_waiting_[row] = size == 1;
    }
  }

  std::vector<bool> find() {
    std::vector<bool> is_chained(parts_.size());
    for (int seed = 0; seed < count_of(parts_); ++seed) {
      if (!is_waiting_[seed] || !search_from(seed)) continue;
      for (const int row : found_) is_chained[row] = true;
    }
    return is_chained;
  }

 private:
  // A step along a rod meets two vertices and two twists, and the search may go along four branches.
  static constexpr std::size_t kWidestStep = 16;
  static constexpr std::size_t kFewestSteps = 6;

  bool search_from(int seed) {
    is_waiting_[seed] = false;
    found_.assign(1, seed);
    std::size_t widest = 0;
    std::size_t steps = 0;
    for (std::size_t next = 0; next < found_.size(); ++steps) {
      widest = std::max(widest, found_.size() - next);
      for (const std::size_t end = found_.size(); next < end; ++next) {
        for (int k = offsets_[found_[next]]; k < offsets_[found_[next] + 1]; ++k) {
          if (!is_waiting_[columns_[k]] || parts_[columns_[k]] != parts_[seed]) continue;
          is_waiting_[columns_[k]] = false;
          found_.push_back(columns_[k]);
        }
      }
    }
    return steps >= std::max(kFewestSteps, 2 * widest) && widest <= kWidestStep;
  }

  std::span<const int> offsets_;
  std::span<const int> columns_;
  std::span<const int> parts_;
  std::vector<bool> is_waiting_;
  std::vector<int> found_;
};

// The graph of the free groups, with an edge wherever the lasting pattern couples two. Each row of a chain
// counts as a group by itself, and has neighbours only in its own chain.
struct GroupGraph {
  GroupGraph(std::span<const int> offsets, std::span<const int> columns, const RowDescription& description,
             const std::vector<bool>& is_chained) {
    const std::span<const int> parts = description.parts;
    std::vector<int> group_of(parts.size(), -1);
    int row = 0;
    for (const auto& [count, size] : description.groups) {
      for (int k = 0; k < count * size; ++k, ++row) {
        if ((size == 1 && !is_chained[row]) || description.roles[parts[row]] != Role::free) continue;
        if (k % size == 0) rows.emplace_back();
        rows.back().push_back(row);
        group_of[row] = count_of(rows) - 1;
      }
    }
    neighbours.resize(rows.size());
    for (int group = 0; group < count_of(rows); ++group) {
      for (const int own : rows[group]) {
        for (const int column : columns.subspan(offsets[own], offsets[own + 1] - offsets[own])) {
          const bool counts =
              is_chained[own] ? is_chained[column] && parts[own] == parts[column] : !is_chained[column];
          if (counts && group_of[column] >= 0 && group_of[column] != group)
            neighbours[group].insert(group_of[column]);
        }
      }
    }
  }

  // Orders some groups by the minimum-degree rule: the one with the fewest neighbours goes next, and those
  // neighbours become coupled to each other. Each group keeps the neighbours that it had at its turn, which
  // are the pattern of its column in the factor. Returns an empty order if the set proves to be a mesh.
  std::vector<int> eliminate(const std::vector<int>& groups) {
    std::set<std::pair<int, int>> waiting;
    for (const int group : groups) waiting.emplace(count_of(neighbours[group]), group);
    std::vector<int> order;
    while (!waiting.empty()) {
      const auto [degree, group] = waiting.extract(waiting.begin()).value();
      if (degree > kMostFrontGroups) return {};
      order.push_back(group);
      for (const int other : neighbours[group]) {
        waiting.erase({count_of(neighbours[other]), other});
        neighbours[other].insert(neighbours[group].begin(), neighbours[group].end());
        neighbours[other].erase(other);
        neighbours[other].erase(group);
        waiting.emplace(count_of(neighbours[other]), other);
      }
    }
    return order;
  }

  std::vector<std::vector<int>> rows;
  std::vector<std::set<int>> neighbours;
};

// The product a b'.
Mat3 times_transposed(const Mat3& a, const Mat3& b) { return {b * a.x, b * a.y, b * a.z}; }

}  // namespace

bool gets_exact_block(const Device& device, MechanismSize size) {
  return size.loops <= kMostJointedLoops && (!device.is_cuda() || size.rows <= kGroupedChunkRows);
}

JointedBlocks::JointedBlocks(std::span<const int> offsets, std::span<const int> columns,
                             const RowDescription& rows, bool takes_chains) {
  if (rows.roles.empty()) return;
  const std::vector<bool> is_chained =
      takes_chains ? ChainFinder(offsets, columns, rows).find() : std::vector<bool>(rows.parts.size());
  GroupGraph graph(offsets, columns, rows, is_chained);
  DisjointSets connected(graph.rows.size());
  for (int group = 0; group < count_of(graph.rows); ++group) {
    for (const int other : graph.neighbours[group]) connected.unite(group, other);
  }
  // Sets come in the order of their first rows, so that a world has the same order in any batch.
  std::vector<std::vector<int>> members;
  std::vector<int> set_of_root(graph.rows.size(), -1);
  for (int group = 0; group < count_of(graph.rows); ++group) {
    if (graph.neighbours[group].empty()) continue;
    int& set = set_of_root[connected.find(group)];
    if (set < 0) set = count_of(members);
    members.resize(std::max(count_of(members), set + 1));
    members[set].push_back(group);
  }
  std::vector<int> first_place(graph.rows.size());
  for (const std::vector<int>& groups : members) {
    const auto part = [&](int group) { return rows.parts[graph.rows[group][0]]; };
    if (!is_chained[graph.rows[groups[0]][0]] &&
        std::ranges::all_of(groups, [&](int group) { return part(group) == part(groups[0]); }))
      continue;
    const std::vector<int> order = graph.eliminate(groups);
    for (const int group : order) {
      first_place[group] = count_of(rows_);
      rows_.insert(rows_.end(), graph.rows[group].begin(), graph.rows[group].end());
    }
    for (const int group : order) {
      std::vector<int> places;
      const auto add = [&](int other) {
        for (int k = 0; k < count_of(graph.rows[other]); ++k) places.push_back(first_place[other] + k);
      };
      add(group);
      std::ranges::for_each(graph.neighbours[group], add);
      std::ranges::sort(places);
      for (int k = 1; k <= count_of(graph.rows[group]); ++k) {
        places_below_.insert(places_below_.end(), places.begin() + k, places.end());
        column_starts_.push_back(count_of(places_below_));
      }
    }
    if (!order.empty()) set_starts_.push_back(count_of(rows_));
  }
  roots_.resize(rows_.size());
  blocks_.resize(places_below_.size());
  counts_.resize(rows_.size());
  vector_.resize(rows_.size());
}

std::vector<std::span<const int>> JointedBlocks::all_rows() const {
  std::vector<std::span<const int>> result(count());
  for (int set = 0; set < count(); ++set) result[set] = rows_of(set);
  return result;
}

// A block Cholesky factorisation, column by column. Contact between two bodies of the set is included too,
// wherever the factor's pattern has a block for it.
void JointedBlocks::factor(const CgSystem& system, int set) {
  const int begin = set_starts_[set];
  const int end = set_starts_[set + 1];
  for (int p = begin; p < end; ++p) counts_[p] = system.held[rows_[p]] == 0 ? 1 : 0;
  for (int p = begin; p < end; ++p) {
    roots_[p] = {};
    for (int k = column_starts_[p]; k < column_starts_[p + 1]; ++k) {
      const int below = places_below_[k];
      blocks_[k] = counts_[p] != 0 && counts_[below] != 0 ? system.matrix.at(rows_[below], rows_[p]) : Mat3{};
    }
  }
  // Until a column's turn comes, its entry of `roots_` sums what the earlier columns subtract from its
  // diagonal block.
  for (int p = begin; p < end; ++p) {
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

double JointedBlocks::apply(const CgSystem& system, const Chunk* chunks, int set, bool writes) {
  const int begin = set_starts_[set];
  const int end = set_starts_[set + 1];
  double gain = 0;
  for (int p = begin; p < end; ++p) {
    const int chunk = system.slot_of[rows_[p]] / kChunkRows;
    const int slot = system.slot_of[rows_[p]] % kChunkRows;
    vector_[p] = counts_[p] != 0 ? chunks[chunk].r[slot] : Vec3{};
    if (counts_[p] == 0) continue;
    const ChunkLayout& layout = system.layouts[chunk];
    gain -= dot(vector_[p], layout.first_grouped < 0 ? chunks[chunk].relax(slot)
                                                     : chunks[chunk].relax_group(system, layout, slot));
  }
  // Forward substitution gives y = L⁻¹r, and r·z is |y|². Back substitution then gives z.
  for (int p = begin; p < end; ++p) {
    const Vec3 y = vector_[p] = roots_[p] * vector_[p];
    gain += squared_norm(y);
    for (int k = column_starts_[p]; k < column_starts_[p + 1]; ++k)
      vector_[places_below_[k]] -= blocks_[k] * y;
  }
  for (int p = end - 1; writes && p >= begin; --p) {
    Vec3 y = vector_[p];
    for (int k = column_starts_[p]; k < column_starts_[p + 1]; ++k)
      y -= transposed_times(blocks_[k], vector_[places_below_[k]]);
    vector_[p] = transposed_times(roots_[p], y);
    if (counts_[p] != 0) system.set_z(rows_[p], vector_[p]);
  }
  return gain;
}

}  // namespace yasps

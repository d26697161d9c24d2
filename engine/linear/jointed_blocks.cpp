// Finds the jointed sets in a matrix's pattern, and chooses the pattern of each one's factor.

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
// Contact of a chain with itself may make its factor this many times as costly. A knot stays below that.
// The factor of a dense tangle would fill in, so its contacts are left to conjugate gradients.
constexpr int kMostGrowth = 12;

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
  places_.resize(rows.parts.size());
  for (const std::vector<int>& groups : members) {
    const auto part = [&](int group) { return rows.parts[graph.rows[group][0]]; };
    if (!is_chained[graph.rows[groups[0]][0]] &&
        std::ranges::all_of(groups, [&](int group) { return part(group) == part(groups[0]); }))
      continue;
    const std::vector<int> order = graph.eliminate(groups);
    if (order.empty()) continue;
    std::vector<int> ordered;
    for (const int group : order) {
      for (const int row : graph.rows[group]) {
        places_[row] = {count(), count_of(ordered)};
        ordered.push_back(row);
      }
    }
    std::vector<BlockCholesky::Link> links;
    for (const int group : order) {
      const auto link_to = [&](int other) {
        for (const int own : graph.rows[group]) {
          for (const int row : graph.rows[other]) {
            if (places_[row].place > places_[own].place)
              links.push_back({places_[own].place, places_[row].place});
          }
        }
      };
      link_to(group);
      std::ranges::for_each(graph.neighbours[group], link_to);
    }
    const bool is_chain = is_chained[ordered[0]];
    sets_.push_back({BlockCholesky(std::move(ordered), links), is_chain, {}, {}});
  }
}

std::vector<std::span<const int>> JointedBlocks::all_rows() const {
  std::vector<std::span<const int>> result(count());
  for (int set = 0; set < count(); ++set) result[set] = rows_of(set);
  return result;
}

// The choice depends only on the present contacts, so that a resumed run goes on as the whole one would.
void JointedBlocks::follow_contacts(const BlockRows& changing, int set) {
  Set& own = sets_[set];
  const std::span<const int> rows = own.lasting.rows();
  std::vector<BlockCholesky::Link> contacts;
  for (int p = 0; p < count_of(rows); ++p) {
    for (int k = changing.offsets[rows[p]]; k < changing.offsets[rows[p] + 1]; ++k) {
      const Place other = places_[changing.columns[k]];
      if (other.set == set && other.place > p && !own.lasting.has({p, other.place}))
        contacts.push_back({p, other.place});
    }
  }
  if (contacts == own.contacts) return;
  own.touching = contacts.empty() ? std::nullopt : own.lasting.with_links(contacts, kMostGrowth);
  own.contacts = std::move(contacts);
}

void JointedBlocks::factor(const CgSystem& system, int set) {
  if (sets_[set].is_chain) follow_contacts(system.matrix.changing, set);
  sets_[set].in_use().factor(system);
}

double JointedBlocks::apply(const CgSystem& system, const Chunk* chunks, int set, bool writes) {
  return sets_[set].in_use().apply(system, chunks, writes);
}

}  // namespace yasps

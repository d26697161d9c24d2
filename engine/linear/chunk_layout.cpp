// Lays out the rows of a matrix in chunks, on the host. Chunks with aggregates come first, then *loose* rows,
// which get only block Jacobi, and then groups.

#include "engine/linear/chunk_layout.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "engine/base/disk_cache.h"
#include "engine/linear/graph_partitioner.h"

namespace yasps {
namespace {

using Rows = std::vector<int>;

// A connected set with fewer rows than this gains nothing from a coarse level, and is left loose.
constexpr int kSmallestAggregate = 12;
// A row with more blocks than this gets no compact copy. Several threads share it, in double precision.
constexpr int kWidestCompactRow = 48;

// METIS lets a part be 3% too large.
int chunks_for(const Rows& rows) { return count_of(rows) / (kChunkRows * 96 / 100) + 1; }

// Consecutive rows that form one block of block Jacobi.
struct Group {
  int first;
  int size;
};

// The matrix's pattern as a graph, with a vertex for each row and an edge for each block.
class RowGraph {
 public:
  RowGraph(std::span<const int> offsets, std::span<const int> columns)
      : offsets_(offsets), columns_(columns), local_(offsets.size() - 1, -1) {}

  int width(int row) const { return offsets_[row + 1] - offsets_[row]; }

  // The connected components of these rows, where only rows with equal entries of `parts` count as connected.
  // Each is in ascending order.
  std::vector<Rows> components(const Rows& rows, std::span<const int> parts) {
    for (const int row : rows) local_[row] = 0;
    std::vector<Rows> result;
    for (const int seed : rows) {
      if (std::exchange(local_[seed], -1) < 0) continue;
      Rows& found = result.emplace_back(1, seed);
      for (std::size_t next = 0; next < found.size(); ++next) {
        for (const int other : neighbours(found[next])) {
          if (parts[other] == parts[seed] && std::exchange(local_[other], -1) == 0) found.push_back(other);
        }
      }
      std::ranges::sort(found);
    }
    return result;
  }

  // Divides some rows into sets of nearly equal size, with few edges between them.
  std::vector<Rows> split(const Rows& rows, int parts) {
    if (parts <= 1) return {rows};
    for (int k = 0; k < count_of(rows); ++k) local_[rows[k]] = k;
    std::vector<int> starts{0};
    std::vector<int> edges;
    for (const int row : rows) {
      for (const int other : neighbours(row)) {
        if (other != row && local_[other] >= 0) edges.push_back(local_[other]);
      }
      starts.push_back(count_of(edges));
    }
    for (const int row : rows) local_[row] = -1;
    // Instances of one mesh give the same graph, so METIS's answers are remembered.
    std::vector<int>& part_of = known_[hash_of<int>(starts) + hash_of<int>(edges) + std::to_string(parts)];
    if (part_of.empty()) part_of = partitioner_.partition(starts, edges, parts);
    std::vector<Rows> result(parts);
    for (std::size_t k = 0; k < rows.size(); ++k) result[part_of[k]].push_back(rows[k]);
    return result;
  }

 private:
  std::span<const int> neighbours(int row) const { return columns_.subspan(offsets_[row], width(row)); }

  std::span<const int> offsets_;
  std::span<const int> columns_;
  std::vector<int> local_;  // negative between calls
  std::map<std::string, std::vector<int>> known_;
  GraphPartitioner partitioner_;
};

// The coarse modes of an aggregate: the functions 1, x, y and z on its points, made orthonormal by
// Gram-Schmidt. If the points are flat or on a line, the modes that depend on the earlier ones are zero.
void write_modes(const Rows& rows, std::span<const Vec3> points, Float4* result) {
  double extent = 0;
  for (const int row : rows) extent += squared_norm(points[row] - points[rows[0]]);
  std::array<std::vector<double>, kModes> modes;
  for (int k = 0; k < kModes; ++k) {
    std::vector<double>& mode = modes[k];
    for (const int row : rows) mode.push_back(k == 0 ? 1 : (points[row] - points[rows[0]])[k - 1]);
    const auto overlap = [&](const std::vector<double>& other) {
      return std::inner_product(mode.begin(), mode.end(), other.begin(), 0.0);
    };
    for (int earlier = 0; earlier < k; ++earlier) {
      const double share = overlap(modes[earlier]);
      for (std::size_t i = 0; i < mode.size(); ++i) mode[i] -= share * modes[earlier][i];
    }
    const double size = overlap(mode);
    const bool kept = k == 0 || (size > 1e-8 * extent && is_finite(extent));
    for (std::size_t i = 0; i < mode.size(); ++i) {
      mode[i] = kept ? mode[i] / std::sqrt(size) : 0;
      result[i][k] = static_cast<float>(mode[i]);
    }
  }
}

class LayoutBuilder {
 public:
  LayoutBuilder(RowGraph& graph, const RowDescription& rows)
      : graph_(graph), points_(rows.points), parts_(rows.parts) {
    layout_.slot_of.resize(points_.size());
    layout_.worlds = rows.worlds;
  }

  // All components must be added before any other rows.
  void add_component(const Rows& rows) {
    if (count_of(rows) <= kChunkRows || layout_.worlds > 0) return add_aggregates(rows);
    layout_.region_rows.resize(points_.size());
    // Fewer regions may fill their chunks better.
    const int chunks = chunks_for(rows);
    const int in_region = (chunks + kAggregates - 1) / kAggregates;
    std::vector<Rows> regions = graph_.split(rows, (chunks + in_region - 1) / in_region);
    regions.resize(kAggregates);
    for (const Rows& region : regions) add_region(region);
  }

  void add_loose(std::vector<Group> rows) {
    const auto make_room = [&](int count) {
      if (layout_.chunks.empty() || layout_.chunks.back().region >= 0 ||
          layout_.chunks.back().size + count > kChunkRows)
        layout_.chunks.emplace_back();
    };
    by_piece(std::move(rows), kChunkRows, make_room, [&](Group single) {
      place({single.first, kAggregates, width_of(single.first)}, parts_[single.first]);
    });
  }

  // Adds a jointed set, whose rows must lie side by side. This must follow add_loose and precede add_groups.
  // A set that is too long for a chunk is cut into runs.
  void add_jointed(std::span<const Group> groups) {
    while (!groups.empty()) {
      int rows = 0;
      int count = 0;
      while (count < count_of(groups) && rows + groups[count].size <= kGroupedChunkRows)
        rows += groups[count++].size;
      make_grouped_room(rows);
      const int first = layout_.chunks.back().size;
      layout_.jointed.push_back({count_of(layout_.chunks) - 1, {first, first + rows}});
      for (const Group group : groups.first(count)) place_group(group, parts_[groups[0].first]);
      starts_piece_ = true;
      groups = groups.subspan(count);
    }
  }

  void add_groups(std::vector<Group> groups) {
    by_piece(
        std::move(groups), kGroupedChunkRows, [&](int count) { make_grouped_room(count); },
        [&](Group group) { place_group(group, parts_[group.first]); });
  }

  RowLayout finish() { return std::move(layout_); }

 private:
  // A region shares its chunks with no other rows.
  void add_region(const Rows& rows) {
    const int region = count_of(layout_.regions);
    const int first = count_of(layout_.chunks);
    if (!rows.empty()) {
      std::vector<Float4> modes(rows.size());
      write_modes(rows, points_, modes.data());
      for (std::size_t k = 0; k < rows.size(); ++k) {
        const Float4& mode = modes[k];
        layout_.region_rows[rows[k]] = {{mode[1] / mode[0], mode[2] / mode[0], mode[3] / mode[0]}, region};
      }
      aggregates_ = kAggregates;
      add_aggregates(rows);
      aggregates_ = kAggregates;
    }
    for (ChunkLayout& chunk : std::span(layout_.chunks).subspan(first)) chunk.region = region;
    layout_.regions.push_back({first, count_of(layout_.chunks)});
  }

  // A large set of rows is first split into chunks, and small ones share a chunk.
  void add_aggregates(const Rows& rows) {
    const int size = count_of(rows);
    if (size > kChunkRows) {
      for (const Rows& part : graph_.split(rows, chunks_for(rows))) {
        if (count_of(part) == size) throw std::runtime_error("METIS could not partition the matrix");
        if (!part.empty()) add_aggregates(part);
      }
      return;
    }
    constexpr int kAggregateRows = kChunkRows / kAggregates;
    const int parts = (size + kAggregateRows - 1) / kAggregateRows;
    if (layout_.chunks.empty() || aggregates_ + parts > kAggregates) {
      layout_.chunks.emplace_back();
      ++layout_.aggregated_chunks;
      aggregates_ = 0;
    }
    starts_piece_ = layout_.worlds > 0;
    ChunkLayout& chunk = layout_.chunks.back();
    for (Rows& aggregate : graph_.split(rows, parts)) {
      // A warp takes as long as its widest row, so neighbouring threads should have rows of like width.
      std::stable_sort(aggregate.begin(), aggregate.end(),
                       [&](int a, int b) { return graph_.width(a) > graph_.width(b); });
      write_modes(aggregate, points_, chunk.modes + chunk.size);
      for (const int row : aggregate)
        place({row, static_cast<std::uint8_t>(aggregates_), width_of(row)}, parts_[row]);
      std::fill(chunk.aggregate_starts + ++aggregates_, std::end(chunk.aggregate_starts), chunk.size);
    }
  }

  // Adds groups to chunks of `capacity` rows. With worlds, the groups of a part are kept together, and room
  // is made for up to a whole chunk of them at once. Otherwise the parts before it would decide where it is
  // cut into pieces, and its sums would depend on the rest of the batch.
  template <class MakeRoom, class Add>
  void by_piece(std::vector<Group> groups, int capacity, const MakeRoom& make_room, const Add& add) {
    const bool whole = layout_.worlds > 0;
    const auto part = [&](Group group) { return parts_[group.first]; };
    const auto key = [&](Group group) { return std::pair(whole ? part(group) : 0, group.first); };
    if (!std::ranges::is_sorted(groups, {}, key)) std::ranges::sort(groups, {}, key);
    for (auto next = groups.begin(); next != groups.end();) {
      int rows = next->size;
      auto end = next + 1;
      for (; whole && end != groups.end() && part(*end) == part(*next) && rows + end->size <= capacity; ++end)
        rows += end->size;
      make_room(rows);
      for (; next != end; ++next) add(*next);
    }
  }

  void make_grouped_room(int rows) {
    if (layout_.grouped_rows == 0 || layout_.chunks.back().size + rows > kGroupedChunkRows)
      layout_.chunks.emplace_back().first_grouped = layout_.grouped_rows;
  }

  void place_group(Group group, int part) {
    for (int k = 0; k < group.size; ++k) {
      place({group.first + k, kAggregates, 0, static_cast<std::uint8_t>(group.size),
             static_cast<std::uint8_t>(k)},
            part);
    }
    layout_.grouped_rows += group.size;
  }

  std::uint8_t width_of(int row) const {
    return graph_.width(row) <= kWidestCompactRow ? graph_.width(row) : 0;
  }

  void extend_pieces(const Slot& slot, int part) {
    ChunkLayout& chunk = layout_.chunks.back();
    std::vector<Piece>& pieces = layout_.pieces;
    const bool aggregated = slot.aggregate < kAggregates;
    if (chunk.size == 0) chunk.pieces.begin = count_of(pieces);
    if (std::exchange(starts_piece_, false) || chunk.size == 0 || pieces.back().part != part ||
        aggregated != (chunk.slots[chunk.size - 1].aggregate < kAggregates)) {
      pieces.push_back(
          {count_of(layout_.chunks) - 1, {chunk.size, chunk.size}, {slot.aggregate, slot.aggregate}, part});
    }
    ++pieces.back().slots.end;
    if (aggregated) pieces.back().aggregates.end = slot.aggregate + 1;
    chunk.pieces.end = count_of(pieces);
  }

  void place(const Slot& slot, int part) {
    ChunkLayout& chunk = layout_.chunks.back();
    layout_.slot_of[slot.row] = (count_of(layout_.chunks) - 1) * kChunkRows + chunk.size;
    extend_pieces(slot, part);
    chunk.slots[chunk.size++] = slot;
  }

  RowGraph& graph_;
  std::span<const Vec3> points_;
  std::span<const int> parts_;
  RowLayout layout_;
  int aggregates_ = 0;  // in the last chunk
  bool starts_piece_ = false;
};

}  // namespace

RowLayout lay_out_rows(std::span<const int> offsets, std::span<const int> columns, const RowDescription& rows,
                       std::span<const std::span<const int>> jointed) {
  RowGraph graph(offsets, columns);
  Rows coupled;
  std::vector<Group> loose;
  std::vector<Group> grouped;
  // Aggregates never mix parts, nor rows of different kinds. The twist of a rod's edge is not a coordinate in
  // space, so it must share no affine motion with the rod's vertices.
  std::vector<int> kinds;
  int kind = 0;
  int row = 0;
  for (const auto& [count, size] : rows.groups) {
    for (int k = row; k < row + count * size; ++k)
      kinds.push_back(rows.parts[k] * count_of(rows.groups) + kind);
    ++kind;
    for (int group = 0; group < count; ++group, row += size) {
      // A row with no neighbours needs no coarse level, and one with very many would tie the whole graph
      // together.
      if (size == 1)
        graph.width(row) > 1 && graph.width(row) <= kChunkRows ? coupled.push_back(row)
                                                               : loose.push_back({row, 1});
      for (int done = 0; size > 1 && done < size; done += kLargestGroup)
        grouped.push_back({row + done, std::min(size - done, kLargestGroup)});
    }
  }
  LayoutBuilder builder(graph, rows);
  for (const Rows& component : graph.components(coupled, kinds)) {
    if (count_of(component) >= kSmallestAggregate) {
      builder.add_component(component);
    } else {
      for (const int single : component) loose.push_back({single, 1});
    }
  }
  builder.add_loose(std::move(loose));
  // The size of the group that starts at each row, until it has a place.
  std::vector<int> waiting(row);
  for (const Group group : grouped) waiting[group.first] = group.size;
  for (const std::span<const int> set : jointed) {
    std::vector<Group> groups;
    for (const int first : set) {
      if (waiting[first] > 0) groups.push_back({first, std::exchange(waiting[first], 0)});
    }
    builder.add_jointed(groups);
  }
  std::erase_if(grouped, [&](Group group) { return waiting[group.first] == 0; });
  builder.add_groups(std::move(grouped));
  return builder.finish();
}

}  // namespace yasps

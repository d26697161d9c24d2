// Plans the merging of blocks within tiles, on the host.

#include "engine/minimizer/block_tiles.h"

#include <algorithm>

#include "engine/minimizer/part_runs.h"

namespace yasps {

std::vector<int> list_tiles(const Domain& domain, int worlds) {
  std::vector<int> tiles{0};
  for (const int count : sections_of(domain)) {
    const int period = worlds > 0 && count % worlds == 0 ? count / worlds : count;
    for (int done = 0; done < count;) {
      const int size = std::min(kInstancesPerTask, period - done % period);
      tiles.push_back(tiles.back() + size);
      done += size;
    }
  }
  return tiles;
}

int merge_tiles(Device& device, std::span<const int> tiles, NodePair* pairs, int each, int* places) {
  std::vector<int> sizes(tiles.size() - 1);
  // Each tile first finds its own distinct pairs, in parallel. The gaps between the tiles are closed
  // afterwards.
  device.for_each_chunk(count_of(sizes), 1, [&](int tile, int /*begin*/, int /*end*/) {
    const int begin = tiles[tile] * each;
    std::vector<std::pair<std::pair<int, int>, int>> sorted;
    for (int k = begin; k < tiles[tile + 1] * each; ++k) {
      sorted.emplace_back(std::minmax(pairs[k].row, pairs[k].column), k);
      places[k] = pairs[k].row > pairs[k].column ? 1 : 0;
    }
    std::ranges::sort(sorted);
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      const auto [nodes, k] = sorted[i];
      const bool first = i == 0 || nodes != sorted[i - 1].first;
      if (first) pairs[begin + sizes[tile]++] = {nodes.first, nodes.second};
      places[k] += 4 * (sizes[tile] - 1) + (first ? 2 : 0);
    }
  });
  int total = 0;
  for (int tile = 0; tile < count_of(sizes); total += sizes[tile++]) {
    const int begin = tiles[tile] * each;
    device.copy(pairs + total, pairs + begin, sizes[tile] * sizeof(NodePair));
    for (int k = begin; k < tiles[tile + 1] * each; ++k) places[k] += 4 * total;
  }
  return total;
}

int find_merged_fault(const ChosenInstances& instances, const Mat3* blocks, const int* places, int each) {
  int worst = instances.count;
  std::ptrdiff_t most = 0;
  for (int instance = 0; instance < instances.count; ++instance) {
    if (!instances.has(instance)) continue;
    const std::ptrdiff_t faults = std::count_if(places + instance * each, places + (instance + 1) * each,
                                                [&](int place) { return !is_finite(blocks[place / 4]); });
    if (faults <= most) continue;
    worst = instance;
    most = faults;
  }
  return worst;
}

}  // namespace yasps

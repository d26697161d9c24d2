#include "engine/minimizer/block_tiles.h"

#include <algorithm>

namespace yasps {

int merge_tiles(Device& device, std::span<NodePair> pairs, int each, int* places) {
  const int grain = kInstancesPerTask * each;
  std::vector<int> sizes(pairs.size() / grain + 1);
  device.for_each_chunk(count_of(pairs), grain, [&](int tile, int begin, int end) {
    std::vector<std::pair<std::pair<int, int>, int>> sorted;
    for (int k = begin; k < end; ++k) {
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
    const int begin = tile * grain;
    device.copy(pairs.data() + total, pairs.data() + begin, sizes[tile] * sizeof(NodePair));
    for (int k = begin; k < std::min(begin + grain, count_of(pairs)); ++k) places[k] += 4 * total;
  }
  return total;
}

int find_merged_fault(const Mat3* blocks, std::span<const int> places, int each) {
  int worst = count_of(places) / each;
  std::ptrdiff_t most = 0;
  for (int instance = 0; instance < count_of(places) / each; ++instance) {
    const std::ptrdiff_t faults = std::ranges::count_if(
        places.subspan(instance * each, each), [&](int place) { return !is_finite(blocks[place / 4]); });
    if (faults <= most) continue;
    worst = instance;
    most = faults;
  }
  return worst;
}

}  // namespace yasps

#include "engine/geometry/near_pairs.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/geometry/topology.h"

namespace yasps {

std::vector<Edge> near_pairs(std::span<const Vec3> points, double distance, int split) {
  using GridCell = std::array<double, 3>;
  const auto cell_of = [&](Vec3 p) {
    return GridCell{std::floor(p.x / distance), std::floor(p.y / distance), std::floor(p.z / distance)};
  };
  std::vector<std::pair<GridCell, int>> grid;
  for (int j = split; j < count_of(points); ++j) grid.emplace_back(cell_of(points[j]), j);
  std::sort(grid.begin(), grid.end());

  std::vector<Edge> pairs;
  for (int i = 0; i < (split > 0 ? split : count_of(points)); ++i) {
    const GridCell home = cell_of(points[i]);
    // The three cells along z are one run of the sorted grid.
    for (const double x : {home[0] - 1, home[0], home[0] + 1}) {
      for (const double y : {home[1] - 1, home[1], home[1] + 1}) {
        auto entry = std::lower_bound(grid.begin(), grid.end(), std::pair(GridCell{x, y, home[2] - 1}, 0));
        for (; entry != grid.end() && entry->first <= GridCell{x, y, home[2] + 1}; ++entry) {
          if (entry->second > i && norm(points[entry->second] - points[i]) <= distance)
            pairs.push_back({i, entry->second});
        }
      }
    }
    if (count_of(pairs) > kMaxNearPairs)
      throw ModelError("more than ", kMaxNearPairs, " pairs lie within ", distance,
                       " m; shorten the distance");
  }
  sort_unique(pairs);
  return pairs;
}

}  // namespace yasps

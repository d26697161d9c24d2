#include "engine/minimizer/part_runs.h"

#include <algorithm>
#include <numeric>

namespace yasps {

void PartRuns::list(std::span<const int> parts, int array, std::vector<Run>& runs) {
  // A GPU gives a longer run a whole thread block, where this one gets a warp.
  constexpr int kLongestRun = 512;
  for (int begin = 0, end = 0; begin < count_of(parts); begin = end) {
    while (end < count_of(parts) && end - begin < kLongestRun && parts[end] == parts[begin]) ++end;
    if (parts[begin] >= 0) runs.push_back({{begin, end}, parts[begin], array});
  }
}

void PartRuns::assign(std::vector<Run> runs, int parts) {
  std::stable_sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) { return a.part < b.part; });
  std::vector<int> starts(parts + 1);
  for (const Run& run : runs) ++starts[run.part + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  runs_.upload(runs);
  starts_.upload(starts);
}

void PartRuns::assign(std::span<const int> part_of, int parts) {
  std::vector<Run> runs;
  list(part_of, 0, runs);
  assign(std::move(runs), parts);
}

}  // namespace yasps

// Cuts arrays into runs on the host, and uploads them sorted by part.

#include "engine/minimizer/part_runs.h"

#include <algorithm>
#include <numeric>

#include "engine/model/primitive.h"

namespace yasps {

std::vector<int> sections_of(const Domain& domain) {
  const auto* stack = dynamic_cast<const PrimitiveUnion*>(&domain);
  if (stack == nullptr) return {domain.count()};
  std::vector<int> sections;
  for (const Domain* member : stack->members())
    std::ranges::copy(sections_of(*member), std::back_inserter(sections));
  return sections;
}

void PartRuns::list(std::span<const int> parts, int array, std::vector<Run>& runs,
                    std::span<const int> sections) {
  // A GPU sums a run of up to this length with one warp. A longer one would get a whole thread block.
  constexpr int kLongestRun = 512;
  auto section = sections.begin();
  for (int begin = 0, end = 0, limit = 0; begin < count_of(parts); begin = end) {
    while (limit == begin) limit = section != sections.end() ? limit + *section++ : count_of(parts);
    while (end < limit && end - begin < kLongestRun && parts[end] == parts[begin]) ++end;
    if (parts[begin] >= 0) runs.push_back({{begin, end}, parts[begin], array});
  }
}

void PartRuns::assign(std::vector<Run> runs, int parts) {
  std::stable_sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) { return a.part < b.part; });
  std::vector<int> starts(parts + 1);
  for (const Run& run : runs) ++starts[run.part + 1];
  constexpr int kMostRunsOfAThread = 8;
  has_long_part_ = runs_.device().is_cuda() && std::ranges::max(starts) > kMostRunsOfAThread;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  runs_.upload(runs);
  starts_.upload(starts);
}

void PartRuns::assign(std::span<const int> part_of, int parts, std::span<const int> sections) {
  std::vector<Run> runs;
  list(part_of, 0, runs, sections);
  assign(std::move(runs), parts);
}

}  // namespace yasps

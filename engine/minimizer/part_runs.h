#pragma once

#include <span>
#include <vector>

#include "engine/device/buffer.h"
#include "engine/device/kernel_types.h"

namespace yasps {

// The entries of some arrays, as short runs that each belong to one part. Sums over an island go run by run
// and part by part, so they depend on nothing outside it. island_sums.h has the loops.
class PartRuns {
 public:
  struct Run {
    Segment entries;
    int part;
    int array;
  };

  struct View {
    const Run* runs;
    const int* starts;  // of each part's runs
    int count;

    // Of one part, given the sum of each run.
    template <class T>
    YASPS_HD T total(const T* by_run, int part) const {
      T sum{};
      for (int k = starts[part]; k < starts[part + 1]; ++k) sum = sum + by_run[k];
      return sum;
    }
  };

  // Appends the runs of an array, given each entry's part. Entries with a negative one are left out.
  static void list(std::span<const int> parts, int array, std::vector<Run>& runs);

  explicit PartRuns(Device& device) : runs_(device), starts_(device) {}
  void assign(std::vector<Run> runs, int parts);
  // For a single array.
  void assign(std::span<const int> part_of, int parts);
  View view() const { return {runs_.data(), starts_.data(), runs_.count()}; }

 private:
  Buffer<Run> runs_;
  Buffer<int> starts_;
};

}  // namespace yasps

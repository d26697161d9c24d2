#pragma once

#include <span>
#include <vector>

#include "engine/device/buffer.h"
#include "engine/device/kernel_types.h"

namespace yasps {

class Domain;

// The number of instances of each primitive in a domain, in order. A UNION has several.
std::vector<int> sections_of(const Domain& domain);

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
    int parts;
    // Some part has so many runs that one thread should not add them up. The sums by run are then followed by
    // those by part.
    bool has_long_part;

    // Of one part, given the sum of each run.
    template <class T>
    YASPS_HD T total(const T* by_run, int part) const {
      if (has_long_part) return by_run[count + part];
      T sum{};
      for (int k = starts[part]; k < starts[part + 1]; ++k) sum = sum + by_run[k];
      return sum;
    }
  };

  // Appends the runs of an array, given each entry's part. Entries with a negative one are left out.
  // `sections` are the lengths of the primitives that the array consists of, if there are several. No run
  // spans two, because entries that are neighbours there in a lone world are far apart in a batch.
  static void list(std::span<const int> parts, int array, std::vector<Run>& runs,
                   std::span<const int> sections = {});

  explicit PartRuns(Device& device) : runs_(device), starts_(device) {}
  void assign(std::vector<Run> runs, int parts);
  // For a single array.
  void assign(std::span<const int> part_of, int parts, std::span<const int> sections = {});
  View view() const {
    return {runs_.data(), starts_.data(), runs_.count(), starts_.count() - 1, has_long_part_};
  }

 private:
  Buffer<Run> runs_;
  Buffer<int> starts_;
  bool has_long_part_ = false;
};

}  // namespace yasps

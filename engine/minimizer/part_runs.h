#pragma once

// Divides the entries of some arrays into short *runs*, each of which belongs to one part. A sum over an
// island goes run by run and then part by part, so its order depends on nothing outside the island.
// island_sums.h has the loops.

#include <span>
#include <vector>

#include "engine/device/buffer.h"
#include "engine/device/kernel_types.h"

namespace yasps {

class Domain;

// The number of instances of each primitive in a domain, in order. A UNION has several.
std::vector<int> sections_of(const Domain& domain);

class PartRuns {
 public:
  struct Run {
    Segment entries;
    int part;
    int array;  // which array the entries are in; the caller gives it a meaning
  };

  struct View {
    const Run* runs;
    const int* starts;  // of each part's runs
    int count;
    int parts;
    // Whether some part has so many runs that one thread should not add them up. If so, sum_runs also sums
    // each part, and stores those totals after the sums of the runs.
    bool has_long_part;

    // The total of one part, given the result of sum_runs.
    template <class T>
    YASPS_HD T total(const T* by_run, int part) const {
      if (has_long_part) return by_run[count + part];
      T sum{};
      for (int k = starts[part]; k < starts[part + 1]; ++k) sum = sum + by_run[k];
      return sum;
    }
  };

  // Appends the runs of one array, given the part of each entry. Entries with a negative part are left out.
  // If the array consists of several primitives, `sections` has their lengths. No run spans two of them,
  // because entries that are neighbours there in a lone world are far apart in a batch.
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

#pragma once

// Reductions by part and by island, in an order that depends on nothing outside the island. A sum over nodes
// has two stages: sum_runs over each run of a part, and then sum_islands over PartRuns::View::total of each
// part.
//
// The default value of T must be its zero, and `+` must combine two values. It need not add them, so a
// maximum works too. As with parallel.h, a file that includes this must be listed under KERNELS in its
// CMakeLists.txt.

#include "engine/device/islands.h"
#include "engine/device/parallel.h"
#include "engine/minimizer/part_runs.h"

namespace yasps {

// The three operators are those that sum_segments asks for: a segment's range, the sum over part of it, and
// the storing of its total.
template <class T, class Term>
struct RunSums {
  PartRuns::View runs;
  const std::uint8_t* awake;
  T* sums;
  Term term;

  YASPS_HD Segment operator()(int k) const {
    return awake[runs.runs[k].part] != 0 ? runs.runs[k].entries : Segment{};
  }
  YASPS_HD T operator()(int k, int begin, int end, int stride) const {
    const PartRuns::Run run = runs.runs[k];
    T sum{};
    for (int i = begin; i < end; i += stride) sum = sum + term(run, i);
    return sum;
  }
  YASPS_HD void operator()(int k, const T& sum) const { sums[k] = sum; }
};

template <class T>
struct PartSums {
  PartRuns::View runs;
  T* sums;

  YASPS_HD Segment operator()(int part) const { return Offsets{runs.starts}(part); }
  YASPS_HD T operator()(int /*part*/, int begin, int end, int stride) const {
    T sum{};
    for (int k = begin; k < end; k += stride) sum = sum + sums[k];
    return sum;
  }
  YASPS_HD void operator()(int part, const T& sum) const { sums[runs.count + part] = sum; }
};

// Sums term(run, entry) over each run of the parts that are awake, and gives the others zero.
template <class T, class Term>
const T* sum_runs(PartRuns::View runs, const std::uint8_t* awake, Buffer<T>& sums, const Term& term) {
  const RunSums<T, Term> loop{runs, awake, sums.resize(runs.count + (runs.has_long_part ? runs.parts : 0)),
                              term};
  if (sums.device().is_cuda()) {
    sum_segments<T>(sums.device(), runs.count, loop, loop, loop);
    const PartSums<T> by_part{runs, sums.data()};
    if (runs.has_long_part) sum_segments<T>(sums.device(), runs.parts, by_part, by_part, by_part);
  } else {
    constexpr int kRunsInATask = 8;
    sums.device().for_each_chunk(runs.count, kRunsInATask, [&](int /*task*/, int begin, int end) {
      for (int k = begin; k < end; ++k) loop(k, loop(k, loop(k).begin, loop(k).end, 1));
    });
  }
  return sums.data();
}

template <class T, class OfPart, class Store>
struct IslandSums {
  Islands islands;
  OfPart of_part;
  Store store;

  YASPS_HD Segment operator()(int k) const { return islands.awake_members(k); }
  YASPS_HD T operator()(int /*k*/, int begin, int end, int stride) const {
    T sum{};
    for (int m = begin; m < end; m += stride) sum = sum + of_part(islands.members[m]);
    return sum;
  }
  YASPS_HD void operator()(int k, const T& sum) const {
    if (islands.awake[islands.root(k)] != 0) store(islands.root(k), sum);
  }
};

// For each island that is awake, sums of_part(part) over its parts, and then calls store(root, sum).
template <class T, class OfPart, class Store>
void sum_islands(Device& device, const Islands& islands, const OfPart& of_part, const Store& store) {
  const IslandSums<T, OfPart, Store> loop{islands, of_part, store};
  sum_segments<T>(device, islands.count, loop, loop, loop);
}

}  // namespace yasps

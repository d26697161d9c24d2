#pragma once

// The islands of a time step. Parts that a tie, a primitive or a pair that may come into contact joins are
// one island. Each has its own linear solve, step length and verdict, and falls asleep once it is done.
// Within a step islands merge, and one that is asleep wakes when another reaches it.

#include "engine/simulation/solver/part_traits.h"

namespace yasps {

class IslandSet {
 public:
  // Divides the problem's minimizers and contact. `neighbours` are pairs of parts that belong together
  // although no energy has ports on both.
  IslandSet(const StepProblem& problem, const PartList& list, std::span<const TiedParts> neighbours);

  Device& device() const { return partition_.device(); }
  Partition& partition() { return partition_; }
  IslandView view();
  const Census& census() const { return census_; }
  // As the islands have planned them.
  HessianChoice hessians() const;
  const std::uint8_t* straight() const { return straight_.data(); }
  IslandState read(int root) const { return states_.read(root); }

  // Wakes the parts whose instances have their flag set in `chosen` (device memory; null means all), and puts
  // the rest to sleep. The contacts are then theirs. If bodies have `moved` since those were found, they are
  // found again.
  void focus(const std::uint8_t* chosen, bool moved);
  // The same for all, but with no look at the contacts, which the bodies may be in no state for.
  void wake_all();
  // Lets the islands that are large enough, and not too stiff, have Hessians in single precision.
  void allow_single_precision() { rules_.has_single_precision = true; }
  // Likewise, but each of those that are `chosen` is then an island of its own.
  void isolate(const std::uint8_t* chosen);
  // Forgets the last solve.
  void begin_solve();
  // Divides the parts that are awake anew, by what joins them now. Scripted bodies that have arrived fall
  // asleep.
  void regroup();
  // After the partition's joiner has joined some.
  void merge();
  // Counts the islands again.
  const Census& count();
  // After their outcomes and plans have changed: puts those that are done to sleep.
  void publish();
  // Marks the attempts that have kept an island which did not converge.
  void end_solve();

  // It is called with the root of an island that has failed, once for each clock.
  void on_failure(std::function<void(int root)> report) { report_ = std::move(report); }
  // If the census has islands that have failed: reports them, and puts all parts on their clocks to sleep.
  // The bodies must be where nothing crosses.
  void abandon_failed();

  // Until `resume`, those that ask to look ahead are one island, whose root is returned, and all others
  // sleep.
  int isolate_look_ahead();
  void resume();

 private:
  // Returns whether any free part was asleep, or is now.
  bool wake(const std::uint8_t* chosen);

  StepProblem problem_;
  Partition partition_;
  Rules rules_{};
  Buffer<TiedParts> neighbours_;
  Buffer<PartState> parts_;
  Buffer<IslandState> states_;
  Buffer<IslandState> spread_;
  Buffer<double> path_lengths_;
  Buffer<double> step_lengths_;
  Buffer<std::uint8_t> hessians_;  // the arrays of a HessianChoice, one after another
  Buffer<std::uint8_t> straight_;
  Buffer<std::uint8_t> awake_before_;
  Buffer<Farthest> distances_;
  Buffer<Key> failures_;
  std::function<void(int)> report_;
  Census census_;
};

}  // namespace yasps

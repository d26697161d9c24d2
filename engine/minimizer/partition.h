#pragma once

// Keeps track of which parts form islands, and of which islands are awake; see Islands. Kernels join parts
// through an IslandJoiner, which is a union-find structure in device memory.

#include <span>

#include "engine/device/islands.h"
#include "engine/device/key_groups.h"

namespace yasps {

// At first each part is an island by itself, and all but the fixed ones are awake.
class Partition {
 public:
  // `world_of` has the world of each part, counted from 0, or is empty. If it is given, even with one world,
  // a minimizer's result for each world is independent of the other worlds and of their number, down to the
  // last bit.
  Partition(Device& device, std::span<const Role> roles, std::span<const int> world_of = {});

  Device& device() const { return roles_.device(); }
  int parts() const { return roles_.count(); }
  const Role* roles() const { return roles_.data(); }
  // The number of worlds, or zero if `world_of` was empty.
  int worlds() const { return worlds_; }
  Islands islands() const;
  // Whether there can never be anything to join, because at most one part can move. This is false for a lone
  // world, which must take no short cut that it could not take in a batch.
  bool is_trivial() const { return movable_ <= 1 && worlds_ == 0; }

  // Makes each part an island again. `relabel` must be called after this, and after any use of the joiner.
  void split();
  IslandJoiner joiner() { return {parents_.data(), roles_.data(), awake_.data()}; }
  // Brings `islands` up to date. An island wakes if any of its parts is awake.
  void relabel();

  // A flag for each part, for kernels to write. All parts of an island must get the same value, and
  // `announce` must be called if any has changed.
  std::uint8_t* awake() { return awake_.data(); }
  // Tells the host how many islands are awake, and whether any free part is not.
  void announce(int awake_islands, bool some_asleep);
  int awake_islands() const { return awake_islands_; }
  bool some_asleep() const { return some_asleep_; }
  // The number of calls of `announce` so far, by which others can tell that their masks are out of date.
  int version() const { return version_; }

 private:
  Buffer<Role> roles_;
  int worlds_;
  Buffer<int> parents_;
  Buffer<int> root_of_;
  Buffer<std::uint8_t> awake_;
  KeyGroups members_;
  int movable_;
  int awake_islands_;
  bool some_asleep_ = false;
  int version_ = 0;
};

}  // namespace yasps

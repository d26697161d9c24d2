#pragma once

#include <span>

#include "engine/device/islands.h"
#include "engine/device/key_groups.h"

namespace yasps {

// Which parts form islands, and which are awake; see Islands. At first each part is an island, and all are
// awake but the fixed ones.
class Partition {
 public:
  // `world_of` has each part's world, counted from 0, or is empty. If it is given, even with one world, what
  // a minimizer finds for a world depends on no other, nor on how many there are, down to the last bit.
  Partition(Device& device, std::span<const Role> roles, std::span<const int> world_of = {});

  Device& device() const { return roles_.device(); }
  int parts() const { return roles_.count(); }
  const Role* roles() const { return roles_.data(); }
  // Zero if none were given.
  int worlds() const { return worlds_; }
  Islands islands() const;
  // With one part that can move, or none, there is never anything to join. A lone world takes no short cut
  // that a batch could not.
  bool is_trivial() const { return movable_ <= 1 && worlds_ == 0; }

  // Each part becomes an island again. `relabel` must follow, as it must any use of the joiner.
  void split();
  IslandJoiner joiner() { return {parents_.data(), roles_.data(), awake_.data()}; }
  // Brings `islands` up to date. An island wakes if any of its parts is awake.
  void relabel();

  // To be written on the device, alike for all parts of an island; `announce` must follow if any has changed.
  std::uint8_t* awake() { return awake_.data(); }
  // Tells the host how many islands are awake, and whether any free part is not.
  void announce(int awake_islands, bool some_asleep);
  int awake_islands() const { return awake_islands_; }
  bool some_asleep() const { return some_asleep_; }
  // Counts the announcements.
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

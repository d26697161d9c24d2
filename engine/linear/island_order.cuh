#pragma once

// Lines up things that belong to parts, such as pieces or strips, so that those of an island are consecutive.

#include "engine/device/islands.h"
#include "engine/device/parallel.h"

namespace yasps {

// `part_starts` says where each part's things begin in a list of all of them. For each entry of
// Islands::members, this finds where its first thing goes in the islands' order. One more entry has the
// total.
inline const int* find_member_starts(const Islands& islands, const int* part_starts,
                                     Buffer<int>& member_starts) {
  Device& device = member_starts.device();
  int* starts = member_starts.resize(islands.parts + 1);
  for_each(device, islands.parts, [=] YASPS_HD(int m) {
    starts[m] = part_starts[islands.members[m] + 1] - part_starts[islands.members[m]];
  });
  device.exclusive_scan(starts, islands.parts + 1);
  return starts;
}

}  // namespace yasps

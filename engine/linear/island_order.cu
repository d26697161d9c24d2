// A prefix sum of the parts' counts, in the order of the islands' members.

#include "engine/linear/island_order.h"

#include "engine/device/parallel.h"

namespace yasps {

const int* find_member_starts(const Islands& islands, const int* part_starts, Buffer<int>& member_starts) {
  Device& device = member_starts.device();
  int* starts = member_starts.resize(islands.parts + 1);
  for_each(device, islands.parts, [=] YASPS_HD(int m) {
    starts[m] = part_starts[islands.members[m] + 1] - part_starts[islands.members[m]];
  });
  device.exclusive_scan(starts, islands.parts + 1);
  return starts;
}

}  // namespace yasps

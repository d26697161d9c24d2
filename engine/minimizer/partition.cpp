// Turns the union-find forest into lists of islands, on the device.

#include "engine/minimizer/partition.h"

#include <numeric>

#include "engine/device/parallel.h"

namespace yasps {
namespace {

void write_numbers(Buffer<int>& numbers) {
  int* number = numbers.data();
  for_each(numbers.device(), numbers.count(), [=] YASPS_HD(int i) { number[i] = i; });
}

// Finds each part's root. An island wakes in two passes: any part that is awake wakes its root, and then
// every part copies its root.
void wake_members(Buffer<std::uint8_t>& flags, IslandJoiner joiner, int* root_of) {
  std::uint8_t* awake = flags.data();
  for_each(flags.device(), flags.count(), [=] YASPS_HD(int part) { root_of[part] = joiner.find(part); });
  for_each(flags.device(), flags.count(), [=] YASPS_HD(int part) {
    if (root_of[part] != part && awake[part] != 0) set_flag(awake + root_of[part]);
  });
  for_each(flags.device(), flags.count(), [=] YASPS_HD(int part) {
    if (root_of[part] != part) awake[part] = awake[root_of[part]];
  });
}

void group_by_root(const Buffer<int>& roots, KeyGroups& groups) {
  const int* root_of = roots.data();
  const KeyGroups::Entries entries = groups.entries(roots.count());
  for_each(roots.device(), roots.count(), [=] YASPS_HD(int part) {
    entries.keys[part] = root_of[part];
    entries.members[part] = part;
  });
  groups.group(bits_for(roots.count()));
}

}  // namespace

Partition::Partition(Device& device, std::span<const Role> roles, std::span<const int> world_of)
    : roles_(device, roles),
      worlds_(world_of.empty() ? 0 : *std::max_element(world_of.begin(), world_of.end()) + 1),
      parents_(device, roles.size()),
      root_of_(device, roles.size()),
      awake_(device),
      members_(device),
      movable_(count_of(roles) - static_cast<int>(std::count(roles.begin(), roles.end(), Role::fixed))),
      awake_islands_(movable_) {
  std::vector<std::uint8_t> awake;
  for (const Role role : roles) awake.push_back(role == Role::fixed ? 0 : 1);
  awake_.upload(awake);
  write_numbers(parents_);
  write_numbers(root_of_);
  group_by_root(root_of_, members_);
}

Islands Partition::islands() const {
  return {parts(), members_.count(), root_of_.data(), members_.offsets(), members_.members(), awake_.data()};
}

void Partition::split() {
  if (!is_trivial()) write_numbers(parents_);
}

void Partition::relabel() {
  if (is_trivial()) return;
  wake_members(awake_, joiner(), root_of_.data());
  group_by_root(root_of_, members_);
}

void Partition::announce(int awake_islands, bool some_asleep) {
  awake_islands_ = awake_islands;
  some_asleep_ = some_asleep;
  ++version_;
}

}  // namespace yasps

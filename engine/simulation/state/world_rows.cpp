#include "engine/simulation/state/world_rows.h"

#include <algorithm>

#include "engine/device/parallel.h"

namespace yasps {
namespace {

template <class Unit>
void copy_units(Device& device, Unit* to, const Unit* from, int rows, int width, Owners owners,
                const std::uint8_t* chosen) {
  for_each(device, rows, [=] YASPS_HD(int row) {
    if (chosen[owners(row)] == 0) return;
    const std::size_t first = static_cast<std::size_t>(row) * width;
    for (int k = 0; k < width; ++k) to[first + k] = from[first + k];
  });
}

}  // namespace

Owners owners_of(const Domain& domain, const Domain& instances) {
  const Route route = domain.route_to(instances);
  if (count_of(route) > Owners::kMostHops) throw ModelError("'", domain.path(), "' is too far from any body");
  Owners owners;
  for (const Hop& hop : route) {
    owners.indices[owners.hops] = hop.connectivity->indices() + hop.slot;
    owners.arities[owners.hops++] = hop.connectivity->arity();
  }
  return owners;
}

WorldRows::WorldRows(const Domain& domain, int worlds) : worlds_(worlds) { add(domain); }

void WorldRows::add(const Domain& domain) {
  const auto* stack = dynamic_cast<const PrimitiveUnion*>(&domain);
  if (stack == nullptr) return starts_.push_back(starts_.back() + domain.count() / worlds_);
  for (const Domain* member : stack->members()) add(*member);
}

int WorldRows::member_of(int own_row) const {
  return static_cast<int>(std::upper_bound(starts_.begin(), starts_.end(), own_row) - starts_.begin()) - 1;
}

int WorldRows::row(int world, int own) const {
  const int member = member_of(own);
  return worlds_ * starts_[member] + world * (starts_[member + 1] - starts_[member]) + own - starts_[member];
}

int WorldRows::world_of(int row) const {
  const int member = member_of(row / worlds_);
  return (row - worlds_ * starts_[member]) / (starts_[member + 1] - starts_[member]);
}

int WorldRows::own(int row) const {
  const int member = member_of(row / worlds_);
  return starts_[member] + (row - worlds_ * starts_[member]) % (starts_[member + 1] - starts_[member]);
}

std::vector<Segment> WorldRows::rows_of(Segment worlds) const {
  std::vector<Segment> rows;
  for (std::size_t member = 0; member + 1 < starts_.size(); ++member) {
    const int each = starts_[member + 1] - starts_[member];
    rows.push_back(
        {worlds_ * starts_[member] + worlds.begin * each, worlds_ * starts_[member] + worlds.end * each});
  }
  return rows;
}

void copy_rows(Device& device, void* to, const void* from, std::size_t bytes, const Domain& rows,
               const Domain& instances, const std::uint8_t* chosen) {
  if (chosen == nullptr || bytes == 0) return device.copy(to, from, bytes);
  const auto width = static_cast<int>(bytes / rows.count());
  const Owners owners = owners_of(rows, instances);
  if (width % sizeof(Word) == 0) {
    copy_units(device, static_cast<Word*>(to), static_cast<const Word*>(from), rows.count(),
               width / static_cast<int>(sizeof(Word)), owners, chosen);
  } else {
    copy_units(device, static_cast<char*>(to), static_cast<const char*>(from), rows.count(), width, owners,
               chosen);
  }
}

}  // namespace yasps

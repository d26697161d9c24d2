#include "engine/collision/pair_table.h"

#include <array>
#include <map>

namespace yasps {

PairTable::PairTable(Device& device, std::vector<ContactBody> bodies, const std::vector<PairRule>& rules,
                     double stiffness)
    : bodies_(std::move(bodies)),
      stiffness_(stiffness),
      device_bodies_(device, bodies_),
      device_keys_(device),
      device_entries_(device) {
  std::map<Key, Entry> merged;
  for (int r = 0; r < count_of(rules); ++r) {
    const PairRule& rule = rules[r];
    Entry& entry = merged[View::key(rule.first, rule.second)];
    const std::array<std::optional<double>, Entry::kFields> values{rule.friction, rule.stiffness,
                                                                   rule.enabled, rule.restitution};
    for (int field = 0; field < Entry::kFields; ++field) {
      if (!values[field]) continue;
      entry.values[field] = *values[field];
      entry.rules[field] = r + 1;
    }
  }
  for (const auto& [key, entry] : merged) {
    keys_.push_back(key);
    entries_.push_back(entry);
  }
  device_keys_.upload(keys_);
  device_entries_.upload(entries_);
}

}  // namespace yasps

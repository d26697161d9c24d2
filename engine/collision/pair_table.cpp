// Merges the rules into one sorted entry for each pair of labels, and keeps a copy of the table on the
// device.

#include "engine/collision/pair_table.h"

#include <array>
#include <map>

namespace yasps {

PairTable::PairTable(Device& device, std::vector<ContactBody> bodies, const std::vector<PairRule>& rules,
                     double stiffness, int worlds)
    : bodies_(std::move(bodies)),
      rules_(count_of(rules)),
      worlds_(worlds),
      device_bodies_(device),
      device_keys_(device),
      device_entries_(device),
      device_rule_values_(device) {
  for (ContactBody& body : bodies_) body.stiffness = stiffness;
  std::map<Key, Entry> merged;
  std::vector<double> once;
  for (int r = 0; r < count_of(rules); ++r) {
    const PairRule& rule = rules[r];
    Entry& entry = merged[View::key(rule.first, rule.second)];
    const std::array<std::optional<double>, kFields> values{rule.friction, rule.stiffness, rule.enabled,
                                                            rule.restitution};
    for (int field = 0; field < kFields; ++field) {
      once.push_back(values[field].value_or(0));
      if (values[field]) entry.rules[field] = r + 1;
    }
  }
  for (const auto& [key, entry] : merged) {
    keys_.push_back(key);
    entries_.push_back(entry);
  }
  for (int world = 0; world < worlds; ++world)
    rule_values_.insert(rule_values_.end(), once.begin(), once.end());
  device_bodies_.upload(bodies_);
  device_keys_.upload(keys_);
  device_entries_.upload(entries_);
  device_rule_values_.upload(rule_values_);
}

void PairTable::enable(int rule, std::span<const std::uint8_t> by_world) {
  // Start from the device's values, since its friction and stiffness may have changed since they were
  // uploaded.
  std::vector<double> present = device_rule_values_.download();
  for (int world = 0; world < worlds_; ++world) {
    const int index = (world * rules_ + rule) * kFields + kEnabled;
    present[index] = rule_values_[index] = by_world[world];
  }
  device_rule_values_.upload(present);
}

}  // namespace yasps

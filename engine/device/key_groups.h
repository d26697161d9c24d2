#pragma once

#include "engine/device/buffer.h"

namespace yasps {

// Sorts entries by key and finds the runs of equal keys. Within a group, entries keep their order, so that
// sums over it are reproducible.
class KeyGroups {
 public:
  // The key of an entry that belongs to no group.
  static constexpr Key kSkip = ~Key{0};

  explicit KeyGroups(Device& device)
      : keys_(device), members_(device), offsets_(device), group_keys_(device) {}

  // Fill both arrays, then call `group`.
  struct Entries {
    Key* keys;
    int* members;
  };
  Entries entries(int count) { return {keys_.resize(count), members_.resize(count)}; }
  // Keys other than kSkip must be below 2^bits - 1.
  void group(int bits);
  // Frees what only `group` needs.
  void trim();

  int count() const { return group_keys_.count(); }
  const Key* keys() const { return group_keys_.data(); }
  // Group g is members()[offsets()[g]] up to members()[offsets()[g + 1]].
  const int* offsets() const { return offsets_.data(); }
  const int* members() const { return members_.data(); }
  // Skipped entries count too, until `trim`.
  int member_count() const { return members_.count(); }

 private:
  Buffer<Key> keys_;
  Buffer<int> members_;
  Buffer<int> offsets_;
  Buffer<Key> group_keys_;
  Buffer<int> ranks_{keys_.device()};
};

}  // namespace yasps

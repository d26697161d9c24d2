#pragma once

// The state of a primitive whose instances are the pairs within a distance. Those are listed anew at every
// step, so the registry has each value under the key of its pair. A pair that parts forgets it.

#include <deque>

#include "engine/simulation/context/model_context.h"

namespace yasps {

class PairMemory {
 public:
  // `ends` has two slots.
  PairMemory(ModelContext& context, const Connectivity& ends);

  // A new pair takes its value of `state` from `initial`, which may read the states that were added before.
  void add(const std::string& name, Attribute& state, const Attribute& initial);
  // After the pairs have been listed: gives them their states.
  void recall();
  // After the updates: records the states, for the instances whose step is `kept`.
  void record(const std::uint8_t* kept);

  struct Entry {
    Attribute* state;
    const Attribute* initial;
    Buffer<Word> rows;  // see keyed_rows.h
  };
  const std::deque<Entry>& entries() const { return entries_; }

  // These take any values that are shaped as a state, such as its adjoints. The first overwrites those of the
  // pairs that are `listed`, and the second does the reverse for the instances whose step is `kept`.
  void look_up(const Entry& entry, const Buffer<Word>& listed, double* values) const;
  void list(const Entry& entry, const double* values, const std::uint8_t* kept, Buffer<Word>& listed) const;
  // Leaves only the values of the pairs that are new.
  void clear_known(const Entry& entry, double* values) const;

 private:
  KeyedLayout layout_of(const Attribute& state) const;

  ModelContext* context_;
  const Connectivity* ends_;
  int in_world_;          // of the instances that the pairs point at
  Buffer<int> by_world_;  // for each of those: its world times `in_world_`, plus its own number there
  std::deque<Entry> entries_;
  mutable Buffer<Word> fresh_;
  mutable Buffer<Word> merged_;
};

}  // namespace yasps

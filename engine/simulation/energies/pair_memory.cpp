#include "engine/simulation/energies/pair_memory.h"

#include <cstring>

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// The words before a row's values: its key and its instance.
constexpr int kPairHead = 2;

struct PairRows {
  int count;
  const int* ends;
  const int* by_world;
  int in_world;
  KeyedLayout layout;

  YASPS_HD int width() const { return layout.words - kPairHead; }
  YASPS_HD Key key(int pair) const {
    return static_cast<Key>(by_world[ends[2 * pair]]) * in_world + by_world[ends[2 * pair + 1]] % in_world;
  }
};

// Gives the pairs that are remembered `scale` times those values.
void recall_pairs(const PairRows& pairs, const Buffer<Word>& remembered, double scale, double* values) {
  const Word* rows = remembered.data();
  const int count = remembered.count() / pairs.layout.words;
  for_each(remembered.device(), pairs.count, [=] YASPS_HD(int pair) {
    const Key key = pairs.key(pair);
    const std::size_t words = pairs.layout.words;
    int found = 0;
    for (int end = count; found < end;) {
      const int middle = found + (end - found) / 2;
      if (rows[middle * words] < key) {
        found = middle + 1;
      } else {
        end = middle;
      }
    }
    const std::size_t first = static_cast<std::size_t>(pair) * pairs.width();
    if (found == count || rows[found * words] != key) return;
    for (int k = 0; k < pairs.width(); ++k) {
      double value = 0;
      memcpy(&value, rows + found * words + kPairHead + k, sizeof(value));
      values[first + k] = scale * value;
    }
  });
}

void list_pair_rows(const PairRows& pairs, const double* values, Buffer<Word>& fresh) {
  Word* rows = fresh.resize(static_cast<std::size_t>(pairs.count) * pairs.layout.words);
  for_each(fresh.device(), pairs.count, [=] YASPS_HD(int pair) {
    Word* row = rows + static_cast<std::size_t>(pair) * pairs.layout.words;
    row[0] = pairs.key(pair);
    // A scene that has primitives keeps each world on one clock, so any of its bodies will do.
    row[1] = row[0] / pairs.layout.keys_in_world * pairs.layout.instances_in_world;
    memcpy(row + kPairHead, values + static_cast<std::size_t>(pair) * pairs.width(),
           sizeof(double) * pairs.width());
  });
}

}  // namespace

PairMemory::PairMemory(ModelContext& context, const Connectivity& ends)
    : context_(&context),
      ends_(&ends),
      in_world_(ends.to().count() / context.world_count()),
      by_world_(context.device()),
      fresh_(context.device()),
      merged_(context.device()) {
  const WorldRows rows(ends.to(), context.world_count());
  std::vector<int> numbers(ends.to().count());
  for (int row = 0; row < count_of(numbers); ++row)
    numbers[row] = rows.world_of(row) * in_world_ + rows.own(row);
  by_world_.upload(numbers);
}

KeyedLayout PairMemory::layout_of(const Attribute& state) const {
  return {kPairHead + state.shape().size(), static_cast<Key>(in_world_) * in_world_,
          context_->clocks().in_world(), context_->world_count()};
}

void PairMemory::add(const std::string& name, Attribute& state, const Attribute& initial) {
  entries_.push_back({&state, &initial, Buffer<Word>(context_->device())});
  context_->state().add_keyed(name, entries_.back().rows, layout_of(state));
}

void PairMemory::look_up(const Entry& entry, const Buffer<Word>& listed, double* values) const {
  const int count = entry.state->domain().count();
  if (count > 0)
    recall_pairs({count, ends_->indices(), by_world_.data(), in_world_, layout_of(*entry.state)}, listed, 1,
                 values);
}

void PairMemory::clear_known(const Entry& entry, double* values) const {
  const int count = entry.state->domain().count();
  if (count > 0)
    recall_pairs({count, ends_->indices(), by_world_.data(), in_world_, layout_of(*entry.state)}, entry.rows,
                 0, values);
}

void PairMemory::list(const Entry& entry, const double* values, const std::uint8_t* kept,
                      Buffer<Word>& listed) const {
  const KeyedLayout layout = layout_of(*entry.state);
  list_pair_rows({entry.state->domain().count(), ends_->indices(), by_world_.data(), in_world_, layout},
                 values, fresh_);
  merge_rows(layout, {listed.data(), listed.size()}, {fresh_.data(), fresh_.size()}, kept, merged_);
  listed.swap(merged_);
}

void PairMemory::recall() {
  for (Entry& entry : entries_) {
    if (entry.state->domain().count() == 0) return;
    entry.state->set({context_->evaluator().values(*entry.initial), entry.state->size()});
    look_up(entry, entry.rows, entry.state->overwrite());
  }
}

void PairMemory::record(const std::uint8_t* kept) {
  for (Entry& entry : entries_) list(entry, entry.state->values(), kept, entry.rows);
}

}  // namespace yasps

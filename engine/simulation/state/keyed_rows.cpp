#include "engine/simulation/state/keyed_rows.h"

#include <cstring>

#include "engine/base/error.h"
#include "engine/device/parallel.h"

namespace yasps {
namespace {

struct RowHead {
  Key key;
  int instance;
};

// Moves a row by a number of worlds. Returns the world that it was in, or -1 if it makes no sense.
int shift_row(const KeyedLayout& layout, char* row, int by, bool to_first) {
  const std::size_t bytes = layout.words > 1 ? sizeof(Key) + sizeof(int) : sizeof(Key);
  RowHead head{};
  std::memcpy(&head, row, bytes);
  const Key world = head.key / layout.keys_in_world;
  if (world >= static_cast<Key>(layout.worlds)) return -1;
  const int distance = to_first ? -static_cast<int>(world) : by;
  if (bytes > sizeof(Key) &&
      (head.instance < 0 || head.instance / layout.instances_in_world != static_cast<int>(world)))
    return -1;
  head = {head.key + distance * layout.keys_in_world, head.instance + distance * layout.instances_in_world};
  std::memcpy(row, &head, bytes);
  return static_cast<int>(world);
}

}  // namespace

void merge_rows(const KeyedLayout& layout, std::span<const Word> present, std::span<const Word> other,
                const std::uint8_t* chosen, Buffer<Word>& merged) {
  Device& device = merged.device();
  const int first_count = count_of(present) / layout.words;
  const int count = first_count + count_of(other) / layout.words;
  const Word* first = present.data();
  const Word* second = other.data();
  const auto row_at = [=] YASPS_HD(int i) {
    return i < first_count ? first + static_cast<std::size_t>(i) * layout.words
                           : second + static_cast<std::size_t>(i - first_count) * layout.words;
  };
  // The keys to sort, and their rows, lie behind the result.
  const std::size_t result_words = static_cast<std::size_t>(count) * layout.words;
  Word* result = merged.resize(result_words + 2 * static_cast<std::size_t>(count) + 1);
  Key* keys = result + result_words;
  int* order = reinterpret_cast<int*>(keys + count);
  const Key last = layout.keys_in_world * layout.worlds;
  const int kept = reduce(device, count, 0, Plus{}, [=] YASPS_HD(int i) {
    const Word* row = row_at(i);
    // Little-endian, as checkpoints are.
    const int instance = layout.words > 1
                             ? static_cast<int>(row[1] & 0xFFFFFFFFU)
                             : static_cast<int>(row[0] / layout.keys_in_world) * layout.instances_in_world;
    const bool stays = (chosen[instance] != 0) == (i >= first_count);
    keys[i] = stays ? row[0] : last;
    order[i] = i;
    return stays ? 1 : 0;
  });
  if (count > 0) device.sort(keys, order, count, bits_for(static_cast<std::int64_t>(last)));
  for_each(device, kept, [=] YASPS_HD(int i) {
    for (int k = 0; k < layout.words; ++k)
      result[static_cast<std::size_t>(i) * layout.words + k] = row_at(order[i])[k];
  });
  merged.extend(static_cast<std::size_t>(kept) * layout.words);
}

std::vector<std::string> split_by_world(const KeyedLayout& layout, const std::string& rows) {
  std::vector<std::string> worlds(layout.worlds);
  const std::size_t size = layout.words * sizeof(Word);
  std::string row;
  for (std::size_t at = 0; at < rows.size(); at += size) {
    row.assign(rows, at, size);
    const int world = shift_row(layout, row.data(), 0, true);
    worlds.at(world) += row;
  }
  return worlds;
}

std::string join_worlds(const KeyedLayout& layout, std::span<const std::string> worlds) {
  std::string rows;
  for (int world = 0; world < count_of(worlds); ++world) {
    std::size_t at = rows.size();
    for (rows += worlds[world]; at < rows.size(); at += layout.words * sizeof(Word)) {
      if (shift_row(layout, rows.data() + at, world, false) != 0) throw ModelError("it is damaged");
    }
  }
  return rows;
}

}  // namespace yasps

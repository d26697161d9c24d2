#pragma once

// Lists whose length varies, such as the pairs that rub. Each row starts with a Key, and then, if there is
// more to it, with the instance that it belongs to. A world's keys are those that it would have alone, plus
// its place times `keys_in_world`.

#include <span>
#include <string>

#include "engine/device/buffer.h"
#include "engine/device/key_groups.h"

namespace yasps {

struct KeyedLayout {
  int words;  // in a row
  Key keys_in_world;
  int instances_in_world;
  int worlds;
};

// Lists the rows of `present` whose instance is not `chosen`, and those of `other` whose instance is, by
// ascending key. A row without an instance goes with the first of its world. All are device memory.
void merge_rows(const KeyedLayout& layout, std::span<const Word> present, std::span<const Word> other,
                const std::uint8_t* chosen, Buffer<Word>& merged);

// On the host: the rows of each world, as it would have them alone, and the reverse. The second throws
// ModelError for a row that no world of this layout could have.
std::vector<std::string> split_by_world(const KeyedLayout& layout, const std::string& rows);
std::string join_worlds(const KeyedLayout& layout, std::span<const std::string> worlds);

}  // namespace yasps

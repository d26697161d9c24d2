#include "engine/simulation/state/state.h"

#include <cstring>

#include "engine/base/error.h"

namespace yasps {
namespace {

std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::span<const Word> words_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const Word*>(bytes.data()), bytes.size() / sizeof(Word)};
}

const std::string& array_named(const SavedWorld& saved, const std::string& name) {
  const auto found = saved.find(name);
  if (found == saved.end()) throw ModelError("it lacks '", name, "'");
  return found->second;
}

}  // namespace

std::size_t State::Snapshot::bytes() const {
  std::size_t total = 0;
  for (const Buffer<std::byte>& array : arrays_) total += array.size();
  return total;
}

void State::add(const std::string& name, Attribute& attribute) {
  attributes_.push_back(&attribute);
  entries_.push_back({name, Kind::lasting,
                      [&attribute] { return std::as_bytes(std::span(attribute.values(), attribute.size())); },
                      [&attribute](std::size_t /*bytes*/) { return attribute.overwrite(); },
                      &attribute.domain()});
}

void State::require_same(const std::string& name, std::span<const std::byte> values,
                         const std::string& mismatch) {
  invariants_.push_back({name, text_of(values), mismatch});
}

void State::copy_to(Snapshot& snapshot, Extent extent) const {
  while (snapshot.arrays_.size() < entries_.size()) snapshot.arrays_.emplace_back(device());
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    if (extent == Extent::all || entries_[k].kind != Kind::cache)
      snapshot.arrays_[k].upload(entries_[k].read());
  }
}

void State::restore(const Snapshot& snapshot, Extent extent, const std::uint8_t* chosen,
                    std::string_view prefix) {
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    const Entry& entry = entries_[k];
    if ((extent != Extent::all && entry.kind == Kind::cache) || !entry.name.starts_with(prefix)) continue;
    std::span<const std::byte> bytes(snapshot.arrays_[k].data(), snapshot.arrays_[k].size());
    if (entry.rows != nullptr) {
      copy_rows(device(), entry.overwrite(bytes.size()), bytes.data(), bytes.size(), *entry.rows, *instances_,
                chosen);
      continue;
    }
    if (chosen != nullptr) {
      merge_rows(entry.keyed, words_of(entry.read()), words_of(bytes), chosen, merged_);
      bytes = std::as_bytes(std::span(merged_.data(), merged_.size()));
    }
    device().copy(entry.overwrite(bytes.size()), bytes.data(), bytes.size());
  }
}

std::vector<std::string> State::read_by_world(const Entry& entry) const {
  std::string bytes(entry.read().size(), '\0');
  device().copy(bytes.data(), entry.read().data(), bytes.size());
  if (entry.rows == nullptr) return split_by_world(entry.keyed, bytes);
  std::vector<std::string> worlds(worlds_);
  const WorldRows rows(*entry.rows, worlds_);
  const std::size_t width = bytes.empty() ? 0 : bytes.size() / entry.rows->count();
  for (int world = 0; world < worlds_; ++world) {
    for (const Segment own : rows.rows_of({world, world + 1}))
      worlds[world].append(bytes, width * own.begin, width * (own.end - own.begin));
  }
  return worlds;
}

SavedState State::save() const {
  SavedState saved(worlds_);
  for (const Invariant& invariant : invariants_) {
    for (SavedWorld& world : saved) world[invariant.name] = invariant.bytes;
  }
  for (const Entry& entry : entries_) {
    std::vector<std::string> arrays = read_by_world(entry);
    for (int world = 0; world < worlds_; ++world) saved[world][entry.name] = std::move(arrays[world]);
  }
  return saved;
}

// The entry's whole array, with these worlds in place of the present ones.
std::string State::with_worlds(const Entry& entry, std::span<const SavedWorld* const> worlds) const {
  std::vector<std::string> arrays = read_by_world(entry);
  for (int world = 0; world < worlds_; ++world) {
    if (worlds[world] == nullptr) continue;
    const std::string& bytes = array_named(*worlds[world], entry.name);
    if (entry.rows != nullptr ? bytes.size() != arrays[world].size()
                              : bytes.size() % (entry.keyed.words * sizeof(Word)) != 0) {
      throw ModelError("its '", entry.name, "' has ", bytes.size(), " bytes, where this scene has ",
                       arrays[world].size());
    }
    arrays[world] = bytes;
  }
  if (entry.rows == nullptr) return join_worlds(entry.keyed, arrays);
  std::string bytes(entry.read().size(), '\0');
  const WorldRows rows(*entry.rows, worlds_);
  const std::size_t width = bytes.empty() ? 0 : bytes.size() / entry.rows->count();
  for (int world = 0; world < worlds_; ++world) {
    std::size_t at = 0;
    for (const Segment own : rows.rows_of({world, world + 1}))
      at += arrays[world].copy(bytes.data() + width * own.begin, width * (own.end - own.begin), at);
  }
  return bytes;
}

void State::restore(std::span<const SavedWorld* const> worlds) {
  for (const SavedWorld* world : worlds) {
    for (const Invariant& invariant : invariants_) {
      if (world != nullptr && array_named(*world, invariant.name) != invariant.bytes)
        throw ModelError(invariant.mismatch);
    }
  }
  std::vector<std::string> arrays;
  for (const Entry& entry : entries_) arrays.push_back(with_worlds(entry, worlds));
  for (std::size_t k = 0; k < entries_.size(); ++k)
    device().copy(entries_[k].overwrite(arrays[k].size()), arrays[k].data(), arrays[k].size());
}

}  // namespace yasps

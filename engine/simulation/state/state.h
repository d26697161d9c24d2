#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/simulation/state/keyed_rows.h"
#include "engine/simulation/state/saved_state.h"
#include "engine/simulation/state/world_rows.h"

namespace yasps {

// The registry of all that outlives a step: named arrays in the device's memory, in which every row belongs
// to an instance of a body, and so to a world. Checkpoints, resets, the retry of a step and the return to the
// last frame are all copies of it. What is registered must outlive it, and stay where it is.
class State {
 public:
  // A cache holds for any positions, so the retry of a step leaves it alone. It is kept with whole worlds,
  // since the last bits of later steps may depend on it.
  enum class Kind { lasting, cache };
  enum class Extent { all, without_caches };

  // A copy that stays on the device.
  class Snapshot {
   public:
    std::size_t bytes() const;

   private:
    friend class State;
    std::vector<Buffer<std::byte>> arrays_;
  };

  // `instances` has those of the bodies, world after world.
  State(const Domain& instances, int worlds)
      : instances_(&instances), worlds_(worlds), merged_(instances.scene().device()) {}

  void add(const std::string& name, Attribute& attribute);
  // The buffer has the same number of entries for each instance of `rows`.
  template <class T>
  void add(const std::string& name, Buffer<T>& buffer, const Domain& rows, Kind kind = Kind::lasting) {
    entries_.push_back(entry_for(name, buffer, kind));
    entries_.back().rows = &rows;
  }
  // See keyed_rows.h.
  template <class T>
  void add_keyed(const std::string& name, Buffer<T>& buffer, Key keys_in_world, Kind kind = Kind::lasting) {
    constexpr std::size_t kBytes = sizeof(T);
    static_assert(kBytes % sizeof(Word) == 0);
    entries_.push_back(entry_for(name, buffer, kind));
    entries_.back().keyed = {kBytes / sizeof(Word), keys_in_world, instances_->count() / worlds_, worlds_};
  }
  // The same, for rows of any number of words.
  void add_keyed(const std::string& name, Buffer<Word>& buffer, const KeyedLayout& layout) {
    entries_.push_back(entry_for(name, buffer, Kind::lasting));
    entries_.back().keyed = layout;
  }
  // Values that never change, but that a saved state must share to mean anything. `mismatch` is the message
  // if it does not.
  void require_same(const std::string& name, std::span<const std::byte> values, const std::string& mismatch);

  // The entries that are attributes.
  const std::vector<const Attribute*>& attributes() const { return attributes_; }

  void copy_to(Snapshot& snapshot, Extent extent = Extent::all) const;
  // `chosen` has a flag for each instance, in device memory; null means all. Caches need whole worlds. With a
  // `prefix`, only the arrays whose names start so are restored.
  void restore(const Snapshot& snapshot, Extent extent, const std::uint8_t* chosen,
               std::string_view prefix = {});

  // Each world's arrays, as it would have them alone.
  SavedState save() const;
  // Null leaves that world as it is. Throws ModelError, and changes nothing, if an array is missing or has
  // another size.
  void restore(std::span<const SavedWorld* const> worlds);

 private:
  struct Entry {
    std::string name;
    Kind kind;
    std::function<std::span<const std::byte>()> read;
    std::function<void*(std::size_t bytes)> overwrite;
    const Domain* rows = nullptr;  // unless it is keyed
    KeyedLayout keyed = {};
  };
  struct Invariant {
    std::string name;
    std::string bytes;
    std::string mismatch;
  };

  template <class T>
  static Entry entry_for(const std::string& name, Buffer<T>& buffer, Kind kind) {
    return {name, kind, [&buffer] { return std::as_bytes(std::span(buffer.data(), buffer.size())); },
            [&buffer](std::size_t bytes) { return buffer.resize(bytes / sizeof(T)); }};
  }

  Device& device() const { return merged_.device(); }
  std::vector<std::string> read_by_world(const Entry& entry) const;
  std::string with_worlds(const Entry& entry, std::span<const SavedWorld* const> worlds) const;

  const Domain* instances_;
  int worlds_;
  std::vector<Entry> entries_;
  std::vector<const Attribute*> attributes_;
  std::vector<Invariant> invariants_;
  Buffer<Word> merged_;
};

}  // namespace yasps

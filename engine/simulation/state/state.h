#pragma once

#include <functional>
#include <vector>

#include "engine/model/attribute.h"
#include "engine/simulation/state/saved_state.h"

namespace yasps {

// The registry of all that outlives a step: named arrays in the device's memory, and a few numbers on the
// host. Checkpoints, the retry of a step and the return to the last frame are all copies of it. What is
// registered must outlive it, and stay where it is.
class State {
 public:
  // A copy that stays on the device.
  class Snapshot {
    friend class State;
    std::vector<Buffer<std::byte>> arrays_;
    std::vector<std::string> numbers_;
  };

  explicit State(Device& device) : device_(&device) {}

  void add(const std::string& name, Attribute& attribute);
  // Its size is part of the state if it `varies`.
  template <class T>
  void add(const std::string& name, Buffer<T>& buffer, bool varies = false) {
    entries_.push_back({name, true, varies ? sizeof(T) : 0,
                        [&buffer] { return std::as_bytes(std::span(buffer.data(), buffer.size())); },
                        [&buffer](std::size_t bytes) { return buffer.resize(bytes / sizeof(T)); }});
  }
  template <class T>
  requires std::is_arithmetic_v<T>
  void add(const std::string& name, T& number) {
    entries_.push_back({name, false, 0, [&number] { return std::as_bytes(std::span(&number, 1)); },
                        [&number](std::size_t /*bytes*/) { return &number; }});
  }
  // Values that never change, but that a saved state must share to mean anything. `mismatch` is the message
  // if it does not.
  void require_same(const std::string& name, std::span<const std::byte> values, const std::string& mismatch);
  // For what must be put in order before the arrays are overwritten.
  void before_restore(std::function<void()> prepare) { preparations_.push_back(std::move(prepare)); }
  // For what derives from the state, and is not in the graph.
  void after_restore(std::function<void()> rebuild) { rebuilds_.push_back(std::move(rebuild)); }

  void copy_to(Snapshot& snapshot) const;
  void restore(const Snapshot& snapshot);
  SavedState save() const;
  // Throws ModelError, and changes nothing, if an array is missing or has another size.
  void restore(const SavedState& saved);

 private:
  struct Entry {
    std::string name;
    bool is_on_device;
    std::size_t unit;  // of which its size may be any multiple; 0 if its size is fixed
    std::function<std::span<const std::byte>()> read;
    std::function<void*(std::size_t bytes)> overwrite;
  };

  struct Invariant {
    std::string name;
    std::string bytes;
    std::string mismatch;
  };

  Device* device_;
  std::vector<Entry> entries_;
  std::vector<Invariant> invariants_;
  std::vector<std::function<void()>> preparations_;
  std::vector<std::function<void()>> rebuilds_;
};

}  // namespace yasps

#include "engine/simulation/state/state.h"

#include <cstring>

#include "engine/base/error.h"

namespace yasps {
namespace {

std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

const std::string& array_named(const SavedState& saved, const std::string& name) {
  const auto found = saved.find(name);
  if (found == saved.end()) throw ModelError("it lacks '", name, "'");
  return found->second;
}

}  // namespace

void State::add(const std::string& name, Attribute& attribute) {
  entries_.push_back({name, true, 0,
                      [&attribute] { return std::as_bytes(std::span(attribute.values(), attribute.size())); },
                      [&attribute](std::size_t /*bytes*/) { return attribute.overwrite(); }});
}

void State::require_same(const std::string& name, std::span<const std::byte> values,
                         const std::string& mismatch) {
  invariants_.push_back({name, text_of(values), mismatch});
}

void State::copy_to(Snapshot& snapshot) const {
  while (snapshot.arrays_.size() < entries_.size()) snapshot.arrays_.emplace_back(*device_);
  snapshot.numbers_.resize(entries_.size());
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    const std::span<const std::byte> bytes = entries_[k].read();
    if (entries_[k].is_on_device) {
      snapshot.arrays_[k].upload(bytes);
    } else {
      snapshot.numbers_[k] = text_of(bytes);
    }
  }
}

void State::restore(const Snapshot& snapshot) {
  for (const auto& prepare : preparations_) prepare();
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    const Buffer<std::byte>& array = snapshot.arrays_[k];
    const std::string& number = snapshot.numbers_[k];
    if (entries_[k].is_on_device) {
      device_->copy(entries_[k].overwrite(array.size()), array.data(), array.size());
    } else {
      std::memcpy(entries_[k].overwrite(number.size()), number.data(), number.size());
    }
  }
  for (const auto& rebuild : rebuilds_) rebuild();
}

SavedState State::save() const {
  SavedState saved;
  for (const Invariant& invariant : invariants_) saved[invariant.name] = invariant.bytes;
  for (const Entry& entry : entries_) {
    const std::span<const std::byte> bytes = entry.read();
    saved[entry.name] =
        entry.is_on_device ? text_of(download(*device_, bytes.data(), bytes.size())) : text_of(bytes);
  }
  return saved;
}

void State::restore(const SavedState& saved) {
  const auto require_size = [&](const std::string& name, std::size_t size, std::size_t unit) {
    const std::size_t found = array_named(saved, name).size();
    if (unit > 0 ? found % unit != 0 : found != size)
      throw ModelError("its '", name, "' has ", found, " bytes, where this scene has ", size);
  };
  for (const Invariant& invariant : invariants_) {
    require_size(invariant.name, invariant.bytes.size(), 0);
    if (saved.at(invariant.name) != invariant.bytes) throw ModelError(invariant.mismatch);
  }
  for (const Entry& entry : entries_) require_size(entry.name, entry.read().size(), entry.unit);
  for (const auto& prepare : preparations_) prepare();
  for (const Entry& entry : entries_) {
    const std::string& bytes = saved.at(entry.name);
    void* place = entry.overwrite(bytes.size());
    if (entry.is_on_device) {
      device_->copy(place, bytes.data(), bytes.size());
    } else {
      std::memcpy(place, bytes.data(), bytes.size());
    }
  }
  for (const auto& rebuild : rebuilds_) rebuild();
}

}  // namespace yasps

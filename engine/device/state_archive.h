#pragma once

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/device/buffer.h"

namespace yasps {

// Named arrays of bytes, the same for every back end.
using SavedState = std::map<std::string, std::string>;

// Copies values into a SavedState, or back out of it. One method of each part does both, so the two cannot
// differ. Restoring throws ModelError if an array is missing or has another size.
class StateArchive {
 public:
  static StateArchive saving(SavedState& state) { return {&state, &state, ""}; }
  static StateArchive restoring(const SavedState& state) { return {&state, nullptr, ""}; }

  bool restores() const { return saved_ == nullptr; }
  StateArchive within(const std::string& name) const { return {state_, saved_, prefix_ + name + "/"}; }

  template <class T>
  requires std::is_arithmetic_v<T>
  void transfer(const std::string& name, T& value) { transfer_bytes(name, &value, sizeof(T)); }
  template <class T>
  void transfer(const std::string& name, std::vector<T>& values) {
    transfer_bytes(name, values.data(), values.size() * sizeof(T));
  }
  template <class T>
  void transfer(const std::string& name, Buffer<T>& buffer) {
    std::vector<T> values = buffer.download();
    transfer(name, values);
    if (restores()) buffer.upload(values);
  }
  // For a buffer whose size is part of the state.
  template <class T>
  void transfer_sized(const std::string& name, Buffer<T>& buffer) {
    if (restores()) buffer.resize(find(name).size() / sizeof(T));
    transfer(name, buffer);
  }
  template <class Row, class T>
  void transfer_member(const std::string& name, std::vector<Row>& rows, T Row::*member) {
    std::vector<T> values(rows.size());
    for (std::size_t k = 0; k < rows.size(); ++k) values[k] = rows[k].*member;
    transfer(name, values);
    for (std::size_t k = 0; k < rows.size(); ++k) rows[k].*member = values[k];
  }

 private:
  StateArchive(const SavedState* state, SavedState* saved, std::string prefix)
      : state_(state), saved_(saved), prefix_(std::move(prefix)) {}

  const std::string& find(const std::string& name) const {
    const auto entry = state_->find(prefix_ + name);
    if (entry == state_->end()) throw ModelError("it lacks '", prefix_, name, "'");
    return entry->second;
  }

  void transfer_bytes(const std::string& name, void* memory, std::size_t bytes) {
    if (!restores()) {
      (*saved_)[prefix_ + name].assign(static_cast<const char*>(memory), bytes);
    } else if (find(name).size() != bytes) {
      throw ModelError("its '", prefix_, name, "' has ", find(name).size(), " bytes, where this scene has ",
                       bytes);
    } else if (bytes > 0) {
      std::memcpy(memory, find(name).data(), bytes);
    }
  }

  const SavedState* state_;
  SavedState* saved_;
  std::string prefix_;
};

}  // namespace yasps

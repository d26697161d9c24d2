#pragma once

#include <filesystem>
#include <fstream>
#include <span>
#include <vector>

#include "engine/base/files.h"

namespace yasps {

// A file of records of one size, each after the number of its frame. Numbers lie as they do in memory.
class FrameSpool {
 public:
  // Keeps the file's whole records up to the frame `last_kept`.
  FrameSpool(std::filesystem::path path, std::size_t record_bytes, int last_kept);

  void add(int frame, std::string_view record);
  void sync() { file_.sync(); }
  // Of the records, ascending.
  const std::vector<int>& frames() const { return frames_; }

  // `count` values from `offset` bytes into a record. Throws std::system_error.
  template <class T>
  std::vector<T> read(std::size_t record, std::size_t offset, std::size_t count) {
    std::vector<T> values(count);
    read_at(record * stride_ + sizeof(int) + offset, std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  void read_at(std::size_t position, std::span<std::byte> bytes);

  std::filesystem::path path_;
  std::size_t stride_;
  OutputFile file_;
  std::ifstream reader_;
  std::vector<int> frames_;
};

}  // namespace yasps

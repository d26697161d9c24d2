#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/error.h"

namespace yasps {

// Its first `most` bytes. Empty when the file cannot be read; errno then says why.
std::optional<std::string> read_file(const std::filesystem::path& path, std::size_t most = SIZE_MAX);
// Throws InputError if it cannot be read, or is longer than `most`.
std::string read_input_file(const std::filesystem::path& path, std::size_t most,
                            const SourceLocation& wanted_at);

// Adds to the end of a file. Everything throws std::system_error, naming it.
class OutputFile {
 public:
  // Keeps what the file holds, or makes it. `shown` is its name in messages.
  explicit OutputFile(const std::filesystem::path& path, const std::filesystem::path& shown = {});
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  // If it fails, no part of `bytes` stays.
  void append(std::string_view bytes);
  void truncate(std::size_t size);
  // Waits until the disk has it.
  void sync();
  // False if another process has it locked. The lock ends with this object, or with the process.
  bool try_lock() const;

 private:
  void check(bool succeeded) const;

  std::string name_;
  int descriptor_;
};

// Readers see the old file or the whole new one, never a part.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);
void write_file_atomically(const std::filesystem::path& path, const std::function<void(OutputFile&)>& write);
// Whether this is what a process left that was killed in such a write.
bool is_partial_file(const std::filesystem::path& path);

// A new private folder, removed with its contents at the end of the scope.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace yasps

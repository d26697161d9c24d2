#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace yasps {

// Empty when the file cannot be read; errno then says why.
std::optional<std::string> read_file(const std::filesystem::path& path);

// Readers see the old file or the whole new one, never a part.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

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

#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace yasps {

// 32 hexadecimal digits of XXH128.
std::string content_hash(std::string_view bytes);

template <class T>
std::string hash_of(std::span<const T> values) {
  return content_hash({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

// Keeps expensive results between runs. Processes may share a folder; a damaged entry is made again.
class DiskCache {
 public:
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // $YASPS_CACHE, or yasps under the user's cache folder.
  static std::filesystem::path default_folder();

  // `recipe` must hold everything that the result of `make` depends on.
  std::string fetch(const std::string& kind, std::string_view recipe,
                    const std::function<std::string()>& make) const;

  // Creates the folder if need be.
  const std::filesystem::path& writable_folder() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace yasps

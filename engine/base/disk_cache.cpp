#include "engine/base/disk_cache.h"

#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <iomanip>

#include "engine/base/files.h"
#include "engine/base/text.h"

namespace yasps {

std::string content_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return text(std::hex, std::setfill('0'), std::setw(16), hash.high64, std::setw(16), hash.low64);
}

std::filesystem::path DiskCache::default_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value == nullptr ? "" : value);
  };
  if (auto folder = variable("YASPS_CACHE"); !folder.empty()) return folder;
  if (auto folder = variable("XDG_CACHE_HOME"); !folder.empty()) return folder / "yasps";
  return variable("HOME") / ".cache" / "yasps";
}

const std::filesystem::path& DiskCache::writable_folder() const {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (!error && access(folder_.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    throw std::runtime_error(text("cannot write to the cache folder ", folder_.string(), ": ",
                                  error.message(), "; set YASPS_CACHE to a writable folder"));
  }
  return folder_;
}

std::string DiskCache::fetch(const std::string& kind, std::string_view recipe,
                             const std::function<std::string()>& make) const {
  // An entry is the hash of its payload, then the payload.
  constexpr std::size_t kHashLength = 32;
  const std::string name = content_hash(recipe) + "." + kind;
  if (const auto entry = read_file(folder_ / name); entry && entry->size() >= kHashLength) {
    std::string payload = entry->substr(kHashLength);
    if (entry->starts_with(content_hash(payload))) return payload;
  }
  const std::filesystem::path path = writable_folder() / name;
  std::string payload = make();
  write_file_atomically(path, content_hash(payload) + payload);
  return payload;
}

}  // namespace yasps

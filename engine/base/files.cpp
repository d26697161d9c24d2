#include "engine/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>
#include <system_error>

namespace yasps {
namespace {

constexpr std::string_view kPartialPrefix = ".yasps-partial-";

}  // namespace

std::optional<std::string> read_file(const std::filesystem::path& path, std::size_t most) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::error_code unknown;
  const std::size_t size = std::filesystem::file_size(path, unknown);
  std::string bytes;
  bytes.reserve(unknown ? 0 : std::min(size, most));
  for (std::array<char, 1 << 14> chunk{}; file && bytes.size() < most;) {
    file.read(chunk.data(), static_cast<std::streamsize>(std::min(chunk.size(), most - bytes.size())));
    bytes.append(chunk.data(), file.gcount());
  }
  return file.bad() ? std::nullopt : std::optional(std::move(bytes));
}

std::string read_input_file(const std::filesystem::path& path, std::size_t most,
                            const SourceLocation& wanted_at) {
  std::error_code unknown;
  if (std::filesystem::file_size(path, unknown) <= most || unknown) {
    std::optional<std::string> content = read_file(path, most + 1);
    if (!content) throw InputError(wanted_at, "cannot read ", path.string(), ": ", std::strerror(errno));
    if (content->size() <= most) return std::move(*content);
  }
  throw InputError(wanted_at, path.string(), " is larger than ", most >> 20,
                   " MiB, the limit for such a file");
}

OutputFile::OutputFile(const std::filesystem::path& path, const std::filesystem::path& shown)
    : name_(shown.empty() ? path : shown),
      descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  check(descriptor_ >= 0);
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::check(bool succeeded) const {
  if (succeeded) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + name_);
}

void OutputFile::append(std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data() + done, bytes.size() - done));
    if (written < 0 && done > 0) {
      const int cause = errno;
      truncate(lseek(descriptor_, 0, SEEK_END) - done);
      errno = cause;
    }
    check(written >= 0);
    done += written;
  }
}

void OutputFile::truncate(std::size_t size) { check(ftruncate(descriptor_, static_cast<off_t>(size)) == 0); }

void OutputFile::sync() { check(fdatasync(descriptor_) == 0); }

// Some network file systems have no locks, and say so with another error.
bool OutputFile::try_lock() const {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void write_file_atomically(const std::filesystem::path& path, std::string_view bytes) {
  write_file_atomically(path, [&](OutputFile& file) { file.append(bytes); });
}

void write_file_atomically(const std::filesystem::path& path, const std::function<void(OutputFile&)>& write) {
  // Random, since containers that share a folder may share their host's and processes' numbers too.
  std::random_device random;
  const std::filesystem::path partial =
      path.parent_path() / text(kPartialPrefix, std::hex, random(), random());
  std::error_code error;
  try {
    OutputFile file(partial, path);
    write(file);
  } catch (...) {
    std::filesystem::remove(partial, error);
    throw;
  }
  std::filesystem::rename(partial, path, error);
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(partial, ignored);
  throw std::system_error(error, "cannot write " + path.string());
}

bool is_partial_file(const std::filesystem::path& path) {
  return path.filename().string().starts_with(kPartialPrefix);
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = (parent / "yasps-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + parent.string());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace yasps

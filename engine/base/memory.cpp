#include "engine/base/memory.h"

#include <malloc.h>
#include <sys/resource.h>
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace yasps {
namespace {

// The number that follows this word in a file, or that starts it.
std::size_t number_in(const char* path, const std::string& after, std::size_t otherwise) {
  std::ifstream file(path);
  for (std::string word; word != after && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? number : otherwise;
}

}  // namespace

std::size_t available_host_bytes() {
  constexpr std::size_t kKilobyte = 1024;
  const auto left = [](std::size_t limit, std::size_t used) { return limit - std::min(limit, used); };
  rlimit space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &space);
  return std::min({number_in("/proc/meminfo", "MemAvailable:", SIZE_MAX / kKilobyte) * kKilobyte,
                   left(number_in("/sys/fs/cgroup/memory.max", "", SIZE_MAX),
                        number_in("/sys/fs/cgroup/memory.stat", "anon", 0)),
                   left(space.rlim_cur, number_in("/proc/self/status", "VmSize:", 0) * kKilobyte)});
}

std::size_t allocated_host_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

}  // namespace yasps

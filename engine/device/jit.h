#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/base/disk_cache.h"
#include "engine/device/device.h"

namespace yasps {

// Turns source text into kernels. Requests wait until one of them is launched and are then compiled
// together, in parallel. Equal sources share one kernel, and binaries are kept on disk. On the CPU, several
// threads may use it at once.
class Jit {
 public:
  struct Kernel {
    std::string label;
    LoadedKernel run;
    std::atomic<bool> is_loaded = false;
  };

  struct Launch {
    const Kernel* kernel;
    int count;
    std::vector<Word> arguments;
  };

  struct Statistics {
    int compiled = 0;
    int cached = 0;
    double seconds = 0;
  };

  // Sources are also written to `dump_folder` unless it is empty.
  explicit Jit(Device& device, DiskCache cache = DiskCache(DiskCache::default_folder()),
               std::filesystem::path dump_folder = {});

  Device& device() const { return *device_; }
  const DiskCache& cache() const { return cache_; }
  const Statistics& statistics() const { return statistics_; }

  // `label` only names the dumped file.
  const Kernel& request(const std::string& label, const std::string& source);
  void compile_pending();
  void launch(const Kernel& kernel, int count, std::span<const Word> arguments);
  // None may read what another writes.
  void launch_together(std::vector<Launch> launches);

 private:
  Device* device_;
  DiskCache cache_;
  std::filesystem::path dump_folder_;
  std::string compiler_identity_;
  std::mutex mutex_;
  std::map<std::string, Kernel> kernels_;  // by source
  Statistics statistics_;
};

}  // namespace yasps

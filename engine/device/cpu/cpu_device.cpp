#include "engine/device/cpu/cpu_device.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <new>
#include <numeric>
#include <vector>

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "engine/device/buffer.h"
#include "engine/device/cpu/host_compiler.h"

namespace yasps {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : Device(threads) {}

  Backend backend() const override { return Backend::cpu; }

  std::string name() const override {
    std::ifstream info("/proc/cpuinfo");
    std::string model = "CPU";
    for (std::string line; std::getline(info, line);) {
      if (line.starts_with("model name")) model = line.substr(line.find(':') + 2);
    }
    return text(model, ", ", threads(), threads() == 1 ? " thread" : " threads");
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memmove(to, from, bytes);
  }
  void fill(void* memory, int byte, std::size_t bytes) override {
    if (bytes > 0) std::memset(memory, byte, bytes);
  }
  void synchronize() override {}
  std::size_t free_bytes() override { return available_host_bytes(); }

  void sort(Key* keys, int* values, int count, int bits) override {
    constexpr int kWidestDigit = 11;
    const int passes = (bits + kWidestDigit - 1) / kWidestDigit;
    const int digit_bits = (bits + passes - 1) / passes;
    Columns from{keys, values};
    const std::unique_lock lock(spare_mutex_, std::try_to_lock);
    Spare own{Buffer<Key>(*this), Buffer<int>(*this)};
    Spare& spare = lock.owns_lock() ? spare_ : own;
    Columns to{spare.keys.resize(count), values == nullptr ? nullptr : spare.values.resize(count)};
    for (int shift = 0; shift < bits; shift += digit_bits) {
      sort_by_digit(from, to, count, shift, std::min(digit_bits, bits - shift));
      std::swap(from, to);
    }
    if (from.keys == keys) return;
    std::copy_n(from.keys, count, keys);
    if (values != nullptr) std::copy_n(from.values, count, values);
  }

  void exclusive_scan(int* values, int count) override {
    if (count > 0) values[count - 1] = 0;
    int total = 0;
    for (int i = 0; i < count; ++i) total += std::exchange(values[i], total);
  }

  std::string compiler_identity() override { return host_compiler_identity(); }
  std::string compile(const std::string& source, const std::filesystem::path& scratch) override {
    return compile_for_host(source, scratch);
  }
  LoadedKernel load(const std::string& binary, const std::filesystem::path& scratch) override {
    const SharedLibrary library = load_for_host(binary, scratch);
    return [this, library, kernel = library.find<HostKernel>("generated")](int count,
                                                                           std::span<const Word> words) {
      for_each_chunk(count, kInstancesPerTask,
                     [&](int /*chunk*/, int begin, int end) { kernel(begin, end, words.data()); });
    };
  }

 private:
  struct Columns {
    Key* keys;
    int* values;
  };

  // One pass of a least-significant-digit radix sort.
  void sort_by_digit(Columns from, Columns to, int count, int shift, int digit_bits) {
    const int grain = std::max(1 << 14, count / threads() + 1);
    const int chunks = count / grain + 1;
    const std::size_t digits = std::size_t{1} << digit_bits;
    const auto digit = [&](int i) { return (from.keys[i] >> shift) & (digits - 1); };
    std::vector<int> next(chunks * digits);
    for_each_chunk(count, grain, [&](int chunk, int begin, int end) {
      for (int i = begin; i < end; ++i) ++next[chunk * digits + digit(i)];
    });
    int total = 0;
    for (std::size_t d = 0; d < digits; ++d) {
      for (int chunk = 0; chunk < chunks; ++chunk) total += std::exchange(next[chunk * digits + d], total);
    }
    for_each_chunk(count, grain, [&](int chunk, int begin, int end) {
      for (int i = begin; i < end; ++i) {
        const int place = next[chunk * digits + digit(i)]++;
        to.keys[place] = from.keys[i];
        if (from.values != nullptr) to.values[place] = from.values[i];
      }
    });
  }

  // Gathers from large arrays would otherwise miss in the address cache.
  void* allocate_memory(std::size_t bytes) override {
    void* memory = nullptr;
    if (posix_memalign(&memory, bytes >= kHugePage ? kHugePage : kCacheLine, bytes) != 0)
      throw std::bad_alloc();
    if (bytes >= kHugePage) madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
    return memory;
  }
  void release_memory(void* memory) noexcept override { std::free(memory); }

  struct Spare {
    Buffer<Key> keys;
    Buffer<int> values;
  };
  std::mutex spare_mutex_;
  Spare spare_{Buffer<Key>(*this), Buffer<int>(*this)};
};

}  // namespace

std::unique_ptr<Device> open_cpu_device(int threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace yasps

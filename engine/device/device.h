#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace yasps {

enum class Backend { automatic, cpu, cuda };

using Key = std::uint64_t;

// A generated kernel's argument: an address or an integer.
using Word = std::uint64_t;
using LoadedKernel = std::function<void(int count, std::span<const Word> arguments)>;

// On the CPU, one thread runs this many consecutive instances of a generated kernel, in order. It is a
// multiple of every SIMD width.
constexpr int kInstancesPerTask = 512;

// Memory, whole-array algorithms and a compiler for one back end. Work is done in the order it is asked for.
// The chunks of `for_each_chunk` may use the CPU's side by side.
class Device {
 public:
  virtual ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  virtual Backend backend() const = 0;
  virtual std::string name() const = 0;
  bool is_cuda() const { return backend() == Backend::cuda; }

  void* allocate(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;
  std::size_t live_bytes() const { return live_bytes_; }
  std::size_t peak_bytes() const { return peak_bytes_; }
  virtual std::size_t free_bytes() = 0;

  // Either side may be host or device memory. Host memory is ready, or free to reuse, on return.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* memory, int byte, std::size_t bytes) = 0;
  virtual void synchronize() = 0;

  // Stable, by the lowest `bits` bits. `values` may be null.
  virtual void sort(Key* keys, int* values, int count, int bits) = 0;
  // Replaces each value by the sum of those before it. The last is not read.
  virtual void exclusive_scan(int* values, int count) = 0;

  // From now on sum_segments adds in an order that depends on each segment's length alone.
  void fix_order_of_sums() { order_of_sums_is_fixed_ = true; }
  bool order_of_sums_is_fixed() const { return order_of_sums_is_fixed_; }

  // Calls body(chunk, begin, end) on the host's threads. Chunks depend on `grain` and never on the
  // number of threads, which keeps results bit-identical.
  void for_each_chunk(int count, int grain, const std::function<void(int, int, int)>& body);
  int threads() const;

  // Everything but the source that decides what `compile` returns.
  virtual std::string compiler_identity() = 0;
  // Safe to call from several threads. `scratch` is a writable folder.
  virtual std::string compile(const std::string& source, const std::filesystem::path& scratch) = 0;
  virtual LoadedKernel load(const std::string& binary, const std::filesystem::path& scratch) = 0;

  // Calls launch(k) for k below `count`, each to run one loaded kernel with arguments that outlive the
  // call; a GPU runs them side by side.
  virtual void overlap(int count, const std::function<void(int)>& launch);
  // On a GPU, `work` follows all that was asked for before it, but runs beside what is asked for next, until
  // `rejoin`. The two must not write what the other uses.
  virtual void aside(const std::function<void()>& work) { work(); }
  virtual void rejoin() {}

 protected:
  explicit Device(int threads);

 private:
  virtual void* allocate_memory(std::size_t bytes) = 0;
  virtual void release_memory(void* memory) noexcept = 0;

  struct Arena;
  std::unique_ptr<Arena> arena_;
  std::atomic<std::size_t> live_bytes_ = 0;
  std::atomic<std::size_t> peak_bytes_ = 0;
  bool order_of_sums_is_fixed_ = false;
};

// Why CUDA cannot be used on that card, or empty if a kernel has just been compiled and run there.
std::string cuda_unavailable_reason(int device_index = 0);

// `automatic` is CUDA where it can be used. `threads` of 0 means one for each core. `device_index` is CUDA's
// number of the card. Any but 0 asks for a GPU, and throws InputError if there is no such card.
std::unique_ptr<Device> open_device(Backend backend = Backend::automatic, int threads = 0,
                                    int device_index = 0);

}  // namespace yasps

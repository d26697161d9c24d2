#include "engine/device/device.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <future>
#include <stdexcept>

#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/device/cuda/open_cuda.h"

namespace yasps {
namespace {

void check_index(Backend backend, int index) {
  const auto refusal = [&](const std::string& cause) {
    return InputError({}, "there is no device ", index, ": ", cause);
  };
  if (backend == Backend::cpu) throw refusal("only GPUs have numbers, and the back end is the CPU");
  std::vector<std::string> cards;
  try {
    cards = cuda_card_names();
  } catch (const std::runtime_error& error) {
    throw refusal(error.what());
  }
  if (index >= 0 && index < count_of(cards)) return;
  for (int k = 0; k < count_of(cards); ++k) cards[k] = text(k, " (", cards[k], ")");
  throw refusal("CUDA sees only " + joined(cards));
}

}  // namespace

struct Device::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

Device::Device(int threads) {
  const int cores = tbb::this_task_arena::max_concurrency();
  arena_ = std::make_unique<Arena>(threads > 0 ? std::min(threads, cores) : cores);
}

Device::~Device() = default;

int Device::threads() const { return arena_->max_concurrency(); }

void* Device::allocate(std::size_t bytes) {
  void* memory = allocate_memory(bytes);
  const std::size_t live = live_bytes_ += bytes;
  for (std::size_t peak = peak_bytes_; peak < live && !peak_bytes_.compare_exchange_weak(peak, live);) {
  }
  return memory;
}

void Device::release(void* memory, std::size_t bytes) noexcept {
  release_memory(memory);
  live_bytes_ -= bytes;
}

void Device::for_each_chunk(int count, int grain, const std::function<void(int, int, int)>& body) {
  const int chunks = count == 0 ? 0 : (count - 1) / grain + 1;
  const auto run = [&](int chunk) {
    body(chunk, chunk * grain, chunk + 1 == chunks ? count : (chunk + 1) * grain);
  };
  if (chunks <= 1 || threads() == 1) {
    for (int chunk = 0; chunk < chunks; ++chunk) run(chunk);
  } else {
#ifdef __SANITIZE_THREAD__
    // The sanitizer cannot see how Debian's oneTBB synchronises, so it gets plain threads.
    const auto every_second = [&](int first) {
      for (int chunk = first; chunk < chunks; chunk += 2) run(chunk);
    };
    std::future<void> other = std::async(std::launch::async, every_second, 1);
    every_second(0);
    other.get();
#else
    // While it waits for its own chunks, a thread must not take up one of an outer loop, which may need a
    // lock that it holds.
    arena_->execute([&] { tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, chunks, run); }); });
#endif
  }
}

void Device::overlap(int count, const std::function<void(int)>& launch) {
  for (int k = 0; k < count; ++k) launch(k);
}

std::string cuda_unavailable_reason(int device_index) {
  try {
    open_cuda_device(1, device_index);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

std::unique_ptr<Device> open_device(Backend backend, int threads, int device_index) {
  if (device_index != 0) check_index(backend, device_index);
  try {
    if (backend != Backend::cpu) return open_cuda_device(threads, device_index);
  } catch (const std::runtime_error& error) {
    if (backend == Backend::cuda || device_index != 0)
      throw std::runtime_error(text("CUDA cannot be used: ", error.what()));
  }
  return open_cpu_device(threads);
}

}  // namespace yasps

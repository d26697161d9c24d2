#pragma once

// Gathering keys on a GPU, where their number is not known beforehand.

#include <limits>
#include <stdexcept>

#include "engine/device/cuda/loops.cuh"

namespace yasps::cuda {

using Counter = unsigned long long;

// Calls produce(sink), and then writes what the warp's threads still hold with one atomic addition.
template <class Produce>
__device__ void fill_sink(KeySink sink, const Produce& produce) {
  static_assert(kThreads == KeySink::kHeldStride);
  __shared__ Key held[KeySink::kHeld * kThreads];
  sink.held = held + threadIdx.x;
  produce(sink);
  const int lane = threadIdx.x % 32;
  int end = sink.held_count;
  for (int offset = 1; offset < 32; offset *= 2) {
    const int before = __shfl_up_sync(~0U, end, offset);
    end += lane >= offset ? before : 0;
  }
  const Counter first = lane == 31 && end > 0 ? atomicAdd(sink.size, end) : 0;
  sink.write_held(__shfl_sync(~0U, first, 31) + end - sink.held_count);
}

template <class Body>
__global__ void __launch_bounds__(kThreads) collect_kernel(int first, int count, Body body, KeySink result) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  fill_sink(result, [&](const KeySink& sink) {
    if (i < count) body(first + static_cast<int>(i), sink);
  });
}

// Says whether the keys had room, and makes room if not. The first `kept` stay.
inline bool fit_keys(Buffer<Key>& keys, std::size_t kept, Counter added) {
  if (kept + added > std::numeric_limits<int>::max())
    throw std::runtime_error("more than 2^31 pairs were found");
  const bool fits = kept + added <= keys.capacity();
  keys.extend(kept);
  keys.extend(kept + added);
  return fits;
}

template <class Body>
void collect(Device& device, int count, Buffer<Key>& keys, const Body& body) {
  keys.resize(0);
  for (bool fits = count == 0; !fits;) {
    auto* counter = reinterpret_cast<Counter*>(static_cast<CudaDevice&>(device).fresh_counters());
    collect_kernel<<<blocks_for(count, kThreads), kThreads, 0, stream_of(device)>>>(
        0, count, body, {nullptr, keys.data(), counter, keys.capacity()});
    check(cudaGetLastError());
    Counter size = 0;
    device.copy(&size, counter, sizeof(size));
    fits = fit_keys(keys, 0, size);
  }
}

template <class Keep>
__global__ void __launch_bounds__(kThreads) sieve_kernel(KeySink proposals, Keep keep, KeySink result) {
  const Counter count = *proposals.size <= proposals.capacity ? *proposals.size : 0;
  fill_sink(result, [&](const KeySink& sink) {
    for (Counter i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) {
      if (keep(proposals.keys[i])) sink.push(proposals.keys[i]);
    }
  });
}

// Gathers the keys that `body` pushes for which keep(key) holds. `count` is a multiple of 32, and a warp's
// threads call `body` together. Both functions run again if the keys overflow, so they must have no other
// effect. They are two kernels, so that a search that diverges does not hold up a test that is costly. `room`
// is about the most proposals that are usual; where there are more, the items are taken in smaller batches.
template <class Body, class Keep>
void collect_if(Device& device, int count, Counter room, Buffer<Key>& keys, const Body& body,
                const Keep& keep) {
  auto& gpu = static_cast<CudaDevice&>(device);
  // Batches of this many proposals fill a GPU, so more room would only take memory.
  constexpr Counter kMostRoom = 1 << 26;
  int batch = room <= kMostRoom ? count : greater(32, static_cast<int>(count * kMostRoom / room) / 32 * 32);
  room = lesser(greater(room, 1ULL << 21), kMostRoom);
  keys.resize(0);
  for (int first = 0; first < count;) {
    batch = lesser(batch, count - first);
    auto* counters = reinterpret_cast<Counter*>(gpu.fresh_counters());
    const std::size_t kept = keys.size();
    const KeySink proposals{nullptr, static_cast<Key*>(gpu.scratch(room * sizeof(Key))), counters, room};
    collect_kernel<<<blocks_for(batch, kThreads), kThreads, 0, gpu.stream()>>>(first, batch, body, proposals);
    sieve_kernel<<<16 * gpu.multiprocessors(), kThreads, 0, gpu.stream()>>>(
        proposals, keep, {nullptr, keys.data() + kept, counters + 1, keys.capacity() - kept});
    check(cudaGetLastError());
    Counter sizes[2];
    device.copy(sizes, counters, sizeof(sizes));
    if (sizes[0] > room) {
      // With few items a GPU is idle, so the room grows instead, up to a limit that only one warp may pass.
      if (batch == 32 || (batch < 1 << 15 && room < 1 << 24)) room *= 2;
      batch = greater(32, static_cast<int>(0.8 * batch * lesser(1.0, 1.0 * room / sizes[0])) / 32 * 32);
    } else if (fit_keys(keys, kept, sizes[1])) {
      first += batch;
      if (3 * sizes[0] < room) batch *= 2;
    } else {
      keys.extend(kept);
    }
  }
}

}  // namespace yasps::cuda

#pragma once

// The CUDA side of parallel.h.

#include <limits>
#include <stdexcept>

#include "engine/device/buffer.h"
#include "engine/device/cuda/cuda_device.h"
#include "engine/device/kernel_types.h"

namespace yasps::cuda {

constexpr int kThreads = 128;
constexpr int kReduceThreads = 256;
constexpr int kReduceBlocks = 1024;
// Longer segments get a warp each, or a thread block each.
constexpr int kMediumSegment = 40;
constexpr int kLongSegment = 512;
constexpr int kSegmentThreads = 512;

inline int blocks_for(int count, int threads) { return (count - 1) / threads + 1; }

// The result is valid in the first lane.
template <class T, class Combine>
__device__ T combine_warp(T value, Combine combine, int lanes = 32) {
  static_assert(sizeof(T) % sizeof(int) == 0);
#pragma unroll
  for (int offset = 16; offset > 0; offset /= 2) {
    if (offset >= lanes) continue;
    int words[sizeof(T) / sizeof(int)];
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (int& word : words) word = __shfl_down_sync(~0U, word, offset);
    T other;
    memcpy(&other, words, sizeof(T));
    if (threadIdx.x % 32 + offset < lanes) value = combine(value, other);
  }
  return value;
}

// The result is valid in thread 0.
template <int kBlockThreads, class T, class Combine>
__device__ T combine_block(T value, Combine combine) {
  constexpr int kWarps = kBlockThreads / 32;
  __shared__ alignas(T) unsigned char storage[kWarps * sizeof(T)];
  T* by_warp = reinterpret_cast<T*>(storage);
  value = combine_warp(value, combine);
  __syncthreads();
  if (threadIdx.x % 32 == 0) by_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return threadIdx.x < 32 ? combine_warp(by_warp[threadIdx.x % kWarps], combine, kWarps) : value;
}

template <class Body>
__global__ void __launch_bounds__(kThreads) for_each_kernel(int count, const __grid_constant__ Body body) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  if (i < count) body(static_cast<int>(i));
}

template <class Body>
void for_each(int count, const Body& body) {
  if (count == 0) return;
  for_each_kernel<<<blocks_for(count, kThreads), kThreads>>>(count, body);
  check(cudaGetLastError());
}

template <class T, class Combine, class Term>
__global__ void __launch_bounds__(kReduceThreads)
    reduce_kernel(int count, T value, Combine combine, const __grid_constant__ Term term, T* partial) {
  for (unsigned i = blockIdx.x * kReduceThreads + threadIdx.x; i < count; i += gridDim.x * kReduceThreads) {
    value = combine(value, term(static_cast<int>(i)));
  }
  value = combine_block<kReduceThreads>(value, combine);
  if (threadIdx.x == 0) partial[blockIdx.x] = value;
}

template <class T, class Combine, class Term>
T reduce(Device& device, int count, T identity, Combine combine, const Term& term) {
  static_assert(kReduceBlocks * sizeof(T) <= CudaDevice::kMailboxBytes);
  if (count == 0) return identity;
  T* partial = static_cast<T*>(static_cast<CudaDevice&>(device).mailbox());
  const int blocks = lesser(blocks_for(count, kReduceThreads), kReduceBlocks);
  reduce_kernel<<<blocks, kReduceThreads>>>(count, identity, combine, term, partial);
  check(cudaGetLastError());
  device.synchronize();
  T total = identity;
  for (int block = 0; block < blocks; ++block) total = combine(total, partial[block]);
  return total;
}

// Medium segments are listed from the front, and long ones from the back.
struct SegmentQueue {
  int* entries;
  int capacity;
  int* sizes;
};

template <class T, class Range, class Sum, class Store>
__global__ void __launch_bounds__(kThreads)
    short_segments_kernel(Range range, Sum sum, Store store, SegmentQueue queue) {
  const unsigned s = blockIdx.x * kThreads + threadIdx.x;
  if (s >= queue.capacity) return;
  const Segment terms = range(s);
  if (terms.end - terms.begin > kLongSegment) {
    queue.entries[queue.capacity - 1 - atomicAdd(queue.sizes + 1, 1)] = s;
  } else if (terms.end - terms.begin > kMediumSegment) {
    queue.entries[atomicAdd(queue.sizes, 1)] = s;
  } else {
    store(s, sum(s, terms.begin, terms.end, 1));
  }
}

template <class T, class Range, class Sum, class Store>
__global__ void __launch_bounds__(kSegmentThreads)
    long_segments_kernel(Range range, Sum sum, Store store, SegmentQueue queue) {
  for (int entry = gridDim.x - 1 - blockIdx.x; entry < queue.sizes[1]; entry += gridDim.x) {
    const int s = queue.entries[queue.capacity - 1 - entry];
    const Segment terms = range(s);
    const T total = combine_block<kSegmentThreads, T>(
        sum(s, terms.begin + threadIdx.x, terms.end, kSegmentThreads), Plus{});
    if (threadIdx.x == 0) store(s, total);
  }
  const int warps = gridDim.x * kSegmentThreads / 32;
  for (int entry = threadIdx.x / 32 * gridDim.x + blockIdx.x; entry < queue.sizes[0]; entry += warps) {
    const int s = queue.entries[entry];
    const Segment terms = range(s);
    const T total = combine_warp<T>(sum(s, terms.begin + threadIdx.x % 32, terms.end, 32), Plus{});
    if (threadIdx.x % 32 == 0) store(s, total);
  }
}

template <class T, class Range, class Sum, class Store>
void sum_segments(Device& device, int count, const Range& range, const Sum& sum, const Store& store) {
  if (count == 0) return;
  auto& gpu = static_cast<CudaDevice&>(device);
  const SegmentQueue queue{static_cast<int*>(gpu.scratch(count * sizeof(int))), count, gpu.fresh_counters()};
  short_segments_kernel<T><<<blocks_for(count, kThreads), kThreads>>>(range, sum, store, queue);
  long_segments_kernel<T>
      <<<lesser(count, 2 * gpu.multiprocessors()), kSegmentThreads>>>(range, sum, store, queue);
  check(cudaGetLastError());
}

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
    collect_kernel<<<blocks_for(count, kThreads), kThreads>>>(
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

// Proposals have bounded room. Where they overflow it, the items are taken in smaller batches.
template <class Body, class Keep>
void collect_if(Device& device, int count, Counter room, Buffer<Key>& keys, const Body& body,
                const Keep& keep) {
  auto& gpu = static_cast<CudaDevice&>(device);
  room = greater(room, 1ULL << 21);
  keys.resize(0);
  for (int first = 0, batch = count; first < count;) {
    batch = lesser(batch, count - first);
    auto* counters = reinterpret_cast<Counter*>(gpu.fresh_counters());
    const std::size_t kept = keys.size();
    const KeySink proposals{nullptr, static_cast<Key*>(gpu.scratch(room * sizeof(Key))), counters, room};
    collect_kernel<<<blocks_for(batch, kThreads), kThreads>>>(first, batch, body, proposals);
    sieve_kernel<<<16 * gpu.multiprocessors(), kThreads>>>(
        proposals, keep, {nullptr, keys.data() + kept, counters + 1, keys.capacity() - kept});
    check(cudaGetLastError());
    Counter sizes[2];
    device.copy(sizes, counters, sizeof(sizes));
    if (sizes[0] > room) {
      // With few items a GPU is idle, so the room grows instead, up to a limit that only one item may pass.
      if (batch == 1 || (batch < 1 << 15 && room < 1 << 24)) room *= 2;
      batch = greater(1, static_cast<int>(0.8 * batch * lesser(1.0, 1.0 * room / sizes[0])));
    } else if (fit_keys(keys, kept, sizes[1])) {
      first += batch;
      if (3 * sizes[0] < room) batch *= 2;
    } else {
      keys.extend(kept);
    }
  }
}

}  // namespace yasps::cuda

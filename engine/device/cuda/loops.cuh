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
// Longer segments get a thread block each.
constexpr int kLongSegment = 96;

inline int blocks_for(int count, int threads) { return (count - 1) / threads + 1; }

// The result is valid in thread 0.
template <class T, class Combine>
__device__ T combine_block(T value, Combine combine) {
  __shared__ alignas(T) unsigned char storage[kReduceThreads * sizeof(T)];
  T* shared = reinterpret_cast<T*>(storage);
  for (int half = kReduceThreads / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) shared[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x < half) value = combine(value, shared[threadIdx.x + half]);
  }
  __syncthreads();
  return value;
}

template <class Body>
__global__ void __launch_bounds__(kThreads) for_each_kernel(int count, Body body) {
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
    reduce_kernel(int count, T value, Combine combine, Term term, T* partial) {
  for (unsigned i = blockIdx.x * kReduceThreads + threadIdx.x; i < count; i += gridDim.x * kReduceThreads) {
    value = combine(value, term(static_cast<int>(i)));
  }
  value = combine_block(value, combine);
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

// `queue` is a count and then the segments queued.
template <class T, class Range, class Sum, class Store>
__global__ void __launch_bounds__(kThreads)
    short_segments_kernel(int count, Range range, Sum sum, Store store, int* queue) {
  const unsigned s = blockIdx.x * kThreads + threadIdx.x;
  if (s >= count) return;
  const Segment terms = range(s);
  if (terms.end - terms.begin > kLongSegment) {
    queue[1 + atomicAdd(queue, 1)] = s;
  } else {
    store(s, sum(s, terms.begin, terms.end, 1));
  }
}

template <class T, class Range, class Sum, class Store>
__global__ void __launch_bounds__(kReduceThreads)
    long_segments_kernel(Range range, Sum sum, Store store, const int* queue) {
  for (int entry = blockIdx.x; entry < queue[0]; entry += gridDim.x) {
    const int s = queue[1 + entry];
    const Segment terms = range(s);
    const T total = combine_block<T>(sum(s, terms.begin + threadIdx.x, terms.end, kReduceThreads), Plus{});
    if (threadIdx.x == 0) store(s, total);
  }
}

template <class T, class Range, class Sum, class Store>
void sum_segments(Device& device, int count, const Range& range, const Sum& sum, const Store& store) {
  if (count == 0) return;
  int* queue = static_cast<int*>(static_cast<CudaDevice&>(device).scratch((count + 1UL) * sizeof(int)));
  device.fill(queue, 0, sizeof(int));
  short_segments_kernel<T><<<blocks_for(count, kThreads), kThreads>>>(count, range, sum, store, queue);
  long_segments_kernel<T><<<lesser(count, kReduceBlocks / 2), kReduceThreads>>>(range, sum, store, queue);
  check(cudaGetLastError());
}

template <class Body>
__global__ void __launch_bounds__(kThreads) collect_kernel(int count, Body body, KeySink sink) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  if (i < count) body(static_cast<int>(i), sink);
}

template <class Body>
void collect(Device& device, int count, Buffer<Key>& keys, const Body& body) {
  auto* counter = static_cast<unsigned long long*>(static_cast<CudaDevice&>(device).scratch(sizeof(Key)));
  unsigned long long size = 0;
  for (bool fits = count == 0; !fits;) {
    device.fill(counter, 0, sizeof(size));
    const KeySink sink{nullptr, keys.data(), counter, keys.capacity()};
    collect_kernel<<<blocks_for(count, kThreads), kThreads>>>(count, body, sink);
    check(cudaGetLastError());
    device.copy(&size, counter, sizeof(size));
    if (size > std::numeric_limits<int>::max()) throw std::runtime_error("more than 2^31 pairs were found");
    fits = size <= keys.capacity();
    keys.resize(size);
  }
  keys.resize(size);
}

}  // namespace yasps::cuda

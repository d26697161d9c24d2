#pragma once

// The CUDA side of parallel.h's plain loops and reductions.

#include <vector>

#include "engine/device/buffer.h"
#include "engine/device/cuda/cuda_device.h"
#include "engine/device/kernel_types.h"

namespace yasps::cuda {

constexpr int kThreads = 128;
constexpr int kReduceThreads = 256;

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

inline CurrentStream stream_of(Device& device) { return static_cast<CudaDevice&>(device).stream(); }

template <class Body>
void for_each(Device& device, int count, const Body& body) {
  if (count == 0) return;
  for_each_kernel<<<blocks_for(count, kThreads), kThreads, 0, stream_of(device)>>>(count, body);
  check(cudaGetLastError());
}

// As many loops as fit in half of what a kernel's arguments may take.
template <class Loop>
struct Bundle {
  static constexpr int kCapacity = 2048 / sizeof(Loop);
  Loop loops[kCapacity];
};

template <class Loop>
__global__ void __launch_bounds__(kThreads) bundle_kernel(const __grid_constant__ Bundle<Loop> bundle) {
  const Loop& loop = bundle.loops[blockIdx.y];
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  if (i < loop.count) loop(static_cast<int>(i));
}

template <class Loop>
void run_loops(Device& device, const std::vector<Loop>& loops) {
  for (auto next = loops.begin(); next != loops.end();) {
    Bundle<Loop> bundle{};
    int size = 0;
    int longest = 0;
    for (; next != loops.end() && size < Bundle<Loop>::kCapacity; ++next) {
      if (next->count > 0) bundle.loops[size++] = *next;
      longest = greater(longest, next->count);
    }
    if (size == 0) return;
    bundle_kernel<<<dim3(blocks_for(longest, kThreads), size), kThreads, 0, stream_of(device)>>>(bundle);
    check(cudaGetLastError());
  }
}

template <class T, class Combine, class Term>
__global__ void __launch_bounds__(kReduceThreads)
    reduce_kernel(int count, T value, Combine combine, const __grid_constant__ Term term, Mail<T> result) {
  for (unsigned i = blockIdx.x * kReduceThreads + threadIdx.x; i < count; i += gridDim.x * kReduceThreads) {
    value = combine(value, term(static_cast<int>(i)));
  }
  value = combine_block<kReduceThreads>(value, combine);
  if (threadIdx.x == 0) result.post(blockIdx.x, value);
}

template <class T, class Combine, class Term>
T reduce(Device& device, int count, T identity, Combine combine, const Term& term) {
  if (count == 0) return identity;
  auto& gpu = static_cast<CudaDevice&>(device);
  const Mail<T> mail = gpu.open_mail<T>();
  const int blocks = lesser(blocks_for(count, kReduceThreads), Mailbox::kSlots);
  reduce_kernel<<<blocks, kReduceThreads, 0, gpu.stream()>>>(count, identity, combine, term, mail);
  check(cudaGetLastError());
  const T* partial = gpu.await(mail, blocks);
  T total = identity;
  for (int block = 0; block < blocks; ++block) total = combine(total, partial[block]);
  return total;
}

}  // namespace yasps::cuda

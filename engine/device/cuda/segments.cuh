#pragma once

// sum_segments on a GPU. A short segment gets a thread, a medium one a warp, and a long one a thread block.

#include "engine/device/cuda/loops.cuh"

namespace yasps::cuda {

constexpr int kLongSegment = 512;
constexpr int kSegmentThreads = 512;

// Medium segments are listed from the front, and long ones from the back.
struct SegmentQueue {
  int* entries;
  int capacity;
  int* sizes;
};

template <class T, class Range, class Sum, class Store>
struct SegmentSums {
  Range range;
  Sum sum;
  Store store;
  int count;
  int longest_short;

  __device__ void sum_or_queue(unsigned s, SegmentQueue queue) const {
    if (s >= count) return;
    const Segment terms = range(s);
    if (terms.end - terms.begin > kLongSegment) {
      queue.entries[queue.capacity - 1 - atomicAdd(queue.sizes + 1, 1)] = s;
    } else if (terms.end - terms.begin > longest_short) {
      queue.entries[atomicAdd(queue.sizes, 1)] = s;
    } else {
      store(s, sum(s, terms.begin, terms.end, 1));
    }
  }

  // This thread block is one of `blocks` that share the queue.
  __device__ void sum_queued(SegmentQueue queue, int block, int blocks) const {
    for (int entry = blocks - 1 - block; entry < queue.sizes[1]; entry += blocks) {
      const int s = queue.entries[queue.capacity - 1 - entry];
      const Segment terms = range(s);
      const T total = combine_block<kSegmentThreads, T>(
          sum(s, terms.begin + threadIdx.x, terms.end, kSegmentThreads), Plus{});
      if (threadIdx.x == 0) store(s, total);
    }
    for (int entry = threadIdx.x / 32 * blocks + block; entry < queue.sizes[0];
         entry += blocks * kSegmentThreads / 32) {
      const int s = queue.entries[entry];
      const Segment terms = range(s);
      const T total = combine_warp<T>(sum(s, terms.begin + threadIdx.x % 32, terms.end, 32), Plus{});
      if (threadIdx.x % 32 == 0) store(s, total);
    }
  }
};

template <class Sums>
__global__ void __launch_bounds__(kThreads) short_segments_kernel(Sums sums, SegmentQueue queue) {
  sums.sum_or_queue(blockIdx.x * kThreads + threadIdx.x, queue);
}

template <class Sums>
__global__ void __launch_bounds__(kSegmentThreads) queued_segments_kernel(Sums sums, SegmentQueue queue) {
  sums.sum_queued(queue, blockIdx.x, gridDim.x);
}

// Each block has its own queue. Neighbours are alike in length, so they go to different blocks.
template <class Sums>
__global__ void __launch_bounds__(kSegmentThreads) few_segments_kernel(Sums sums) {
  __shared__ int entries[kSegmentThreads];
  __shared__ int sizes[2];
  if (threadIdx.x < 2) sizes[threadIdx.x] = 0;
  __syncthreads();
  sums.sum_or_queue(threadIdx.x * gridDim.x + blockIdx.x, {entries, kSegmentThreads, sizes});
  __syncthreads();
  sums.sum_queued({entries, kSegmentThreads, sizes}, 0, 1);
}

template <class T, class Range, class Sum, class Store>
void sum_segments(Device& device, int count, const Range& range, const Sum& sum, const Store& store) {
  if (count == 0) return;
  auto& gpu = static_cast<CudaDevice&>(device);
  // While threads are to spare, the time is that of the longest loop. A fixed order also needs the same
  // kernels for every count, since the compiler may fuse other products and sums in another.
  const bool adapts = !device.order_of_sums_is_fixed();
  const bool few = adapts && count <= 1 << 15;
  const SegmentSums<T, Range, Sum, Store> sums{range, sum, store, count,
                                               few ? 8 : (adapts && count <= 1 << 17 ? 16 : 40)};
  if (few) {
    const int blocks = greater(lesser(count, gpu.multiprocessors()), blocks_for(count, kSegmentThreads));
    few_segments_kernel<<<blocks, kSegmentThreads, 0, gpu.stream()>>>(sums);
  } else {
    const SegmentQueue queue{static_cast<int*>(gpu.scratch(count * sizeof(int))), count,
                             gpu.fresh_counters()};
    short_segments_kernel<<<blocks_for(count, kThreads), kThreads, 0, gpu.stream()>>>(sums, queue);
    queued_segments_kernel<<<2 * gpu.multiprocessors(), kSegmentThreads, 0, gpu.stream()>>>(sums, queue);
  }
  check(cudaGetLastError());
}

}  // namespace yasps::cuda

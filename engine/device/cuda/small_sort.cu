#include <cooperative_groups.h>

#include <cub/block/block_scan.cuh>

#include "engine/base/portable.h"
#include "engine/device/cuda/small_sort.h"

namespace yasps::cuda {
namespace {

constexpr int kSortThreads = 1024;
constexpr int kSortWarps = kSortThreads / 32;
constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;
constexpr int kThreadsPerDigit = kSortThreads / kDigits;

struct Entries {
  Key* keys;
  int* values;
};

struct Sort {
  Entries entries;
  Entries spare;
  int count;
  int bits;
  int per_warp;       // each warp has this many consecutive entries, a multiple of 32
  int* block_counts;  // of each digit in each block
  KeyRuns runs;
};

struct Counts {
  int of_warp[kSortWarps][kDigits];
  int earlier[kThreadsPerDigit][kDigits];
  int total[kThreadsPerDigit][kDigits];
  cub::BlockScan<int, kSortThreads, cub::BLOCK_SCAN_WARP_SCANS>::TempStorage scan;
};

__device__ void synchronize_grid() {
  if (gridDim.x > 1) return cooperative_groups::this_grid().sync();
  __syncthreads();
}

// Calls visit(i, digit, place) for the warp's entries in order. Each takes the next place from its digit's
// count.
template <class Digit, class Visit>
__device__ void take_places(const Sort& sort, Counts& counts, const Digit& digit_of, const Visit& visit) {
  const int lane = threadIdx.x % 32;
  int* next = counts.of_warp[threadIdx.x / 32];
  const int first = (blockIdx.x * kSortWarps + threadIdx.x / 32) * sort.per_warp;
  for (int row = first; row < lesser(first + sort.per_warp, sort.count); row += 32) {
    const int digit = row + lane < sort.count ? digit_of(row + lane) : -1;
    const unsigned equal = __match_any_sync(~0U, digit);
    const int place = digit < 0 ? 0 : next[digit] + __popc(equal & ((1U << lane) - 1));
    __syncwarp();
    if (digit >= 0 && equal >> lane == 1) next[digit] = place + 1;
    __syncwarp();
    if (digit >= 0) visit(row + lane, digit, place);
  }
}

// A stable counting sort by the whole grid. `visit` is told where each entry goes.
template <class Digit, class Visit>
__device__ void count_and_place(const Sort& sort, Counts& counts, const Digit& digit_of, const Visit& visit) {
  const int digit = threadIdx.x % kDigits;
  const int part = threadIdx.x / kDigits;
  for (int d = threadIdx.x % 32; d < kDigits; d += 32) counts.of_warp[threadIdx.x / 32][d] = 0;
  __syncwarp();
  take_places(sort, counts, digit_of, [](int, int, int) {});
  __syncthreads();
  if (part == 0) {
    int sum = 0;
    for (int warp = 0; warp < kSortWarps; ++warp) sum += counts.of_warp[warp][digit];
    sort.block_counts[blockIdx.x * kDigits + digit] = sum;
  }
  synchronize_grid();
  int earlier = 0;
  int total = 0;
#pragma unroll 8
  for (int block = part; block < gridDim.x; block += kThreadsPerDigit) {
    const int count = sort.block_counts[block * kDigits + digit];
    earlier += block < blockIdx.x ? count : 0;
    total += count;
  }
  counts.earlier[part][digit] = earlier;
  counts.total[part][digit] = total;
  __syncthreads();
  for (int other = 1; other < kThreadsPerDigit && part == 0; ++other) {
    earlier += counts.earlier[other][digit];
    total += counts.total[other][digit];
  }
  int place = 0;
  cub::BlockScan<int, kSortThreads, cub::BLOCK_SCAN_WARP_SCANS>(counts.scan).ExclusiveSum(total, place);
  place += earlier;
  for (int warp = 0; warp < kSortWarps && part == 0; ++warp) {
    const int count = counts.of_warp[warp][digit];
    counts.of_warp[warp][digit] = place;
    place += count;
  }
  __syncthreads();
  take_places(sort, counts, digit_of, visit);
}

__global__ void __launch_bounds__(kSortThreads, 1) small_sort_kernel(const __grid_constant__ Sort sort) {
  __shared__ Counts counts;
  Entries from = sort.entries;
  Entries to = sort.spare;
  const auto move = [&](int i, int /*digit*/, int place) {
    to.keys[place] = from.keys[i];
    if (sort.entries.values != nullptr) to.values[place] = from.values[i];
  };
  for (int shift = 0; shift < sort.bits; shift += kDigitBits) {
    const int mask = (1 << lesser(kDigitBits, sort.bits - shift)) - 1;
    count_and_place(
        sort, counts, [&](int i) { return static_cast<int>(from.keys[i] >> shift) & mask; }, move);
    synchronize_grid();
    exchange_values(from, to);
  }
  for (int i = blockIdx.x * kSortThreads + threadIdx.x; from.keys != sort.entries.keys && i < sort.count;
       i += gridDim.x * kSortThreads)
    move(i, 0, i);
  if (sort.runs.keys == nullptr) return;

  // The runs' last entries are counted and placed like those of one digit.
  const Key* keys = from.keys;
  const auto is_last = [&](int i) {
    return keys[i] != ~Key{0} && (i + 1 == sort.count || keys[i + 1] != keys[i]);
  };
  if (blockIdx.x == 0 && threadIdx.x == 0) sort.runs.offsets[0] = 0;
  count_and_place(
      sort, counts, [&](int i) { return is_last(i) ? 0 : -1; },
      [&](int i, int /*digit*/, int run) {
        sort.runs.keys[run] = keys[i];
        sort.runs.offsets[run + 1] = i + 1;
        if (i + 1 == sort.count || keys[i + 1] == ~Key{0}) *sort.runs.count = run + 1;
      });
}

}  // namespace

bool has_kernels() {
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, small_sort_kernel);
  const cudaError_t status = cudaGetLastError();
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) return false;
  check(status);
  return true;
}

void small_sort(CudaDevice& gpu, Key* keys, int* values, int count, int bits, KeyRuns runs) {
  const int blocks = lesser((count - 1) / kSortThreads + 1, gpu.multiprocessors());
  auto* spare_keys =
      static_cast<Key*>(gpu.scratch(count * (sizeof(Key) + sizeof(int)) + blocks * kDigits * sizeof(int)));
  auto* spare_values = reinterpret_cast<int*>(spare_keys + count);
  Sort sort{{keys, values},
            {spare_keys, spare_values},
            count,
            bits,
            32 * ((count - 1) / (blocks * kSortThreads) + 1),
            spare_values + count,
            runs};
  void* arguments[] = {&sort};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(small_sort_kernel), blocks, kSortThreads,
                                    arguments));
}

}  // namespace yasps::cuda

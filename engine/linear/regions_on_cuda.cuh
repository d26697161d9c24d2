#pragma once

// Forms the lower triangle of each large component's Q'AQ on a GPU; see regions.h. Each chunk writes its own
// shares, and the shares are then added in order, so that the result is the same in every run.

#include "engine/linear/coarse_tile.cuh"
#include "engine/linear/prepare_on_cuda.h"

namespace yasps {

constexpr int kVoteThreads = 1024;

// One block, in which a warp takes each component's vote. Posts whether any component uses its regions.
static __global__ void __launch_bounds__(kVoteThreads)
    vote_kernel(const __grid_constant__ CgSystem system, const __grid_constant__ CudaRegions regions,
                cuda::Mail<int> result) {
  static_assert(kRegionVoters == 32);
  bool any = false;
  for (int k = threadIdx.x / 32; k < regions.components; k += kVoteThreads / 32) {
    const bool is_awake = system.is_awake(system.layouts[chunks_of(system.regions, k).begin].slots[0].row);
    const int votes = __popc(__ballot_sync(~0U, is_awake && votes_for_regions(system, k, threadIdx.x % 32)));
    const bool is_used = is_awake && wants_level(system.options.preconditioner, votes, kRegionVoters);
    if (threadIdx.x % 32 == 0) regions.is_used[k] = is_used;
    any = any || is_used;
  }
  const int is_any_used = __syncthreads_or(any);
  if (threadIdx.x == 0) result.post(0, is_any_used);
}

// Adds one axis's entries of a row of A Q, over the columns in one region. Returns a bit for each region of
// the component that the row has columns in.
__device__ inline unsigned add_times_region(const CgSystem& system, const BlockRows& part, int row, int axis,
                                            int region, RowProduct& product) {
  unsigned touched = 0;
  const Segment blocks = Offsets{part.offsets}(row);
#pragma unroll 8
  for (int k = blocks.begin; k < blocks.end; ++k) {
    const int column = part.columns[k];
    const RegionRow other = region_row(system, column);
    const Float4 entries = Float4::from(part.blocks[k][axis]);
    if (other.region >= 0 && other.region / kAggregates == region / kAggregates)
      touched |= 1U << other.region % kAggregates;
    if (other.region == region) product.add(entries, column == row ? axis : -1, other.modes());
  }
  return touched;
}

// The grid has a block for each chunk (x) and each of its shares (y). Most chunks touch no region but their
// own, so that is taken first, and shows which others are needed.
static __global__ void __launch_bounds__(kTileThreads)
    region_blocks_kernel(const __grid_constant__ CgSystem system,
                         const __grid_constant__ CudaRegions regions) {
  __shared__ CoarseTile tile;
  __shared__ unsigned touched;
  const ChunkLayout& layout = system.layouts[blockIdx.x];
  if (!regions.includes(layout)) return;
  const int a = layout.region % kAggregates;
  const int axis = threadIdx.x % 3;
  if (threadIdx.x == 0) touched = 1U << a;
  for (int b = a; b >= 0; --b) {
    __syncthreads();
    float share = 0;
    for (int first = blockIdx.y * kTileRows; first < layout.size && (b == a || (touched >> b & 1) != 0);
         first += gridDim.y * kTileRows) {
      const int s = first + threadIdx.x / 3;
      const int row = s < layout.size ? layout.slots[s].row : -1;
      const RegionRow own = row >= 0 ? region_row(system, row) : RegionRow{};
      RowProduct product;
      if (own.region >= 0) {
        const int region = layout.region - a + b;
        const unsigned others = add_times_region(system, system.matrix.lasting, row, axis, region, product) |
                                add_times_region(system, system.matrix.changing, row, axis, region, product);
        if (b == a && others != 1U << a) atomicOr(&touched, others);
      }
      tile.add_share(own.modes(), product, kTileRows, share);
    }
    const float total = CoarseTile::whole(share);
    RegionBlock& block = regions.blocks[(blockIdx.x * gridDim.y + blockIdx.y) * kAggregates + b];
    if (threadIdx.x % 2 == 0) block.entries[CoarseTile::entry_row()][CoarseTile::entry_column()] = total;
  }
}

// Adds up the shares. The grid has a block for each region (x) and each region of its component (y), with a
// thread for each entry.
static __global__ void region_matrix_kernel(const __grid_constant__ CgSystem system,
                                            const __grid_constant__ CudaRegions regions) {
  const int component = blockIdx.x / kAggregates;
  const int a = blockIdx.x % kAggregates;
  const int b = blockIdx.y;
  if (!regions.is_used[component] || b > a) return;
  const Segment chunks = system.regions.chunks[blockIdx.x];
  double sum = 0;
#pragma unroll 8
  for (int k = chunks.begin * regions.shares; k < chunks.end * regions.shares; ++k)
    sum += regions.blocks[k * kAggregates + b].entries[threadIdx.y][threadIdx.x];
  regions.inverses[component].entries[a * kAggregateSize + threadIdx.y][b * kAggregateSize + threadIdx.x] =
      static_cast<float>(sum);
}

}  // namespace yasps

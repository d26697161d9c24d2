#pragma once

// The work on rows that the GPU's CG kernels share, whether they solve one island or many. A thread block
// takes a chunk, with a thread for each row.
//
// A product with the matrix has two parts. Each thread multiplies its own row of the compact copy, whose rows
// have similar widths. All other blocks, such as those of contacts and affine bodies, are in rows of very
// different widths. Those are *shared rows*, each of which several threads multiply together.

#include <cooperative_groups.h>

#include "engine/device/parallel.h"
#include "engine/linear/cg_iteration.h"
#include "engine/linear/prepare_on_cuda.h"

namespace yasps {

constexpr int kWarps = kChunkRows / 32;
constexpr int kLanesPerRow = 8;  // the threads that share a short row

constexpr int kRowsPerBlock = kChunkRows / kLanesPerRow;
// A row with more blocks than this, such as that of an affine body which many vertices touch, gets a whole
// thread block.
constexpr int kLongRow = 128;

// The most iterations that one launch may take, if it works on this share of the matrix. A card that drives a
// display ends any kernel that runs for seconds. This many take a quarter of a second on a card whose memory
// delivers 100 GB/s.
inline int budget_for(const SystemMatrix& matrix, double share = 1) {
  // Work is counted in blocks of the matrix times iterations.
  constexpr double kWorkInOneKernel = 3e8;
  constexpr double kWorkOfWaiting = 5e4;
  const double blocks = share * matrix.lasting.capacity + share * matrix.changing.capacity;
  return 1 + static_cast<int>(kWorkInOneKernel / (kWorkOfWaiting + blocks));
}

// Sums over each group of `lanes` neighbouring threads of a warp, and gives the sum to all of them.
template <class T>
__device__ T sum_lanes(T value, int lanes) {
#pragma unroll
  for (int offset = lanes / 2; offset > 0; offset /= 2) value += __shfl_xor_sync(~0U, value, offset);
  return value;
}

__device__ inline Vec3 sum_lanes(Vec3 v, int lanes) {
  return {sum_lanes(v.x, lanes), sum_lanes(v.y, lanes), sum_lanes(v.z, lanes)};
}

// Sums over the thread block. The result is valid only in thread 0.
template <class T>
__device__ T sum_block(T value) {
  return cuda::combine_block<kChunkRows>(value, Plus{});
}

// Loads without keeping the data in the first-level cache. The matrix is read only once in each iteration,
// and must not push the vectors out.
__device__ inline Float4 stream(const Float4& from) {
  Float4 v;
  asm("ld.global.nc.L1::no_allocate.v4.f32 {%0, %1, %2, %3}, [%4];"
      : "=f"(v.values[0]), "=f"(v.values[1]), "=f"(v.values[2]), "=f"(v.values[3])
      : "l"(&from));
  return v;
}

// All that threads need to start on a shared row, aligned so that it is one load.
struct alignas(32) SharedRow {
  int row;
  int slot;
  Segment changing;
  Segment lasting;  // empty if the compact copy has it
};

YASPS_HD inline SharedRow share_row(const CgSystem& system, int row, bool compact) {
  const int slot = system.slot_of[row];
  const bool copied = compact && system.layouts[slot / kChunkRows].slots[slot % kChunkRows].width > 0;
  return {row, slot, Offsets{system.matrix.changing.offsets}(row),
          copied ? Segment{} : Offsets{system.matrix.lasting.offsets}(row)};
}

// The rows that are shared at the start of a solve: first the short ones and then the long, each in ascending
// order. The counts stay on the device.
struct SharedRows {
  const SharedRow* rows;
  const int* short_end;
  const int* long_end;
};

struct GridState {
  CgSystem system;
  CudaChunks chunks;
  SharedRows shared;
};

class GridRows {
 protected:
  struct Counts {
    int short_rows;
    int long_rows;
    unsigned sums;  // how many sums over the grid there have been
    int root;       // of an island that is solved alone
    int component;  // whose Q'r this block has summed
  };

  // The block must call __syncthreads before it reads `counts`.
  __device__ explicit GridRows(const GridState& state) : state_(state), system_(state.system) {
    if (threadIdx.x == 0)
      counts() = {*state.shared.short_end, *state.shared.long_end - *state.shared.short_end, 0, 0, -1};
  }

  // These are kept in shared memory. Registers are scarce, and one that is spilled would have to be fetched
  // from far away after each barrier.
  __device__ static Counts& counts() {
    __shared__ Counts memory;
    return memory;
  }

  // If this thread's slot is `mine`, sets its z = M⁻¹r, and returns its share of the sums. Every thread of
  // the block must call it, because it has barriers. With regions, await_regions must come first.
  template <bool kHasRegions>
  __device__ Sums precondition(int c, const ChunkLayout& layout, const Chunk& chunk, bool mine,
                               bool guessing) {
    const int s = threadIdx.x;
    const Slot slot = layout.slots[s];
    const double force_weight = mine ? system_.force_weight(slot.row) : 0;
    if (layout.first_grouped >= 0) __syncthreads();
    Sums sums;
    Vec3 z;
    if (mine) {
      z = layout.first_grouped >= 0 ? chunk.relax_group(system_, layout, s) : chunk.relax(s);
      sums.weighted = chunk.weights[s] * dot(chunk.r[s], z);
      if (system_.held[slot.row] == 0) state_.chunks.relax_jointed<2>(layout, chunk, s, z);
    }
    if (chunk.has_coarse) z += coarse_correction(layout, chunk, state_.chunks.coarse[c], slot.aggregate);
    if (kHasRegions && state_.chunks.regions.includes(layout)) {
      const Float4 modes = mine ? region_row(system_, slot.row).modes() : Float4{};
      z += affine_move(modes, motion_of(layout.region).entries);
    }
    if (!mine) return {};
    sums.plain = dot(chunk.r[s], z);
    if (guessing) z = system_.guess_at(slot.row);
    sums.force = guessing ? dot(chunk.r[s], z) : force_weight * squared_norm(chunk.r[s]);
    system_.set_z(slot.row, z);
    return sums;
  }

  // Writes a chunk's share of Q'r; see regions.h. Every thread of the block must call it.
  __device__ void restrict_to_region(int c, const ChunkLayout& layout, const Chunk& chunk) const {
    __shared__ float by_warp[kWarps][kAggregateSize];
    if (!state_.chunks.regions.includes(layout)) return;
    const int s = threadIdx.x;
    const Float4 modes = s < layout.size ? region_row(system_, layout.slots[s].row).modes() : Float4{};
    const Float4 residual = s < layout.size ? Float4::from(chunk.r[s]) : Float4{};
    float own = 0;
#pragma unroll
    for (int i = 0; i < kAggregateSize; ++i) {
      const float sum = sum_lanes(modes[i / 3] * residual[i % 3], 32);
      if (s % 32 == i) own = sum;
    }
    __syncthreads();
    if (s % 32 < kAggregateSize) by_warp[s / 32][s % 32] = own;
    __syncthreads();
    if (s >= kAggregateSize) return;
    float total = 0;
#pragma unroll
    for (int warp = 0; warp < kWarps; ++warp) total += by_warp[warp][s];
    state_.chunks.regions.residuals[c].entries[s] = total;
  }

  // Waits until every chunk has written its share of Q'r. The whole grid must call it.
  __device__ static void await_regions() {
    if (threadIdx.x == 0) counts().component = -1;
    cooperative_groups::this_grid().sync();
  }

  // The motion of a region. Each block finds it for itself, which saves a second wait for the grid. Every
  // thread of the block must call it.
  __device__ const RegionVector& motion_of(int region) const {
    __shared__ float residual[kCoarseSize];  // of counts().component
    __shared__ RegionVector motion;
    const CudaRegions& regions = state_.chunks.regions;
    const int component = region / kAggregates;
    // A warp takes each of the region's rows of the inverse, and four threads share each entry of Q'r.
    static_assert(4 * kCoarseSize == 32 * kAggregateSize);
    const bool works = threadIdx.x < 4 * kCoarseSize;
    const int lane = threadIdx.x % 32;
    float entries[kCoarseSize / 32] = {};
#pragma unroll
    for (int k = 0; works && k < kCoarseSize / 32; ++k)
      entries[k] = regions.inverses[component]
                       .entries[region % kAggregates * kAggregateSize + threadIdx.x / 32][32 * k + lane];
    if (works && counts().component != component) {
      const int i = threadIdx.x / 4;
      const Segment chunks = system_.regions.chunks[component * kAggregates + i / kAggregateSize];
      float sum = 0;
#pragma unroll 4
      for (int c = chunks.begin + lane % 4; c < chunks.end; c += 4)
        sum += regions.residuals[c].entries[i % kAggregateSize];
      sum = sum_lanes(sum, 4);
      if (lane % 4 == 0) residual[i] = sum;
    }
    __syncthreads();
    if (works) {
      float sum = 0;
#pragma unroll
      for (int k = 0; k < kCoarseSize / 32; ++k) sum += entries[k] * residual[32 * k + lane];
      sum = sum_lanes(sum, 32);
      if (lane == 0) motion.entries[threadIdx.x / 32] = sum;
    }
    if (threadIdx.x == 0) counts().component = component;
    __syncthreads();
    return motion;
  }

  // This thread's row of the compact matrix times z. A matrix that is a little too large for the cache still
  // has its last part there after a product, so every second product goes `backward`.
  __device__ Vec3 times_compact(int c, bool backward) const {
    const int lane = threadIdx.x % 32;
    const Segment own = Offsets{state_.chunks.first_slices}(c * kWarps + threadIdx.x / 32);
    const CompactSlice* slices = state_.chunks.slices + own.begin;
    const int widest = own.end - own.begin;
    float x = 0;
    float y = 0;
    float z = 0;
#pragma unroll 4
    for (int turn = 0; turn < widest; ++turn) {
      const int k = backward ? widest - 1 - turn : turn;
      const int2 tail = __ldg(reinterpret_cast<const int2*>(&slices[k].tail[lane]));
      const Float4 a = stream(slices[k].first[lane]);
      const Float4 b = stream(slices[k].second[lane]);
      const Float4 v = system_.compact_z[tail.y];
      x += a[0] * v[0] + a[1] * v[1] + a[2] * v[2];
      y += b[0] * v[0] + b[1] * v[1] + b[2] * v[2];
      z += a[3] * v[0] + b[3] * v[1] + __int_as_float(tail.x) * v[2];
    }
    return {x, y, z};
  }

  // Multiplies the shared rows for which wanted(row, listed) holds, and writes to `shared_products`. With
  // `listed`, it takes only the blocks that the compact copy lacks, and otherwise the whole exact matrix. The
  // last thread blocks take the first rows, since they may have no chunk to work on. Returns this thread's
  // share of x'Ax.
  template <class Wanted>
  __device__ double multiply_shared(const Vec3* x, bool listed, const Wanted& wanted) {
    const SystemMatrix& matrix = system_.matrix;
    double curvature = 0;
    const auto product_of = [&](const SharedRow& shared, int lane, int lanes) {
      const Vec3 own = x[shared.row];
      const Vec3 product =
          matrix.changing.times(shared.changing.begin + lane, shared.changing.end, lanes, x) +
          matrix.lasting.times(shared.lasting.begin + lane, shared.lasting.end, lanes, x);
      curvature += dot(own, product);
      return product;
    };
    const auto store = [&](const SharedRow& shared, Vec3 product) {
      state_.chunks.shared_products[shared.slot / kChunkRows].set(shared.slot % kChunkRows, product);
    };
    const int block = gridDim.x - 1 - blockIdx.x;
    for (int entry = block; entry < counts().long_rows; entry += gridDim.x) {
      SharedRow shared = state_.shared.rows[counts().short_rows + entry];
      if (!wanted(shared.row, listed)) continue;
      if (!listed) shared = share_row(system_, shared.row, false);
      const Vec3 product = sum_block(product_of(shared, threadIdx.x, kChunkRows));
      if (threadIdx.x == 0) store(shared, product);
    }
    const int count = listed ? counts().short_rows : matrix.size;
    const int lane = threadIdx.x % kLanesPerRow;
    const int turn = (block + gridDim.x - counts().long_rows % gridDim.x) % gridDim.x;
    for (int first = turn * kRowsPerBlock; first < count; first += gridDim.x * kRowsPerBlock) {
      const int entry = first + threadIdx.x / kLanesPerRow;
      bool mine = entry < count && (listed || matrix.width(entry) <= kLongRow);
      SharedRow shared{};
      if (mine) shared = listed ? state_.shared.rows[entry] : share_row(system_, entry, false);
      if (mine && !wanted(shared.row, listed)) {
        mine = false;
        shared = {};
      }
      const Vec3 product = sum_lanes(product_of(shared, lane, kLanesPerRow), kLanesPerRow);
      if (mine && lane == 0) store(shared, product);
    }
    return curvature;
  }

  // This thread's row of P C P'r, where C is the chunk's CoarseMatrix. Every thread of the block must call
  // it.
  __device__ static Vec3 coarse_correction(const ChunkLayout& layout, const Chunk& chunk,
                                           const CoarseMatrix& coarse, int aggregate) {
    constexpr int kParts = kCoarseSize / 16;
    __shared__ Float4 restricted[kCoarseSize / 4];
    __shared__ float motions[kCoarseSize];
    // Four threads share each row of C, and sixteen each sum over an aggregate along one axis.
    const bool works = threadIdx.x < 4 * kCoarseSize;
    Float4 entries[kParts];
#pragma unroll
    for (int k = 0; k < kParts; ++k) {
      if (works)
        entries[k] =
            stream(reinterpret_cast<const Float4*>(coarse.entries[threadIdx.x / 4])[4 * k + threadIdx.x % 4]);
    }
    const int a = works ? threadIdx.x / 48 : 0;
    const int begin = layout.aggregate_starts[a];
    const int end = layout.aggregate_starts[a + 1];
    __syncthreads();
    if (works) {
      const int axis = threadIdx.x / 16 % 3;
      const double* r = axis == 0 ? chunk.r.x : (axis == 1 ? chunk.r.y : chunk.r.z);
      float sums[kModes] = {};

#pragma unroll 2
      for (int s = begin + threadIdx.x % 16; s < end; s += 16) {
        const Float4 modes = chunk.modes[s];
        const auto value = static_cast<float>(r[s]);
#pragma unroll
        for (int k = 0; k < kModes; ++k) sums[k] += modes[k] * value;
      }
#pragma unroll
      for (int k = 0; k < kModes; ++k) {
        sums[k] = sum_lanes(sums[k], 16);
        if (threadIdx.x % 16 == k)
          reinterpret_cast<float*>(restricted)[a * kAggregateSize + 3 * k + axis] = sums[k];
      }
    }
    __syncthreads();
    if (works) {
      float sum = 0;
#pragma unroll
      for (int k = 0; k < kParts; ++k) {
        const Float4 v = restricted[4 * k + threadIdx.x % 4];
        sum += entries[k][0] * v[0] + entries[k][1] * v[1] + entries[k][2] * v[2] + entries[k][3] * v[3];
      }
      sum = sum_lanes(sum, 4);
      if (threadIdx.x % 4 == 0) motions[threadIdx.x / 4] = sum;
    }
    __syncthreads();
    if (aggregate == kAggregates) return {};
    return affine_move(chunk.modes[threadIdx.x], motions + aggregate * kAggregateSize);
  }

  const GridState& state_;
  const CgSystem& system_;
};

}  // namespace yasps

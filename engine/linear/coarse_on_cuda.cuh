#pragma once

// Forms the lower triangle of each chunk's coarse matrix P'AP on a GPU; see chunk.h. A thread block takes the
// rows of one aggregate, a tile at a time.

#include "engine/linear/coarse_tile.cuh"
#include "engine/linear/prepare_on_cuda.h"

namespace yasps {

// The blocks of one row, from both parts of the matrix, with the slots of their columns in this chunk.
class RowInChunk {
 public:
  // The slots of the first so many columns are kept in shared memory, so that they are looked up only once.
  static constexpr int kKept = 46;

  // A negative `row` gives an empty one, for the threads beyond the aggregate's end.
  __device__ RowInChunk(const CgSystem& system, int row, short* kept) : system_(system), kept_(kept) {
    if (row < 0) return;
    lasting_ = Offsets{system.matrix.lasting.offsets}(row);
    changing_begin_ = system.matrix.changing.offsets[row];
    width_ = system.matrix.width(row);
  }

  // Looks up this thread's third of the columns, and returns a bit for each aggregate that they lie in.
  __device__ unsigned scan(const ChunkLayout& layout, int slots_end, int axis) const {
    unsigned touched = 0;
#pragma unroll 4
    for (int k = axis; k < width_; k += 3) {
      const int slot = look_up(k);
      if (k < kKept) kept_[k] = static_cast<short>(slot);
      if (slot >= 0) touched |= 1U << layout.slots[slot].aggregate;
      // The blocks will be read one after another, so start fetching them now.
      if (slot >= 0 && slot < slots_end)
        asm volatile("prefetch.global.L2 [%0]; prefetch.global.L2 [%0 + 64];" ::"l"(&block_of(k)));
    }
    return touched;
  }

  // This thread's entries of A P, over the columns in some slots.
  __device__ RowProduct times_modes(const Chunk& chunk, Segment slots, int own_slot, int axis) const {
    RowProduct product;
    for (int k = 0;; ++k) {
      // Threads find their next blocks first, and then load them together.
      int slot = -1;
      for (; k < width_; ++k) {
        slot = k < kKept ? kept_[k] : look_up(k);
        if (slot >= slots.begin && slot < slots.end) break;
      }
      if (k >= width_) return product;
      product.add(Float4::from(block_of(k)[axis]), slot == own_slot ? axis : -1, chunk.modes[slot]);
    }
  }

 private:
  __device__ bool is_lasting(int k) const { return lasting_.begin + k < lasting_.end; }
  __device__ int place_of(int k) const {
    return is_lasting(k) ? lasting_.begin + k : changing_begin_ + lasting_.begin + k - lasting_.end;
  }
  __device__ const Mat3& block_of(int k) const {
    return (is_lasting(k) ? system_.matrix.lasting : system_.matrix.changing).blocks[place_of(k)];
  }
  // Negative for a column in another chunk.
  __device__ int look_up(int k) const {
    const int* columns = is_lasting(k) ? system_.matrix.lasting.columns : system_.matrix.changing.columns;
    const unsigned slot = __ldg(system_.slot_of + __ldg(columns + place_of(k))) - blockIdx.x * kChunkRows;
    return slot < kChunkRows ? static_cast<int>(slot) : -1;
  }

  const CgSystem& system_;
  short* kept_;
  Segment lasting_{};
  int changing_begin_ = 0;
  int width_ = 0;
};

// The grid has a block for each chunk (x) and each of its aggregates (y).
static __global__ void __launch_bounds__(kTileThreads, 4)
    coarse_kernel(const __grid_constant__ CgSystem system, const __grid_constant__ CudaChunks chunks) {
  __shared__ short kept[kTileRows][RowInChunk::kKept];
  __shared__ CoarseTile tile;
  __shared__ unsigned touched;
  const ChunkLayout& layout = system.layouts[blockIdx.x];
  const Chunk& chunk = chunks.chunks[blockIdx.x];
  if (!chunk.has_coarse) return;
  const int a = blockIdx.y;
  const Segment own = Offsets{layout.aggregate_starts}(a);
  const int axis = threadIdx.x % 3;
  float* result = chunks.coarse[blockIdx.x].entries[a * kAggregateSize + CoarseTile::entry_row()] +
                  CoarseTile::entry_column();
  for (int b = 0; b <= a && threadIdx.x % 2 == 0; ++b) result[b * kAggregateSize] = 0;

  for (int first = own.begin; first < own.end && chunk.is_coarse[a]; first += kTileRows) {
    const int s = first + threadIdx.x / 3;
    const RowInChunk row(system, s < own.end ? layout.slots[s].row : -1, kept[threadIdx.x / 3]);
    __syncthreads();
    if (threadIdx.x == 0) touched = 0;
    __syncthreads();
    atomicOr(&touched, row.scan(layout, own.end, axis));
    __syncthreads();
    for (int b = 0; b <= a; ++b) {
      if ((touched >> b & 1) == 0) continue;
      const RowProduct product = row.times_modes(chunk, Offsets{layout.aggregate_starts}(b), s, axis);
      float share = 0;
      tile.add_share(s < own.end ? chunk.modes[s] : Float4{}, product, lesser(own.end - first, kTileRows),
                     share);
      const float total = CoarseTile::whole(share);
      if (threadIdx.x % 2 == 0)
        result[b * kAggregateSize] = first == own.begin ? total : result[b * kAggregateSize] + total;
    }
  }
}

}  // namespace yasps

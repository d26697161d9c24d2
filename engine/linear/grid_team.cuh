#pragma once

// The team that solves one island with a whole GPU, as one cooperative kernel; see run_conjugate_gradient.
// Its scalars never visit the host, and an iteration waits for the grid only twice, once for each sum. The
// rows of all other islands must have a residual of zero, so that they add nothing to the sums.

#include "engine/linear/grid_rows.cuh"

namespace yasps {

// A thread block keeps its first chunk in shared memory for the whole launch. The layout's modes are its last
// member and are left off, since the chunk has its own.
struct Resident {
  Chunk chunk;
  ChunkLayout layout;
};
constexpr int kResidentBytes = offsetof(Resident, layout) + offsetof(ChunkLayout, modes);

__device__ inline void copy_by_block(void* to, const void* from, int bytes) {
  for (int k = threadIdx.x; k < bytes / sizeof(Float4); k += kChunkRows)
    static_cast<Float4*>(to)[k] = static_cast<const Float4*>(from)[k];
}

__device__ inline Resident& resident() {
  extern __shared__ Resident memory[];
  return *memory;
}

struct TeamMemory {
  Sums* partial;  // two for each block, used in turn
  bool resident;  // each block keeps its first chunk in shared memory
};

// Regions need the whole new residual before any row is preconditioned, which takes another pass over the
// chunks and one more wait. A solve without them has a kernel of its own, and pays nothing for that.
template <bool kHasRegions>
class GridTeam : GridRows {
 public:
  __device__ GridTeam(const GridState& state, const TeamMemory& memory, int root)
      : GridRows(state), memory_(memory) {
    if (threadIdx.x == 0) counts().root = root;
    if (has_resident()) {
      copy_by_block(&resident().chunk, state.chunks.chunks + blockIdx.x, sizeof(Chunk));
      copy_by_block(&resident().layout, system_.layouts + blockIdx.x, offsetof(ChunkLayout, modes));
    }
    __syncthreads();
  }

  // Copies the resident chunk back to global memory, so that another launch can go on with it.
  __device__ void put_back() {
    if (has_resident()) copy_by_block(state_.chunks.chunks + blockIdx.x, &resident().chunk, sizeof(Chunk));
  }

  template <class Then>
  __device__ void advance(double alpha, bool guessing, const Then& then) {
    const auto step = [&](int c, const ChunkLayout& layout, Chunk& chunk) {
      const int s = threadIdx.x;
      if (s >= layout.size || !turned_) return;
      chunk.q.set(s, chunk.q[s] + state_.chunks.shared_products[c][s]);
      chunk.step(s, alpha);
    };
    if constexpr (kHasRegions) {
      for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk) {
        step(c, layout, chunk);
        restrict_to_region(c, layout, chunk);
      });
      await_regions();
    }
    Sums total;
    for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk) {
      if constexpr (!kHasRegions) step(c, layout, chunk);
      total = total + precondition<kHasRegions>(c, layout, chunk, static_cast<int>(threadIdx.x) < layout.size,
                                                guessing);
    });
    turned_ = false;
    sum_grid(total, then);
  }

  template <class Then>
  __device__ void turn(double beta, bool compact, const Then& then) {
    double curvature = 0;
    for_rows([&](int c, Chunk& chunk, Slot slot) {
      const Vec3 product = compact ? times_compact(c, counts().sums / 2 % 2 == 1) : Vec3{};
      curvature += chunk.turn(threadIdx.x, system_.z[slot.row], product, beta);
    });
    curvature += multiply(system_.z, compact || !system_.starts_compact(counts().root));
    turned_ = true;
    sum_grid(curvature, then);
  }

  __device__ void renew_residual() {
    write_solution();
    cooperative_groups::this_grid().sync();
    multiply(system_.solution, false);
    cooperative_groups::this_grid().sync();
    for_rows([&](int c, Chunk& chunk, Slot slot) {
      if (system_.root_of(slot.row) != counts().root) return;
      chunk.r.set(threadIdx.x, system_.right_side[slot.row] - state_.chunks.shared_products[c][threadIdx.x]);
    });
  }

  __device__ void write_solution() {
    for_rows(
        [&](int /*c*/, Chunk& chunk, Slot slot) { chunk.write_solution(system_, threadIdx.x, slot.row); });
  }

 private:
  __device__ bool has_resident() const { return memory_.resident && blockIdx.x < state_.chunks.count; }

  __device__ double multiply(const Vec3* x, bool listed) {
    return multiply_shared(x, listed, [&](int row, bool is_listed) {
      return is_listed || system_.root_of(row) == counts().root;
    });
  }

  template <class Body>
  __device__ void for_chunks(const Body& body) {
    int c = blockIdx.x;
    if (has_resident()) {
      if (!resident().chunk.is_idle) body(c, resident().layout, resident().chunk);
      c += gridDim.x;
    }
#pragma unroll 1
    for (; c < state_.chunks.count; c += gridDim.x) {
      if (!state_.chunks.chunks[c].is_idle) body(c, system_.layouts[c], state_.chunks.chunks[c]);
    }
  }

  template <class Body>
  __device__ void for_rows(const Body& body) {
    for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk) {
      const Slot slot = layout.slots[threadIdx.x];
      if (threadIdx.x < layout.size) body(c, chunk, slot);
    });
  }

  // Sums over the grid. Every block adds up all the blocks' sums for itself, in the same order, so each gets
  // the same result with no second wait.
  template <class T, class Then>
  __device__ void sum_grid(T value, const Then& then) {
    value = sum_block(value);
    T* partial = reinterpret_cast<T*>(memory_.partial + counts().sums % 2 * gridDim.x);
    if (threadIdx.x == 0) partial[blockIdx.x] = value;
    cooperative_groups::this_grid().sync();
    if (threadIdx.x < 32) {
      constexpr int kAtOnce = 5;
      value = {};
#pragma unroll 1
      for (int first = threadIdx.x; first < gridDim.x; first += 32 * kAtOnce) {
        T parts[kAtOnce];
#pragma unroll
        for (int k = 0; k < kAtOnce; ++k)
          parts[k] = first + 32 * k < gridDim.x ? partial[first + 32 * k] : T{};
#pragma unroll
        for (const T& part : parts) value = value + part;
      }
      value = cuda::combine_warp(value, Plus{});
      if (threadIdx.x == 0) {
        then(value);
        ++counts().sums;
      }
    }
    __syncthreads();
  }

  const TeamMemory& memory_;
  bool turned_ = false;  // a turn has been made, and its shared products are not yet in q
};

}  // namespace yasps

#pragma once

// Solves many islands in one cooperative kernel. All take their iterations together, each with its own
// scalars, and one that has ended costs nothing more. Sums go from rows to pieces and from pieces to islands,
// so an iteration waits for the grid five times.
//
// There are two rounds. In the first, each island iterates with the matrix that it starts with. Those that
// used the compact matrix then go to the second, which renews their residuals and uses the exact one.

#include "engine/linear/grid_rows.cuh"

namespace yasps {

struct IslandProgress {
  CgProgress progress;
  int round;
};

// The islands that are still iterating, in each round.
struct IslandTally {
  int counts[2];
  unsigned sum_of_roots;  // in the first round; with one island left, it is that one's root
};

struct LockstepMemory {
  IslandProgress* islands;
  IslandTally* tally;
  const int* member_starts;  // for each entry of Islands::members, the first place of its pieces
  const int* places;         // of each piece's sum, so that an island's are consecutive
  Sums* piece_sums;
  Sums* row_sums;  // kChunkRows for each block
};

// See GridTeam for what regions add.
template <bool kHasRegions>
class LockstepTeam : GridRows {
 public:
  __device__ LockstepTeam(const GridState& state, const LockstepMemory& memory, int round)
      : GridRows(state), memory_(memory), round_(round) {
    __syncthreads();
  }

  __device__ int remaining() const { return *static_cast<volatile int*>(memory_.tally->counts + round_); }

  __device__ void advance() {
    if constexpr (kHasRegions) {
      for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk, const CgProgress* progress) {
        if (progress != nullptr) chunk.step(threadIdx.x, progress->alpha);
        restrict_to_region(c, layout, chunk);
      });
      await_regions();
    }
    for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk, const CgProgress* progress) {
      if (!kHasRegions && progress != nullptr) chunk.step(threadIdx.x, progress->alpha);
      sum_pieces(layout, precondition<kHasRegions>(c, layout, chunk, progress != nullptr,
                                                   progress != nullptr && progress->guessing));
    });
    sum_islands([&](int root, IslandProgress& island, Sums sums) {
      island.progress.judge(sums, system_.options.max_iterations);
      system_.reports[root] = island.progress.report;
      if (island.progress.next == CgProgress::Next::turn) return;
      atomicSub(memory_.tally->counts + round_, 1);
      if (round_ == 0) atomicSub(&memory_.tally->sum_of_roots, root);
      if (island.progress.next == CgProgress::Next::end) return;
      island.round = 1;
      atomicAdd(memory_.tally->counts + 1, 1);
    });
  }

  __device__ void turn() {
    multiply(system_.z, round_ == 0);
    for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk, const CgProgress* progress) {
      const int s = threadIdx.x;
      Sums sums;
      if (progress != nullptr) {
        Vec3 product = state_.chunks.shared_products[c][s];
        if (progress->compact) product += times_compact(c, progress->report.iterations % 2 == 1);
        sums.plain = chunk.turn(s, system_.z[layout.slots[s].row], product, progress->beta);
      }
      sum_pieces(layout, sums);
    });
    sum_islands(
        [](int /*root*/, IslandProgress& island, Sums sums) { island.progress.choose_step(sums.plain); });
  }

  __device__ void renew_residuals() {
    const int s = threadIdx.x;
    for_chunks([&](int /*c*/, const ChunkLayout& layout, Chunk& chunk, const CgProgress* progress) {
      if (progress != nullptr) chunk.write_solution(system_, s, layout.slots[s].row);
    });
    cooperative_groups::this_grid().sync();
    multiply(system_.solution, false);
    for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk, const CgProgress* progress) {
      if (progress != nullptr)
        chunk.r.set(s, system_.right_side[layout.slots[s].row] - state_.chunks.shared_products[c][s]);
    });
  }

 private:
  __device__ bool iterates(int root) const {
    const IslandProgress& island = memory_.islands[root];
    return island.round == round_ && island.progress.next != CgProgress::Next::end;
  }

  __device__ void multiply(const Vec3* x, bool listed) {
    multiply_shared(x, listed, [&](int row, bool /*listed*/) { return iterates(system_.root_of(row)); });
    cooperative_groups::this_grid().sync();
  }

  // Calls body(c, layout, chunk, progress) in every thread of a block, for each chunk with a row that
  // iterates. `progress` is null unless the thread's own row does.
  template <class Body>
  __device__ void for_chunks(const Body& body) {
#pragma unroll 1
    for (int c = blockIdx.x; c < state_.chunks.count; c += gridDim.x) {
      const ChunkLayout& layout = system_.layouts[c];
      if (state_.chunks.chunks[c].is_idle) continue;
      const int root = threadIdx.x < layout.size ? system_.root_of(layout.slots[threadIdx.x].row) : -1;
      const bool mine = root >= 0 && iterates(root);
      if (__syncthreads_or(mine) != 0)
        body(c, layout, state_.chunks.chunks[c], mine ? &memory_.islands[root].progress : nullptr);
    }
  }

  __device__ void sum_pieces(const ChunkLayout& layout, Sums own) {
    if (layout.pieces.end - layout.pieces.begin == 1) {
      own = sum_block(own);
      if (threadIdx.x == 0) memory_.piece_sums[memory_.places[layout.pieces.begin]] = own;
      return;
    }
    Sums* rows = memory_.row_sums + blockIdx.x * kChunkRows;
    rows[threadIdx.x] = own;
    __syncthreads();
    for (int k = layout.pieces.begin + threadIdx.x / 32; k < layout.pieces.end; k += kWarps) {
      const Sums total = sum_by_warp(rows, system_.pieces[k].slots);
      if (threadIdx.x % 32 == 0) memory_.piece_sums[memory_.places[k]] = total;
    }
  }

  // Calls then(root, island, sums) in one thread for each island that iterates.
  template <class Then>
  __device__ void sum_islands(const Then& then) {
    cooperative_groups::this_grid().sync();
    const Islands& islands = system_.islands;
    for (int k = threadIdx.x / 32 * gridDim.x + blockIdx.x; k < islands.count; k += kWarps * gridDim.x) {
      const int root = islands.root(k);
      if (!iterates(root)) continue;
      const Sums total = sum_by_warp(memory_.piece_sums, {memory_.member_starts[islands.offsets[k]],
                                                          memory_.member_starts[islands.offsets[k + 1]]});
      if (threadIdx.x % 32 == 0) then(root, memory_.islands[root], total);
    }
    cooperative_groups::this_grid().sync();
  }

  // The result is valid only in the warp's first lane.
  __device__ static Sums sum_by_warp(const Sums* terms, Segment range) {
    Sums total;
#pragma unroll 4
    for (int k = range.begin + threadIdx.x % 32; k < range.end; k += 32) total = total + terms[k];
    return cuda::combine_warp(total, Plus{});
  }

  const LockstepMemory& memory_;
  int round_;
};

}  // namespace yasps

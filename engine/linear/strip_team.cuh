#pragma once

// The team that solves one island of a batch of worlds; see run_conjugate_gradient. It is some thread blocks,
// which wait only for each other and never for the whole grid.
//
// A warp works on one *strip* of about 32 rows at a time. Sums go from rows to strips, and from strips to the
// island. So the result is the same, to the last bit, for a team of any size and wherever the strips lie in
// their chunks.

#include "engine/linear/grid_rows.cuh"

namespace yasps {

// An aggregate has about 80 rows, so this many strips give each row a lane.
constexpr int kStripsInAggregate = 3;

// Some rows of one aggregate, or of a piece that has no aggregates.
struct alignas(8) Strip {
  int chunk;
  short aggregate;  // kAggregates if it is in none
  short place;      // in its aggregate
  Segment slots;
  Segment aggregates;  // of its piece
};

// An island whose solve has not ended.
struct IslandJob {
  int root;
  Segment strips;
  unsigned arrivals;  // how many times its blocks have reached a barrier
  int next;           // the job that they go on to
};

// P'r for one chunk. Each strip of an aggregate writes its own share of an entry, so that they are added in a
// fixed order. The shares of strips that do not exist stay zero.
struct CoarseVector {
  Float4 shares[kCoarseSize];
};

struct StripMemory {
  CgSystem system;
  CudaChunks chunks;
  const Strip* strips;  // island after island
  // The sums of each strip. A slow block may still be reading those of one phase while a quick one writes the
  // next, so each phase has its own array.
  Sums* sums;
  double* curvatures;
  CoarseVector* restricted;  // P'r, for each chunk
};

class StripTeam {
 public:
  // This thread block is number `rank` of the team's `blocks`, which must all be running at once.
  __device__ StripTeam(const StripMemory& memory, IslandJob* job, int rank, int blocks)
      : memory_(memory),
        system_(memory.system),
        job_(job),
        strips_(job->strips),
        rank_(rank),
        blocks_(blocks) {}

  template <class Then>
  __device__ void advance(double alpha, bool guessing, const Then& then) {
    for_strips([&](int /*k*/, const Strip& strip, Chunk& chunk) { step(strip, chunk, alpha); });
    wait();
    for_strips([&](int k, const Strip& strip, Chunk& chunk) {
      const Sums sums = cuda::combine_warp(precondition(strip, chunk, guessing), Plus{});
      if (lane() == 0) memory_.sums[k] = sums;
    });
    sum_strips(memory_.sums, then);
  }

  template <class Then>
  __device__ void turn(double beta, bool compact, const Then& then) {
    for_strips([&](int k, const Strip& strip, Chunk& chunk) {
      double curvature = 0;
      multiply(strip, system_.z, compact, [&](int s, int row, Vec3 product) {
        curvature += chunk.turn(s, system_.z[row], product, beta);
      });
      curvature = cuda::combine_warp(curvature, Plus{});
      if (lane() == 0) memory_.curvatures[k] = curvature;
    });
    sum_strips(memory_.curvatures, then);
  }

  __device__ void renew_residual() {
    write_solution();
    wait();
    for_strips([&](int /*k*/, const Strip& strip, Chunk& chunk) {
      multiply(strip, system_.solution, false,
               [&](int s, int row, Vec3 product) { chunk.r.set(s, system_.right_side[row] - product); });
    });
  }

  __device__ void write_solution() {
    for_strips([&](int /*k*/, const Strip& strip, Chunk& chunk) {
      for (int s = strip.slots.begin + lane(); s < strip.slots.end; s += 32)
        chunk.write_solution(system_, s, system_.layouts[strip.chunk].slots[s].row);
    });
  }

  // A barrier for the whole team. The fences also clear the first-level cache of stale copies of what other
  // blocks have written.
  __device__ void wait() {
    __syncthreads();
    if (blocks_ == 1) return;
    if (threadIdx.x == 0) {
      __threadfence();
      const unsigned last = (atomicAdd(&job_->arrivals, 1) / blocks_ + 1) * blocks_;
      while (*static_cast<volatile unsigned*>(&job_->arrivals) < last) {
      }
      __threadfence();
    }
    __syncthreads();
  }

 private:
  __device__ static int lane() { return threadIdx.x % 32; }

  __device__ static bool is_coarse(const Strip& strip, const Chunk& chunk) {
    return strip.aggregate < kAggregates && chunk.is_coarse[strip.aggregate];
  }

  template <class Body>
  __device__ void for_strips(const Body& body) const {
    const int warps = blockDim.x / 32;
#pragma unroll 1
    for (int k = strips_.begin + rank_ * warps + threadIdx.x / 32; k < strips_.end; k += warps * blocks_) {
      const Strip strip = memory_.strips[k];
      body(k, strip, memory_.chunks.chunks[strip.chunk]);
    }
  }

  // Each block adds up all the strips' sums for itself, in the same order.
  template <class T, class Then>
  __device__ void sum_strips(const T* terms, const Then& then) {
    wait();
    if (threadIdx.x < 32) {
      T total{};
#pragma unroll 2
      for (int k = strips_.begin + lane(); k < strips_.end; k += 32) total = total + terms[k];
      total = cuda::combine_warp(total, Plus{});
      if (threadIdx.x == 0) then(total);
    }
    __syncthreads();
  }

  // Updates x and r, and writes the strip's share of P'r.
  __device__ void step(const Strip& strip, Chunk& chunk, double alpha) const {
    float sums[kAggregateSize] = {};
#pragma unroll 1
    for (int s = strip.slots.begin + lane(); s < strip.slots.end; s += 32) {
      const Float4 modes = chunk.modes[s];
      chunk.step(s, alpha);
      const Float4 r = Float4::from(chunk.r[s]);
#pragma unroll
      for (int i = 0; i < kAggregateSize; ++i) sums[i] += modes[i / 3] * r[i % 3];
    }
    if (!is_coarse(strip, chunk)) return;
    float own = 0;
#pragma unroll
    for (int i = 0; i < kAggregateSize; ++i) {
      const float sum = sum_lanes(sums[i], 32);
      own = lane() == i ? sum : own;
    }
    if (lane() < kAggregateSize)
      memory_.restricted[strip.chunk].shares[strip.aggregate * kAggregateSize + lane()][strip.place] = own;
  }

  // Finds the affine motion of the strip's aggregate, which is its twelve rows of C P'r, and gives it to
  // every lane.
  __device__ void solve_coarse(const Strip& strip, float (&motion)[kAggregateSize]) const {
    const auto* rows = memory_.chunks.coarse[strip.chunk].entries + strip.aggregate * kAggregateSize;
#pragma unroll 1
    for (int j = strip.aggregates.begin * kAggregateSize + lane(); j < strip.aggregates.end * kAggregateSize;
         j += 32) {
      const Float4 shares = memory_.restricted[strip.chunk].shares[j];
      const float restricted = shares[0] + shares[1] + shares[2];
#pragma unroll
      for (int i = 0; i < kAggregateSize; ++i) motion[i] += __ldg(&rows[i][j]) * restricted;
    }
#pragma unroll
    for (float& entry : motion) entry = sum_lanes(entry, 32);
  }

  // Sets z, and returns this thread's share of the sums.
  __device__ Sums precondition(const Strip& strip, const Chunk& chunk, bool guessing) const {
    const ChunkLayout& layout = system_.layouts[strip.chunk];
    float motion[kAggregateSize] = {};
    if (is_coarse(strip, chunk)) solve_coarse(strip, motion);
    Sums sums;
#pragma unroll 1
    for (int s = strip.slots.begin + lane(); s < strip.slots.end; s += 32) {
      const int row = layout.slots[s].row;
      const Vec3 r = chunk.r[s];
      Vec3 z = layout.first_grouped >= 0 ? chunk.relax_group(system_, layout, s) : chunk.relax(s);
      sums.weighted += chunk.weights[s] * dot(r, z);
      memory_.chunks.relax_jointed<4>(layout, chunk, s, z);
      z += affine_move(chunk.modes[s], motion);
      sums.plain += dot(r, z);
      if (guessing) z = system_.guess_at(row);
      sums.force += guessing ? dot(r, z) : system_.force_weight(row) * squared_norm(r);
      system_.set_z(row, z);
    }
    return sums;
  }

  // One row of the compact matrix times z. A small island's copy stays in the first-level cache, so unlike
  // GridRows this does not bypass it. Few warps run at once, so each starts several loads before it waits for
  // any.
  __device__ Vec3 times_compact(int c, unsigned s, int width) const {
    constexpr int kAtOnce = 5;
    const int own = s % 32;
    const CompactSlice* slices = memory_.chunks.slices + memory_.chunks.first_slices[c * kWarps + s / 32];
    float x = 0;
    float y = 0;
    float z = 0;
#pragma unroll 1
    for (int first = 0; first < width; first += kAtOnce) {
      CompactSlice::Tail tails[kAtOnce] = {};
      Float4 a[kAtOnce] = {};
      Float4 b[kAtOnce] = {};
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        if (first + k >= width) continue;
        tails[k] = slices[first + k].tail[own];
        a[k] = slices[first + k].first[own];
        b[k] = slices[first + k].second[own];
      }
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        const Float4 v = first + k < width ? system_.compact_z[tails[k].column] : Float4{};
        x += a[k][0] * v[0] + a[k][1] * v[1] + a[k][2] * v[2];
        y += b[k][0] * v[0] + b[k][1] * v[1] + b[k][2] * v[2];
        z += a[k][3] * v[0] + b[k][3] * v[1] + tails[k].entry * v[2];
      }
    }
    return {x, y, z};
  }

  // One row of the exact matrix times x, for each lane. A lane multiplies its own `blocks`, unless its row is
  // so wide that the whole warp is quicker at it.
  __device__ static Vec3 times_exact(const BlockRows& part, Segment blocks, const Vec3* x) {
    const int width = blocks.end - blocks.begin;
    const bool is_wide = width > 2 * __popc(__ballot_sync(~0U, width > 0));
    Vec3 product = is_wide ? Vec3{} : part.times(blocks.begin, blocks.end, 1, x);
#pragma unroll 1
    for (unsigned rest = __ballot_sync(~0U, is_wide); rest != 0; rest &= rest - 1) {
      const int owner = __ffs(rest) - 1;
      const int begin = __shfl_sync(~0U, blocks.begin, owner);
      const int end = __shfl_sync(~0U, blocks.end, owner);
      const Vec3 sum = sum_lanes(part.times(begin + lane(), end, 32, x), 32);
      if (lane() == owner) product = sum;
    }
    return product;
  }

  // Calls take(s, row, product) for each of the strip's rows that is not held. Held rows keep a residual of
  // zero.
  template <class Take>
  __device__ void multiply(const Strip& strip, const Vec3* x, bool compact, const Take& take) const {
    const SystemMatrix& matrix = system_.matrix;
#pragma unroll 1
    for (int first = strip.slots.begin; first < strip.slots.end; first += 32) {
      const int s = lesser(first + lane(), strip.slots.end - 1);
      const Slot slot = system_.layouts[strip.chunk].slots[s];
      const bool copied = compact && slot.width > 0;
      const Segment changing = Offsets{matrix.changing.offsets}(slot.row);
      const Segment lasting = copied ? Segment{} : Offsets{matrix.lasting.offsets}(slot.row);
      const bool mine = s == first + lane() && system_.held[slot.row] == 0;
      Vec3 product = times_compact(strip.chunk, s, mine && copied ? slot.width : 0);
      product += times_exact(matrix.lasting, mine ? lasting : Segment{}, x);
      product += times_exact(matrix.changing, mine ? changing : Segment{}, x);
      if (mine) take(s, slot.row, product);
    }
  }

  const StripMemory& memory_;
  const CgSystem& system_;
  IslandJob* job_;
  Segment strips_;
  int rank_;
  int blocks_;
};

}  // namespace yasps

// Launches the linear solve of a batch of worlds on a GPU. Thread blocks take islands from a queue, and solve
// each to its end while its matrix is in the cache. When there are blocks to spare, a *team* of several
// shares each large island. strip_team.cuh has the solve itself.

#include <algorithm>

#include "engine/linear/group_inverses.h"
#include "engine/linear/island_order.h"
#include "engine/linear/strip_team.cuh"

namespace yasps {
namespace {

// A block of this many warps takes all of a multiprocessor's registers. That is quicker than more warps with
// fewer registers each, and leaves the first-level cache to one small island.
constexpr int kMostWarps = 16;
// While there are many islands, a warp takes up to this many strips before another block is added to its
// team, because barriers between blocks are slow.
constexpr int kStripsForAWarp = 6;

// The state of the queue. An island is *large* if it has more strips than a block has warps.
struct JobCounts {
  int large;
  int small;
  int large_strips;
  int most_strips;
  int large_taken;
  int small_taken;
  int unfinished;
};

// The islands that are still to be solved. Large ones are listed from the front of `jobs`, and small ones
// from the back.
struct JobQueue {
  IslandJob* jobs;
  int capacity;
  JobCounts* counts;
  CgProgress* progress;  // by root
  int warps;             // in a block
};

// The number of blocks in a team: enough for an average large island, or more if blocks would otherwise be
// idle.
__device__ int team_size(const JobQueue& queue) {
  const JobCounts& counts = *queue.counts;
  if (counts.large == 0) return 1;
  const int usual = (counts.large_strips / counts.large - 1) / (kStripsForAWarp * queue.warps) + 1;
  const int most = (counts.most_strips - 1) / queue.warps + 1;
  return lesser<int>(greater<int>(usual, gridDim.x / counts.large), lesser<int>(most, gridDim.x));
}

// Teams first work through the large islands. Their blocks then split up, and each takes small islands by
// itself.
__global__ void __launch_bounds__(32 * kMostWarps, 1)
    batch_kernel(const __grid_constant__ StripMemory memory, const __grid_constant__ JobQueue queue,
                 int budget) {
  __shared__ alignas(CgProgress) std::byte storage[sizeof(CgProgress)];
  __shared__ int taken;
  auto& progress = *reinterpret_cast<CgProgress*>(storage);
  JobCounts& counts = *queue.counts;
  const int size = team_size(queue);
  const int teams = gridDim.x / size;
  // One copy of the code serves teams of every size. Two copies could be compiled to round differently, and a
  // world's result would then depend on its batch.
#pragma unroll 1
  for (int k = blockIdx.x / size < teams ? blockIdx.x / size : counts.large;;) {
    const bool is_large = k < counts.large;
    __syncthreads();
    if (!is_large && threadIdx.x == 0) taken = atomicAdd(&counts.small_taken, 1);
    __syncthreads();
    if (!is_large && taken >= counts.small) return;
    IslandJob* job = queue.jobs + (is_large ? k : queue.capacity - 1 - taken);
    const int rank = is_large ? blockIdx.x % size : 0;
    if (threadIdx.x == 0) progress = queue.progress[job->root];
    __syncthreads();
    StripTeam team(memory, job, rank, is_large ? size : 1);
    run_conjugate_gradient(team, memory.system.options.max_iterations, budget, progress);
    const bool ended = progress.next == CgProgress::Next::end;
    if (ended) team.write_solution();
    if (rank == 0 && threadIdx.x == 0) {
      queue.progress[job->root] = progress;
      memory.system.reports[job->root] = progress.report;
      if (!ended) atomicAdd(&counts.unfinished, 1);
      if (is_large) job->next = teams + atomicAdd(&counts.large_taken, 1);
    }
    if (!is_large) continue;
    team.wait();
    k = *static_cast<volatile int*>(&job->next);
  }
}

// Lists the strips island after island. `by_part` has each part's strips from its entry of `part_starts` on.
// For each entry of Islands::members, `member_starts` gets the place of its first strip.
void order_strips(const Islands& islands, const int* part_starts, const Strip* by_part,
                  Buffer<int>& member_starts, Strip* by_island) {
  const int* starts = find_member_starts(islands, part_starts, member_starts);
  for_each(member_starts.device(), islands.parts, [=] YASPS_HD(int m) {
    const Strip* own = by_part + part_starts[islands.members[m]];
    for (int k = 0; k < starts[m + 1] - starts[m]; ++k) by_island[starts[m] + k] = own[k];
  });
}

// Puts the islands that have not ended in the queue, in no particular order.
__global__ void __launch_bounds__(cuda::kThreads)
    list_kernel(const __grid_constant__ CgSystem system, const int* member_starts, bool begins,
                JobQueue queue) {
  const Islands& islands = system.islands;
  const int k = blockIdx.x * cuda::kThreads + threadIdx.x;
  if (k >= islands.count || islands.awake[islands.root(k)] == 0) return;
  const int root = islands.root(k);
  if (begins) queue.progress[root] = start_of(system, root);
  if (queue.progress[root].next == CgProgress::Next::end) return;
  const Segment strips{member_starts[islands.offsets[k]], member_starts[islands.offsets[k + 1]]};
  const int count = strips.end - strips.begin;
  if (count <= queue.warps) {
    queue.jobs[queue.capacity - 1 - atomicAdd(&queue.counts->small, 1)] = {root, strips, 0, 0};
  } else {
    queue.jobs[atomicAdd(&queue.counts->large, 1)] = {root, strips, 0, 0};
    atomicAdd(&queue.counts->large_strips, count);
    atomicMax(&queue.counts->most_strips, count);
  }
}

class BatchRunner final : public CgRunner {
 public:
  BatchRunner(Device& device, const RowLayout& layout)
      : gpu_(static_cast<CudaDevice&>(device)),
        chunks_(gpu_, layout),
        worlds_(layout.worlds),
        by_part_(device),
        by_island_(device),
        part_starts_(device),
        member_starts_(device),
        sums_(device),
        curvatures_(device),
        restricted_(device),
        jobs_(device),
        counts_(device),
        progress_(device) {
    list_strips(layout);
    restricted_.zero(layout.aggregated_chunks);
    by_island_.resize(by_part_.size());
    sums_.resize(by_part_.size());
    curvatures_.resize(by_part_.size());
  }

  void run(const CgSystem& system, const std::function<void()>& pause) override {
    const Islands& islands = system.islands;
    const PreparedChunks prepared(chunks_, system);
    StripMemory memory{system,       prepared.chunks(),  by_island_.data(),
                       sums_.data(), curvatures_.data(), restricted_.data()};
    invert_groups(gpu_, system);
    // The last parts may have no rows.
    if (part_starts_.count() != islands.parts + 1) {
      starts_on_host_.resize(islands.parts + 1, by_part_.count());
      part_starts_.upload(starts_on_host_);
    }
    order_strips(islands, part_starts_.data(), by_part_.data(), member_starts_, by_island_.data());
    JobQueue queue{jobs_.resize(islands.parts), islands.parts, nullptr, progress_.resize(islands.parts),
                   warps_for(system.awake_islands)};
    const int blocks = lesser(by_part_.count(), most_blocks(queue.warps));
    gpu_.rejoin();
    int left = system.awake_islands;
    for (bool begins = true; begins || left > 0; begins = false) {
      if (!begins) pause();
      queue.counts = counts_.zero(1);
      list_kernel<<<cuda::blocks_for(islands.count, cuda::kThreads), cuda::kThreads, 0, gpu_.stream()>>>(
          system, member_starts_.data(), begins, queue);
      // Every launch must bring its islands into the cache again, so it gets twice the usual budget. Each
      // island lies in one world, so the number that are left bounds the share of the matrix that is still in
      // use.
      int budget = 2 * budget_for(system.matrix, lesser(1.0, 1.0 * left / worlds_));
      void* arguments[] = {&memory, &queue, &budget};
      // A cooperative launch has all blocks running at once, as their barriers need.
      cuda::check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(batch_kernel), blocks, 32 * queue.warps,
                                              arguments, 0, gpu_.stream()));
      gpu_.copy(&left, &queue.counts->unfinished, sizeof(left));
    }
  }

 private:
  // The warps in a block: enough for an island of twice the average size. Their number changes no result.
  int warps_for(int awake_islands) const {
    const int in_a_world = (by_part_.count() - 1) / worlds_ + 1;
    return lesser(lesser(2 * by_part_.count() / greater(awake_islands, 1) + 1, in_a_world), kMostWarps);
  }

  int most_blocks(int warps) const {
    const auto visit = gpu_.card().visit();
    int blocks = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, batch_kernel, 32 * warps, 0));
    return blocks * gpu_.multiprocessors();
  }

  void list_strips(const RowLayout& layout) {
    std::vector<Piece> pieces = layout.pieces;
    std::stable_sort(pieces.begin(), pieces.end(),
                     [](const Piece& a, const Piece& b) { return a.part < b.part; });
    std::vector<Strip> strips;
    // Divides some slots into equal strips: as many as give each row a lane of a warp, but at most `most`.
    const auto divide = [&](const Piece& piece, int aggregate, Segment slots, int most) {
      const int rows = slots.end - slots.begin;
      const int count = lesser((rows + 31) / 32, most);
      for (int k = 0; k < count; ++k) {
        strips.push_back({piece.chunk,
                          static_cast<short>(aggregate),
                          static_cast<short>(k),
                          {slots.begin + rows * k / count, slots.begin + rows * (k + 1) / count},
                          piece.aggregates});
      }
    };
    for (const Piece& piece : pieces) {
      starts_on_host_.resize(piece.part + 1, count_of(strips));
      const int* starts = layout.chunks[piece.chunk].aggregate_starts;
      for (int a = piece.aggregates.begin; a < piece.aggregates.end; ++a)
        divide(piece, a, {starts[a], starts[a + 1]}, kStripsInAggregate);
      if (piece.aggregates.end == piece.aggregates.begin) divide(piece, kAggregates, piece.slots, kChunkRows);
    }
    by_part_.upload(strips);
  }

  CudaDevice& gpu_;
  CudaChunkStore chunks_;
  int worlds_;
  Buffer<Strip> by_part_;
  Buffer<Strip> by_island_;
  std::vector<int> starts_on_host_;
  Buffer<int> part_starts_;
  Buffer<int> member_starts_;
  Buffer<Sums> sums_;
  Buffer<double> curvatures_;
  Buffer<CoarseVector> restricted_;
  Buffer<IslandJob> jobs_;
  Buffer<JobCounts> counts_;
  Buffer<CgProgress> progress_;
};

}  // namespace

std::unique_ptr<CgRunner> make_cuda_batch_runner(Device& device, const RowLayout& layout) {
  return std::make_unique<BatchRunner>(device, layout);
}

}  // namespace yasps

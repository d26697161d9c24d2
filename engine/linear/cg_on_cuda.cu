// Launches the linear solve of a single world on a GPU, and keeps its memory. Several islands iterate in
// lockstep (lockstep_team.cuh) until one is left. That one goes on alone (grid_team.cuh), which needs fewer
// waits for the grid.

#include <algorithm>
#include <limits>
#include <numeric>

#include "engine/linear/grid_team.cuh"
#include "engine/linear/group_inverses.h"
#include "engine/linear/island_order.h"
#include "engine/linear/lockstep_team.cuh"

namespace yasps {
namespace {

// Solves the one island that is left, for at most `budget` iterations, and posts whether it has ended.
template <bool kHasRegions>
__global__ void __launch_bounds__(kChunkRows, 1)
    alone_kernel(const __grid_constant__ GridState state, const __grid_constant__ TeamMemory memory,
                 IslandProgress* islands, const IslandTally* tally, int budget, cuda::Mail<int> result) {
  // The scalars are kept in shared memory, because there are no registers to spare.
  __shared__ alignas(CgProgress) std::byte storage[sizeof(CgProgress)];
  auto& progress = *reinterpret_cast<CgProgress*>(storage);
  if (threadIdx.x == 0) progress = islands[tally->sum_of_roots].progress;
  GridTeam<kHasRegions> team(state, memory, tally->sum_of_roots);
  run_conjugate_gradient(team, state.system.options.max_iterations, budget, progress);
  const bool ended = progress.next == CgProgress::Next::end;
  ended ? team.write_solution() : team.put_back();
  if (blockIdx.x > 0 || threadIdx.x > 0) return;
  islands[tally->sum_of_roots].progress = progress;
  state.system.reports[tally->sum_of_roots] = progress.report;
  result.post(0, ended ? 1 : 0);
}

// How many islands may still be iterating when a round ends. The first round leaves one for alone_kernel.
YASPS_HD int most_left_by(int round) { return round == 0 ? 1 : 0; }

template <bool kHasRegions>
__global__ void __launch_bounds__(kChunkRows, 1)
    lockstep_kernel(const __grid_constant__ GridState state, const __grid_constant__ LockstepMemory memory,
                    int round, bool begins, int budget, cuda::Mail<IslandTally> result) {
  LockstepTeam<kHasRegions> team(state, memory, round);
  if (begins && round == 1) team.renew_residuals();
  for (; begins || (budget > 0 && team.remaining() > most_left_by(round)); --budget, begins = false) {
    if (!begins) team.turn();
    team.advance();
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) result.post(0, *memory.tally);
}

// Writes the solutions of the islands that have ended, and leaves their rows with nothing to add to any sum.
__global__ void __launch_bounds__(kChunkRows)
    retire_kernel(const __grid_constant__ GridState state, const IslandProgress* islands) {
  const CgSystem& system = state.system;
  const ChunkLayout& layout = system.layouts[blockIdx.x];
  Chunk& chunk = state.chunks.chunks[blockIdx.x];
  if (chunk.is_idle) return;
  const int s = threadIdx.x;
  const int row = layout.slots[s].row;
  const bool goes_on = s < layout.size && islands[system.root_of(row)].progress.next != CgProgress::Next::end;
  if (s < layout.size && !goes_on) {
    chunk.write_solution(system, s, row);
    system.set_z(row, {});
    for (ChunkVector* vector : {&chunk.r, &chunk.p, &chunk.q, state.chunks.shared_products + blockIdx.x})
      vector->set(s, {});
  }
  if (__syncthreads_or(goes_on) == 0 && s == 0) chunk.is_idle = true;
}

void start_islands(Device& device, const CgSystem& system, IslandProgress* progress, IslandTally* tally) {
  for_each(device, system.islands.count, [=] YASPS_HD(int k) {
    const int root = system.islands.root(k);
    const bool awake = system.islands.awake[root] != 0;
    progress[root] = {awake ? start_of(system, root) : CgProgress{}, 0};
#ifdef __CUDA_ARCH__
    if (!awake) return;
    atomicAdd(tally->counts, 1);
    atomicAdd(&tally->sum_of_roots, root);
#else
    (void)tally;
#endif
  });
}

// Gives each piece a place for its sum, so that those of an island are consecutive. `pieces` lists them part
// by part, and `part_starts` says where each part's begin.
void place_pieces(const Islands& islands, const int* part_starts, const int* pieces,
                  Buffer<int>& member_starts, int* places) {
  const int* starts = find_member_starts(islands, part_starts, member_starts);
  for_each(member_starts.device(), islands.parts, [=] YASPS_HD(int m) {
    const int first = part_starts[islands.members[m]];
    for (int k = 0; k < starts[m + 1] - starts[m]; ++k) places[pieces[first + k]] = starts[m] + k;
  });
}

// Lists the rows that have blocks outside the compact copy, which teams of threads will share. One scan ranks
// the short rows and then the long ones.
SharedRows list_shared_rows(const CgSystem& system, Buffer<int>& ranks, Buffer<SharedRow>& list) {
  Device& device = ranks.device();
  const int n = system.matrix.size;
  int* rank = ranks.resize(2 * n + 1);
  SharedRow* rows = list.resize(n);
  for_each(device, n, [=] YASPS_HD(int row) {
    rank[row] = rank[n + row] = 0;
    if (!system.is_awake(row)) return;
    const SharedRow shared = share_row(system, row, system.starts_compact(system.root_of(row)));
    const bool is_long = system.matrix.width(row) > kLongRow;
    const bool has_blocks =
        shared.changing.end > shared.changing.begin || shared.lasting.end > shared.lasting.begin;
    rank[row] = !is_long && has_blocks ? 1 : 0;
    rank[n + row] = is_long ? 1 : 0;
  });
  device.exclusive_scan(rank, 2 * n + 1);
  for_each(device, 2 * n, [=] YASPS_HD(int i) {
    if (rank[i + 1] != rank[i])
      rows[rank[i]] = share_row(system, i % n, system.starts_compact(system.root_of(i % n)));
  });
  return {rows, rank + n, rank + 2 * n};
}

class CudaRunner final : public CgRunner {
 public:
  CudaRunner(Device& device, const RowLayout& layout)
      : gpu_(static_cast<CudaDevice&>(device)),
        chunks_(gpu_, layout),
        ranks_(device),
        shared_rows_(device),
        pieces_(layout.pieces),
        part_starts_(device),
        pieces_by_part_(device),
        member_starts_(device),
        places_(device, layout.pieces.size()),
        sums_(device),
        islands_(device) {
    const auto visit = gpu_.card().visit();
    cudaFuncAttributes attributes{};
    cuda::check(cudaFuncGetAttributes(&attributes, alone_kernel<true>));
    resident_ = gpu_.most_shared_memory() >= kResidentBytes + attributes.sharedSizeBytes;
    for (const auto kernel : {alone_kernel<false>, alone_kernel<true>}) {
      int blocks = 0;
      cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes()));
      cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, kChunkRows, shared_bytes()));
      most_blocks_ = lesser(most_blocks_, blocks * gpu_.multiprocessors());
    }
  }

  void run(const CgSystem& system, const std::function<void()>& pause) override {
    const PreparedChunks prepared(chunks_, system);
    invert_groups(gpu_, system);
    const GridState state{system, prepared.chunks(), list_shared_rows(system, ranks_, shared_rows_)};
    if (system.awake_islands > 1) order_pieces(system.islands);
    // The tally borrows the device's zeroed counters, which is safe because nothing else takes any until the
    // solve has ended.
    auto* tally = reinterpret_cast<IslandTally*>(gpu_.fresh_counters());
    start_islands(gpu_, system, islands_.resize(system.islands.parts), tally);
    gpu_.rejoin();
    if (system.awake_islands <= 1 || run_in_lockstep(state, tally, pause)) run_alone(state, tally, pause);
  }

 private:
  int shared_bytes() const { return resident_ ? kResidentBytes : 0; }

  int blocks_for(const CgSystem& system) const {
    const int shared_blocks =
        system.matrix.changing.capacity + (system.compact ? 0 : system.matrix.lasting.capacity);
    return lesser(chunks_.count() + shared_blocks / kChunkRows, most_blocks_);
  }

  void order_pieces(const Islands& islands) {
    if (part_starts_.count() != islands.parts + 1) {
      std::vector<int> order(pieces_.size());
      std::iota(order.begin(), order.end(), 0);
      std::stable_sort(order.begin(), order.end(),
                       [&](int a, int b) { return pieces_[a].part < pieces_[b].part; });
      std::vector<int> starts(islands.parts + 1);
      for (const Piece& piece : pieces_) ++starts[piece.part + 1];
      std::partial_sum(starts.begin(), starts.end(), starts.begin());
      part_starts_.upload(starts);
      pieces_by_part_.upload(order);
    }
    place_pieces(islands, part_starts_.data(), pieces_by_part_.data(), member_starts_, places_.data());
  }

  // Returns whether an island is left for run_alone.
  bool run_in_lockstep(GridState state, IslandTally* tally, const std::function<void()>& pause) {
    const int blocks = lesser(greater(blocks_for(state.system), state.system.awake_islands / kWarps),
                              gpu_.multiprocessors());
    Sums* sums = sums_.resize(places_.size() + std::size_t{kChunkRows} * blocks);
    LockstepMemory memory{islands_.data(), tally, member_starts_.data(),
                          places_.data(),  sums,  sums + places_.size()};
    int budget = budget_for(state.system.matrix);
    const auto kernel = state.chunks.regions.components > 0 ? lockstep_kernel<true> : lockstep_kernel<false>;
    IslandTally left{};
    for (int round = 0; round == 0 || (round == 1 && left.counts[1] > 0); ++round) {
      for (bool begins = true; begins || left.counts[round] > most_left_by(round); begins = false) {
        if (!begins) pause();
        cuda::Mail<IslandTally> result = gpu_.open_mail<IslandTally>();
        void* arguments[] = {&state, &memory, &round, &begins, &budget, &result};
        cuda::check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(kernel), blocks, kChunkRows,
                                                arguments, 0, gpu_.stream()));
        left = *gpu_.await(result);
      }
    }
    retire_kernel<<<chunks_.count(), kChunkRows, 0, gpu_.stream()>>>(state, islands_.data());
    cuda::check(cudaGetLastError());
    return left.counts[0] > 0;
  }

  void run_alone(GridState state, IslandTally* tally, const std::function<void()>& pause) {
    const int blocks = blocks_for(state.system);
    TeamMemory memory{sums_.resize(2 * blocks), resident_};
    IslandProgress* islands = islands_.data();
    int budget = budget_for(state.system.matrix);
    const auto kernel = state.chunks.regions.components > 0 ? alone_kernel<true> : alone_kernel<false>;
    while (true) {
      cuda::Mail<int> ended = gpu_.open_mail<int>();
      void* arguments[] = {&state, &memory, &islands, &tally, &budget, &ended};
      cuda::check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(kernel), blocks, kChunkRows, arguments,
                                              shared_bytes(), gpu_.stream()));
      if (*gpu_.await(ended) != 0) return;
      pause();
    }
  }

  CudaDevice& gpu_;
  CudaChunkStore chunks_;
  Buffer<int> ranks_;
  Buffer<SharedRow> shared_rows_;
  std::vector<Piece> pieces_;
  Buffer<int> part_starts_;
  Buffer<int> pieces_by_part_;
  Buffer<int> member_starts_;
  Buffer<int> places_;
  Buffer<Sums> sums_;
  Buffer<IslandProgress> islands_;
  bool resident_ = false;
  int most_blocks_ = std::numeric_limits<int>::max();
};

}  // namespace

std::unique_ptr<CgRunner> make_cuda_runner(Device& device, const RowLayout& layout) {
  return std::make_unique<CudaRunner>(device, layout);
}

}  // namespace yasps

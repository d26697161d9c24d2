// Launches the solve on a GPU, and keeps its memory.

#include "engine/linear/grid_team.cuh"
#include "engine/linear/group_inverses.h"

namespace yasps {
namespace {

__global__ void __launch_bounds__(kChunkRows, 1)
    solve_kernel(const __grid_constant__ GridState state, cuda::Mail<LinearReport> result) {
  // In shared memory, because there are no registers to spare.
  __shared__ alignas(CgProgress) std::byte memory[sizeof(CgProgress)];
  auto& progress = *reinterpret_cast<CgProgress*>(memory);
  if (threadIdx.x == 0) progress = start_of(state.system);
  GridTeam team(state);
  run_conjugate_gradient(team, state.system.options, progress);
  if (blockIdx.x == 0 && threadIdx.x == 0) result.post(0, progress.report);
}

SharedRows list_shared_rows(const CgSystem& system, Buffer<int>& ranks, Buffer<SharedRow>& list) {
  Device& device = ranks.device();
  const int n = system.matrix.size;
  int* rank = ranks.resize(2 * n + 1);
  SharedRow* rows = list.resize(n);
  for_each(device, n, [=] YASPS_HD(int row) {
    const SharedRow shared = share_row(system, row, system.compact);
    const bool is_long = system.matrix.width(row) > kLongRow;
    const bool has_blocks =
        shared.changing.end > shared.changing.begin || shared.lasting.end > shared.lasting.begin;
    rank[row] = !is_long && has_blocks ? 1 : 0;
    rank[n + row] = is_long ? 1 : 0;
  });
  device.exclusive_scan(rank, 2 * n + 1);
  for_each(device, 2 * n, [=] YASPS_HD(int i) {
    if (rank[i + 1] != rank[i]) rows[rank[i]] = share_row(system, i % n, system.compact);
  });
  return {rows, rank + n, rank + 2 * n};
}

class CudaRunner final : public CgRunner {
 public:
  CudaRunner(Device& device, const RowLayout& layout)
      : gpu_(static_cast<CudaDevice&>(device)),
        chunks_(device),
        coarse_(device, layout.chunks.size()),
        shared_products_(device, layout.chunks.size()),
        slices_(device),
        first_slices_(device),
        ranks_(device),
        shared_rows_(device) {
    chunks_.zero(layout.chunks.size());
    std::vector<int> firsts;
    for (const ChunkLayout& chunk : layout.chunks) {
      for (int warp = 0; warp < kWarps; ++warp) {
        firsts.push_back(slice_count_);
        int widest = 0;
        for (int lane = 0; lane < 32; ++lane)
          widest = greater<int>(widest, chunk.slots[32 * warp + lane].width);
        slice_count_ += widest;
      }
    }
    first_slices_.upload(firsts);
    resident_ = gpu_.most_shared_memory() >= kResidentBytes + 3072;
    const auto visit = gpu_.card().visit();
    cuda::check(
        cudaFuncSetAttribute(solve_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes()));
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&most_blocks_, solve_kernel, kChunkRows,
                                                              shared_bytes()));
    most_blocks_ *= gpu_.multiprocessors();
  }

  LinearReport run(const CgSystem& system) override {
    if (system.compact) slices_.resize(slice_count_);
    const CudaChunks chunks{chunks_.count(),         chunks_.data(), coarse_.data(),
                            shared_products_.data(), slices_.data(), first_slices_.data()};
    gpu_.aside([&] { prepare_on_cuda(gpu_, system, chunks); });
    invert_groups(gpu_, system);
    const SharedRows shared = list_shared_rows(system, ranks_, shared_rows_);
    gpu_.rejoin();
    const int shared_blocks =
        system.matrix.changing.capacity + (system.compact ? 0 : system.matrix.lasting.capacity);
    const int blocks = lesser(chunks.count + shared_blocks / kChunkRows, most_blocks_);
    GridState state{system, chunks, shared, static_cast<Sums*>(gpu_.scratch(2 * blocks * sizeof(Sums))),
                    resident_};
    cuda::Mail<LinearReport> result = gpu_.open_mail<LinearReport>();
    void* arguments[] = {&state, &result};
    cuda::check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(solve_kernel), blocks, kChunkRows,
                                            arguments, shared_bytes(), gpu_.stream()));
    return *gpu_.await(result);
  }

 private:
  int shared_bytes() const { return resident_ ? kResidentBytes : 0; }

  CudaDevice& gpu_;
  Buffer<Chunk> chunks_;
  Buffer<CoarseMatrix> coarse_;
  Buffer<ChunkVector> shared_products_;
  Buffer<CompactSlice> slices_;
  Buffer<int> first_slices_;
  Buffer<int> ranks_;
  Buffer<SharedRow> shared_rows_;
  int slice_count_ = 0;
  bool resident_ = false;
  int most_blocks_ = 0;
};

}  // namespace

std::unique_ptr<CgRunner> make_cuda_runner(Device& device, const RowLayout& layout) {
  return std::make_unique<CudaRunner>(device, layout);
}

}  // namespace yasps

// The kernels that prepare a solve on a GPU. They start each chunk's vectors, make the compact copy of its
// rows, and build and invert the coarse matrices.

#include "engine/linear/coarse_on_cuda.cuh"
#include "engine/linear/jointed_on_cuda.cuh"
#include "engine/linear/prepare_on_cuda.h"
#include "engine/linear/regions_on_cuda.cuh"

namespace yasps {
namespace {

constexpr int kWarps = kChunkRows / 32;
constexpr int kSweepWarps = 8;

// Inverts a coarse matrix by the sweep operator (Goodnight 1979), with the matrix spread over the
// threads' registers. kCoarseDamping keeps single precision safe, and every update is symmetric to the last
// bit. Each aggregate's pivots act on the columns in its `reach`.
__device__ void invert_by_block(CoarseMatrix& matrix, const Segment* reach) {
  __shared__ float pivot_rows[2][kCoarseSize];
  __shared__ float diagonal[kCoarseSize];
  constexpr int kRows = kCoarseSize / kSweepWarps;
  constexpr int kColumns = kCoarseSize / 32;
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  float a[kRows][kColumns];
#pragma unroll
  for (int e = 0; e < kRows * kColumns; ++e) {
    const int i = warp + e / kColumns * kSweepWarps;
    const int j = lane + e % kColumns * 32;
    float& entry = a[e / kColumns][e % kColumns] = matrix.entries[greater(i, j)][lesser(i, j)];
    if (i == j) diagonal[i] = entry *= 1 + kCoarseDamping;
  }
#pragma unroll
  for (int pivot_row = 0; pivot_row < kRows; ++pivot_row) {
#pragma unroll 1
    for (int pivot_warp = 0; pivot_warp < kSweepWarps; ++pivot_warp) {
      const int k = pivot_warp + pivot_row * kSweepWarps;
      const Segment columns = reach[k / kAggregateSize];
      if (columns.end == 0) continue;
      float* pivots = pivot_rows[k % 2];
      if (warp == pivot_warp) {
#pragma unroll
        for (int n = 0; n < kColumns; ++n) {
          const int j = lane + 32 * n;
          pivots[j] = j >= columns.begin && j < columns.end ? a[pivot_row][n] : 0;
        }
      }
      __syncthreads();
      const float reciprocal = coarse_reciprocal(pivots[k], diagonal[k]);
      const float root = sqrtf(reciprocal);
#pragma unroll
      for (int n = 0; n < kColumns; ++n) {
        const bool in_column = n == pivot_row * kSweepWarps / 32 && lane + 32 * n == k;
        const float scaled = in_column ? -reciprocal : pivots[lane + 32 * n] * reciprocal;
        const float factor = pivots[lane + 32 * n] * root;
#pragma unroll
        for (int m = 0; m < kRows; ++m) {
          const float pivot = pivots[warp + m * kSweepWarps];
          a[m][n] = m == pivot_row && warp == pivot_warp
                        ? scaled
                        : (in_column ? pivot * reciprocal : fmaf(-pivot * root, factor, a[m][n]));
        }
      }
    }
  }
#pragma unroll
  for (int e = 0; e < kRows * kColumns; ++e) {
    matrix.entries[warp + e / kColumns * kSweepWarps][lane + e % kColumns * 32] =
        static_cast<float>(-kCoarseWeight) * a[e / kColumns][e % kColumns];
  }
}

__global__ void __launch_bounds__(32 * kSweepWarps)
    invert_kernel(const __grid_constant__ CgSystem system, const __grid_constant__ CudaChunks chunks) {
  // The columns of other pieces are not even multiplied by zero,
  // because they may be NaN, which must not pass from one world to another.
  __shared__ Segment reach[kAggregates];
  const Chunk& chunk = chunks.chunks[blockIdx.x];
  if (!chunk.has_coarse) return;
  if (const int a = threadIdx.x; a < kAggregates) {
    reach[a] = chunks.pieces_apart ? Segment{} : Segment{0, kCoarseSize};
    if (chunks.pieces_apart && chunk.is_coarse[a]) {
      const Piece* piece = system.pieces + system.layouts[blockIdx.x].pieces.begin;
      while (piece->aggregates.end <= a) ++piece;
      reach[a] = {piece->aggregates.begin * kAggregateSize, piece->aggregates.end * kAggregateSize};
    }
  }
  __syncthreads();
  invert_by_block(chunks.coarse[blockIdx.x], reach);
}

__global__ void __launch_bounds__(32 * kSweepWarps)
    invert_regions_kernel(const __grid_constant__ CgSystem system,
                          const __grid_constant__ CudaRegions regions) {
  __shared__ Segment reach[kAggregates];
  if (!regions.is_used[blockIdx.x]) return;
  if (threadIdx.x < kAggregates) {
    const Segment chunks = system.regions.chunks[blockIdx.x * kAggregates + threadIdx.x];
    reach[threadIdx.x] = {0, chunks.end > chunks.begin ? kCoarseSize : 0};
  }
  __syncthreads();
  invert_by_block(regions.inverses[blockIdx.x], reach);
}

// Builds the level across chunks where it is wanted, and returns whether it is anywhere. The first `chunks`
// are those with aggregates. The GPU has their coarse levels to build while the host waits for the vote.
bool build_regions(CudaDevice& gpu, const CgSystem& system, const CudaRegions& regions, int chunks) {
  const cuda::Mail<int> is_any_used = gpu.open_mail<int>();
  vote_kernel<<<1, kVoteThreads, 0, gpu.stream()>>>(system, regions, is_any_used);
  cuda::check(cudaGetLastError());
  if (*gpu.await(is_any_used) == 0) return false;
  region_blocks_kernel<<<dim3(chunks, regions.shares), kTileThreads, 0, gpu.stream()>>>(system, regions);
  region_matrix_kernel<<<dim3(regions.components * kAggregates, kAggregates),
                         dim3(kAggregateSize, kAggregateSize), 0, gpu.stream()>>>(system, regions);
  invert_regions_kernel<<<regions.components, 32 * kSweepWarps, 0, gpu.stream()>>>(system, regions);
  cuda::check(cudaGetLastError());
  return true;
}

// Makes the compact copy of this thread's row, if the solve has one. Returns the row's vote for the coarse
// level.
__device__ bool copy_row(const CgSystem& system, const CudaChunks& chunks, Slot slot) {
  const BlockRows& lasting = system.matrix.lasting;
  const int lane = threadIdx.x % 32;
  const int first_slice = chunks.first_slices[blockIdx.x * kWarps + threadIdx.x / 32];
  const int first = lasting.offsets[slot.row];
  double diagonal = 0;
  double sum = 0;
  const auto count = [&](int k) {
    const double entries = trace(lasting.blocks[first + k]);
    sum += entries;
    diagonal = lasting.columns[first + k] == slot.row ? entries : diagonal;
  };
  if (!system.compact) {
#pragma unroll 8
    for (int k = 0; k < slot.width; ++k) count(k);
    return votes_for_coarse(diagonal, sum);
  }
#pragma unroll 2
  for (int k = 0; k < slot.width; ++k) {
    count(k);
    const CompactBlock copy = CompactBlock::from(lasting.blocks[first + k], lasting.columns[first + k]);
    const float* e = copy.entries;
    CompactSlice& slice = chunks.slices[first_slice + k];
    slice.first[lane] = {{e[0], e[1], e[2], e[3]}};
    slice.second[lane] = {{e[4], e[5], e[6], e[7]}};
    slice.tail[lane] = {e[8], copy.column};
  }
  // A warp goes through its slices together, so a narrower row is filled with zeros.
  for (int k = first_slice + slot.width; k < chunks.first_slices[blockIdx.x * kWarps + threadIdx.x / 32 + 1];
       ++k) {
    chunks.slices[k].first[lane] = chunks.slices[k].second[lane] = {};
    chunks.slices[k].tail[lane] = {0, slot.row};
  }
  return votes_for_coarse(diagonal, sum);
}

__global__ void __launch_bounds__(kChunkRows)
    start_kernel(const __grid_constant__ CgSystem system, const __grid_constant__ CudaChunks chunks) {
  const ChunkLayout& layout = system.layouts[blockIdx.x];
  Chunk& chunk = chunks.chunks[blockIdx.x];
  const int s = threadIdx.x;
  const Slot slot = layout.slots[s];
  const bool mine = s < layout.size;
  const bool awake = mine && system.is_awake(slot.row);
  __shared__ int votes[kAggregates + 1];
  if (s <= kAggregates) votes[s] = 0;
  if (s < kAggregates) chunk.is_coarse[s] = false;
  const bool is_idle = __syncthreads_or(awake) == 0;
  if (mine && !awake) {
    system.set_z(slot.row, {});
    system.solution[slot.row] = {};
  }
  bool wants = false;
  if (!is_idle) {
    if (mine) {
      chunk.start(system, layout, s);
      if (chunks.shared_products != nullptr) chunks.shared_products[blockIdx.x].set(s, {});
    }
    if (copy_row(system, chunks, slot)) atomicAdd(votes + slot.aggregate, 1);
    __syncthreads();
    if (awake && slot.aggregate < kAggregates) {
      const Piece* piece = system.pieces + layout.pieces.begin;
      while (piece->slots.end <= s) ++piece;
      int count = 0;
      for (int a = piece->aggregates.begin; a < piece->aggregates.end; ++a) count += votes[a];
      wants = wants_coarse(system.options.preconditioner, *piece, count);
      if (!wants) chunk.modes[s] = {};
      for (int a = piece->aggregates.begin; s == piece->slots.begin && a < piece->aggregates.end; ++a)
        chunk.is_coarse[a] = wants;
    }
  }
  const bool has_coarse = __syncthreads_or(wants) != 0;
  if (s > 0) return;
  chunk.has_coarse = has_coarse;
  chunk.is_idle = is_idle;
}

}  // namespace

CudaChunkStore::CudaChunkStore(CudaDevice& gpu, const RowLayout& layout)
    : gpu_(gpu),
      count_(count_of(layout.chunks)),
      aggregated_(layout.aggregated_chunks),
      has_worlds_(layout.worlds > 0),
      large_components_(layout.large_components()),
      first_slices_(gpu),
      jointed_runs_(gpu),
      jointed_rows_(gpu),
      memory_(gpu) {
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
  firsts.push_back(slice_count_);
  first_slices_.upload(firsts);
  if (layout.jointed.empty()) return;
  std::vector<JointedRow> rows(layout.grouped_rows);
  for (const JointedRun& run : layout.jointed) {
    const std::size_t n = run.slots.end - run.slots.begin;
    std::fill_n(rows.begin() + layout.chunks[run.chunk].first_grouped + run.slots.begin, n,
                JointedRow{run.slots, jointed_entries_});
    jointed_entries_ += 9 * n * n;
  }
  jointed_runs_.upload(layout.jointed);
  jointed_rows_.upload(rows);
}

PreparedChunks::PreparedChunks(CudaChunkStore& store, const CgSystem& system) : store_(store) {
  CudaDevice& gpu = store.gpu_;
  const std::size_t slices = system.compact ? store.slice_count_ : 0;
  const std::size_t products = store.has_worlds_ ? 0 : store.count_;
  const bool is_jacobi = system.options.preconditioner == Preconditioner::block_jacobi;
  const std::size_t jointed = is_jacobi ? 0 : store.jointed_entries_;
  const std::size_t components = is_jacobi ? 0 : store.large_components_;
  const std::size_t in_regions = components > 0 ? store.aggregated_ : 0;
  // With few chunks, several thread blocks take each, or most of the GPU would be idle.
  constexpr int kFewChunks = 512;
  const int shares = in_regions <= kFewChunks ? (kChunkRows + kTileRows - 1) / kTileRows : 1;
  const std::size_t region_blocks = in_regions * shares * kAggregates;
  // All arrays share one allocation, in descending order of their alignment.
  auto* slice = static_cast<CompactSlice*>(gpu.scratch(
      slices * sizeof(CompactSlice) + (store.aggregated_ + components) * sizeof(CoarseMatrix) +
      products * sizeof(ChunkVector) + store.count_ * sizeof(Chunk) + in_regions * sizeof(RegionVector) +
      jointed * sizeof(double) + region_blocks * sizeof(RegionBlock) + components * sizeof(bool)));
  auto* coarse = reinterpret_cast<CoarseMatrix*>(slice + slices);
  auto* product = reinterpret_cast<ChunkVector*>(coarse + store.aggregated_ + components);
  auto* chunk = reinterpret_cast<Chunk*>(product + products);
  auto* residuals = reinterpret_cast<RegionVector*>(chunk + store.count_);
  auto* inverses = reinterpret_cast<double*>(residuals + in_regions);
  auto* blocks = reinterpret_cast<RegionBlock*>(inverses + jointed);
  auto* is_used = reinterpret_cast<bool*>(blocks + region_blocks);
  chunks_ = {store.count_,
             chunk,
             coarse,
             products > 0 ? product : nullptr,
             slice,
             store.first_slices_.data(),
             store.has_worlds_,
             jointed > 0 ? store.jointed_rows_.data() : nullptr,
             inverses,
             {static_cast<int>(components), shares, is_used, coarse + store.aggregated_, blocks, residuals}};
  gpu.aside([&] {
    start_kernel<<<store.count_, kChunkRows, 0, gpu.stream()>>>(system, chunks_);
    if (!is_jacobi && store.aggregated_ > 0) {
      coarse_kernel<<<dim3(store.aggregated_, kAggregates), kTileThreads, 0, gpu.stream()>>>(system, chunks_);
      invert_kernel<<<store.aggregated_, 32 * kSweepWarps, 0, gpu.stream()>>>(system, chunks_);
    }
    cuda::check(cudaGetLastError());
  });
  if (jointed > 0) {
    jointed_kernel<<<store.jointed_runs_.count(), kJointedThreads, 0, gpu.stream()>>>(
        system, chunks_, store.jointed_runs_.data());
    cuda::check(cudaGetLastError());
  }
  if (components > 0 && !build_regions(gpu, system, chunks_.regions, store.aggregated_))
    chunks_.regions.components = 0;
  gpu.swap_scratch(store.memory_);
}

}  // namespace yasps

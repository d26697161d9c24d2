#pragma once

// The memory of the chunks on a GPU, and its preparation for a solve.

#include "engine/device/cuda/cuda_device.h"
#include "engine/linear/regions.h"

namespace yasps {

// The k-th block of the compact copy for each of a warp's 32 rows. They are interleaved so that every load is
// coalesced.
struct CompactSlice {
  struct alignas(8) Tail {
    float entry;
    int column;
  };

  Float4 first[32];
  Float4 second[32];
  Tail tail[32];
};

// The run of jointed rows that a grouped row is in, which may be empty, and the place of that run's symmetric
// matrix. Each of a block's nine entries has an array of its own, so that neighbouring threads read
// neighbouring numbers.
struct JointedRow {
  Segment slots;
  std::size_t first_entry;

  YASPS_HD int size() const { return slots.end - slots.begin; }
  // Blocks are counted row by row.
  YASPS_HD Mat3 load(const double* entries, int block) const {
    Mat3 result;
    YASPS_UNROLL
    for (int e = 0; e < 9; ++e) result[e / 3][e % 3] = entries[first_entry + e * size() * size() + block];
    return result;
  }
  YASPS_HD void store(double* entries, int block, const Mat3& value) const {
    YASPS_UNROLL
    for (int e = 0; e < 9; ++e) entries[first_entry + e * size() * size() + block] = value[e / 3][e % 3];
  }
};

// The level across chunks, as the kernels see it. The first two arrays have entries for each large component.
struct CudaRegions {
  int components;  // zero if none of them uses its regions in this solve
  int shares;      // of each chunk in Q'AQ
  bool* is_used;
  CoarseMatrix* inverses;
  RegionBlock* blocks;      // kAggregates for each share of each chunk with aggregates
  RegionVector* residuals;  // one for each such chunk

  __device__ bool includes(const ChunkLayout& layout) const {
    return layout.region >= 0 && is_used[layout.region / kAggregates];
  }
};

// The chunks as the kernels see them.
struct CudaChunks {
  int count;
  Chunk* chunks;
  CoarseMatrix* coarse;
  ChunkVector* shared_products;  // what rows that many threads share add to q; null with worlds
  CompactSlice* slices;
  const int* first_slices;  // for each warp of each chunk, and then their end
  bool pieces_apart;  // each piece's coarse level is inverted by itself, and only those blocks are valid
  // For each grouped row; null if no run has an inverse.
  const JointedRow* jointed_rows;
  double* jointed_inverses;  // negated
  CudaRegions regions;

  // If this row is in a jointed run, replaces its z by its row of the run's inverse times the residual.
  template <int kAtOnce>
  __device__ void relax_jointed(const ChunkLayout& layout, const Chunk& chunk, int s, Vec3& z) const {
    if (jointed_rows == nullptr || layout.first_grouped < 0) return;
    const JointedRow run = jointed_rows[layout.first_grouped + s];
    if (run.size() > 0) z = {};
#pragma unroll kAtOnce
    for (int k = 0; k < run.size(); ++k) {
      z -= transposed_times(run.load(jointed_inverses, k * run.size() + s - run.slots.begin),
                            chunk.r[run.slots.begin + k]);
    }
  }
};

// What the chunks need that lasts from one solve to the next.
class CudaChunkStore {
 public:
  CudaChunkStore(CudaDevice& gpu, const RowLayout& layout);
  int count() const { return count_; }

 private:
  friend class PreparedChunks;

  CudaDevice& gpu_;
  int count_;
  int aggregated_;
  bool has_worlds_;
  int large_components_;
  int slice_count_ = 0;
  Buffer<int> first_slices_;
  Buffer<JointedRun> jointed_runs_;
  Buffer<JointedRow> jointed_rows_;
  std::size_t jointed_entries_ = 0;
  Buffer<std::byte> memory_;  // changes places with the GPU's scratch memory during a solve
};

// The chunks of one solve. They lie in the GPU's scratch memory, which sorts and searches use at other times.
class PreparedChunks {
 public:
  // Starts every chunk that has rows awake, copies its rows to slices, and builds its coarse level. That work
  // runs on the device's second stream (`aside`), so the caller must `rejoin` before it solves.
  PreparedChunks(CudaChunkStore& store, const CgSystem& system);
  ~PreparedChunks() { store_.gpu_.swap_scratch(store_.memory_); }
  PreparedChunks(const PreparedChunks&) = delete;
  PreparedChunks& operator=(const PreparedChunks&) = delete;

  const CudaChunks& chunks() const { return chunks_; }

 private:
  CudaChunkStore& store_;
  CudaChunks chunks_{};
};

}  // namespace yasps

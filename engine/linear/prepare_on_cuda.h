#pragma once

#include "engine/device/cuda/cuda_device.h"
#include "engine/linear/chunk.h"

namespace yasps {

// One block of the single-precision copy for each of a warp's 32 rows, so that every load is coalesced.
struct CompactSlice {
  struct alignas(8) Tail {
    float entry;
    int column;
  };

  Float4 first[32];
  Float4 second[32];
  Tail tail[32];
};

// The run of jointed rows that a grouped row is in, which may be empty.
struct JointedRow {
  Segment slots;
  std::size_t first_block;  // of the run's inverse
};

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
  Mat3* jointed_inverses;  // each negated, row after row

  YASPS_HD JointedRow jointed_row(const ChunkLayout& layout, int s) const {
    return jointed_rows != nullptr && layout.first_grouped >= 0 ? jointed_rows[layout.first_grouped + s]
                                                                : JointedRow{};
  }

  // What slot `from` adds to z in slot `to` of the same run. A residual that is not finite stays in its
  // island.
  YASPS_HD Vec3 jointed_term(const JointedRow& run, const Chunk& chunk, int to, int from) const {
    const int n = run.slots.end - run.slots.begin;
    const Mat3 block =
        jointed_inverses[run.first_block + (to - run.slots.begin) * n + from - run.slots.begin];
    const Vec3 r = chunk.r[from];
    return is_finite(r) ? -(block * r) : Vec3{};
  }
};

// What the chunks need that lasts from solve to solve.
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
  int slice_count_ = 0;
  Buffer<int> first_slices_;
  Buffer<JointedRun> jointed_runs_;
  Buffer<JointedRow> jointed_rows_;
  std::size_t jointed_blocks_ = 0;
  Buffer<std::byte> memory_;  // changes places with the GPU's scratch memory during a solve
};

// The chunks of one solve. They lie in the GPU's scratch memory, which sorts and searches use at other times.
class PreparedChunks {
 public:
  // Starts every chunk that has rows awake, copies its rows to slices, and builds its coarse level. That work
  // is done `aside`, so the caller must `rejoin`.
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

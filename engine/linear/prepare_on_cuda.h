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

struct CudaChunks {
  int count;
  Chunk* chunks;
  CoarseMatrix* coarse;
  ChunkVector* shared_products;  // what rows that many threads share add to q; null with worlds
  CompactSlice* slices;
  const int* first_slices;  // for each warp of each chunk, and then their end
  bool pieces_apart;  // each piece's coarse level is inverted by itself, and only those blocks are valid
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

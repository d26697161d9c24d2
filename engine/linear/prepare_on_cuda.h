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
  ChunkVector* shared_products;  // what rows that many threads share add to q
  CompactSlice* slices;
  const int* first_slices;  // for each warp of each chunk
};

// Starts every chunk that has rows awake, copies its rows to slices, and builds its coarse level.
void prepare_on_cuda(CudaDevice& gpu, const CgSystem& system, const CudaChunks& chunks);

}  // namespace yasps

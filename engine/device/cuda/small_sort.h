#pragma once

#include "engine/device/cuda/cuda_device.h"

namespace yasps::cuda {

// Up to this many keys, the dozen launches of CUB's sort take longer than the sorting.
constexpr int kSmallSort = 1 << 20;

// Room for as many runs as there are keys, and one more offset. See KeyGroups.
struct KeyRuns {
  Key* keys = nullptr;
  int* offsets = nullptr;
  int* count = nullptr;
};

// Device::sort in one launch. It also finds the runs of equal keys other than all ones, if given room for
// them.
void small_sort(CudaDevice& gpu, Key* keys, int* values, int count, int bits, KeyRuns runs = {});

}  // namespace yasps::cuda

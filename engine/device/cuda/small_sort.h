#pragma once

#include "engine/device/cuda/cuda_device.h"

namespace yasps::cuda {

// Up to this many keys, CUB's sort and finding the runs take longer on an H100, with their dozen launches.
constexpr int kSmallSort = 1 << 19;
// Keys that are dropped cost one pass here, but every pass there.
constexpr int kSmallGrouping = 3 << 19;

// Room for as many runs as there are keys, and one more offset. See KeyGroups.
struct KeyRuns {
  Key* keys = nullptr;
  int* offsets = nullptr;
  Mail<int> count;
};

// Device::sort in one launch. Given room for runs, it drops the keys that are all ones and finds the runs of
// equal keys among the rest.
void small_sort(CudaDevice& gpu, Key* keys, int* values, int count, int bits, KeyRuns runs = {});

}  // namespace yasps::cuda

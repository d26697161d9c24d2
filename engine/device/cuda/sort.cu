#include <cub/device/device_radix_sort.cuh>

#include "engine/device/cuda/small_sort.h"

namespace yasps {

void CudaDevice::sort(Key* keys, int* values, int count, int bits) {
  if (count <= 1) return;
  if (count <= cuda::kSmallSort) return cuda::small_sort(*this, keys, values, count, bits);
  const auto visit = card_->visit();
  cub::DoubleBuffer<Key> key_pair(keys, nullptr);
  cub::DoubleBuffer<int> value_pair(values, nullptr);
  std::size_t work_bytes = 0;
  const auto run = [&](void* work) {
    cuda::check(
        values != nullptr
            ? cub::DeviceRadixSort::SortPairs(work, work_bytes, key_pair, value_pair, count, 0, bits, stream_)
            : cub::DeviceRadixSort::SortKeys(work, work_bytes, key_pair, count, 0, bits, stream_));
  };
  run(nullptr);
  const std::size_t padded = (count + 63UL) / 64 * 64;
  key_pair.d_buffers[1] = static_cast<Key*>(scratch(padded * (sizeof(Key) + sizeof(int)) + work_bytes));
  value_pair.d_buffers[1] = reinterpret_cast<int*>(key_pair.d_buffers[1] + padded);
  run(value_pair.d_buffers[1] + padded);
  if (key_pair.Current() != keys) copy(keys, key_pair.Current(), count * sizeof(Key));
  if (value_pair.Current() != values) copy(values, value_pair.Current(), count * sizeof(int));
}

}  // namespace yasps

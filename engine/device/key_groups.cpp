#include "engine/device/key_groups.h"

#include "engine/device/parallel.h"
#ifdef __CUDACC__
#include "engine/device/cuda/small_sort.h"
#endif

namespace yasps {

void KeyGroups::group(int bits) {
  Device& device = keys_.device();
  Key* keys = keys_.data();
  int* members = members_.data();
  int count = keys_.count();
  if (!device.is_cuda()) {  // a GPU sorts the skipped entries sooner than it would remove them
    count = 0;
    for (int i = 0; i < keys_.count(); ++i) {
      keys[count] = keys[i];
      members[count] = members[i];
      count += keys[i] != kSkip ? 1 : 0;
    }
  }
  if (count == 0) {
    group_keys_.resize(0);
    return;
  }
#ifdef __CUDACC__
  if (device.is_cuda() && count <= cuda::kSmallGrouping) {
    auto& gpu = static_cast<CudaDevice&>(device);
    const cuda::Mail<int> groups = gpu.open_mail<int>();
    cuda::small_sort(gpu, keys, members, count, bits,
                     {group_keys_.resize(count), offsets_.resize(count + 1), groups});
    group_keys_.resize(*gpu.await(groups));
    return;
  }
#endif
  device.sort(keys, members, count, bits);
  int* ranks = ranks_.resize(count + 1);
  for_each(device, count, [=] YASPS_HD(int i) {
    ranks[i] = keys[i] != kSkip && (i == 0 || keys[i] != keys[i - 1]) ? 1 : 0;
  });
  const int groups = counts_to_offsets(ranks_);
  Key* group_keys = group_keys_.resize(groups);
  int* offsets = offsets_.resize(groups + 1);
  for_each(device, count, [=] YASPS_HD(int i) {
    if (keys[i] == kSkip) return;
    if (ranks[i + 1] != ranks[i]) {
      group_keys[ranks[i]] = keys[i];
      offsets[ranks[i]] = i;
    }
    if (i + 1 == count || keys[i + 1] == kSkip) offsets[groups] = i + 1;
  });
}

void KeyGroups::trim() {
  Device& device = keys_.device();
  keys_ = Buffer<Key>(device);
  ranks_ = Buffer<int>(device);
  const int used = count() == 0 ? 0 : offsets_.read(count());
  if (used < members_.count() / 2)
    members_ = Buffer<int>(device, std::span<const int>(members_.data(), used));
}

}  // namespace yasps

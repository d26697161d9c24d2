// Filters the candidates by the bound of clearance.h: in single precision on a GPU, and in SIMD on the CPU.

#include "engine/collision/near_candidates.h"

#include "engine/collision/clearance.h"
#include "engine/collision/gap_bounds.h"
#include "engine/device/parallel.h"

namespace yasps {

NearCandidates::List NearCandidates::find(const Motion& motion, float share, const IslandJoiner* joiner) {
  Device& device = broad_->device();
  const CollisionShapes shapes = broad_->shapes();
  const Key* candidates = broad_->candidates().data();
  const int all = broad_->candidates().count();
  const bool keeps_joins = joiner != nullptr && shapes.island_of != nullptr;
  const IslandJoiner islands = keeps_joins ? *joiner : IslandJoiner{};
  Key* keys = keys_.resize(all);
#ifdef __CUDACC__
  if (device.is_cuda()) {
    int* count = count_.zero(1);
    for_each(device, all, [=] YASPS_HD(int i) {
      const Key key = candidates[i];
      if (stays_far(PairOutline::of(shapes, key, motion, 0, 0), motion, share) &&
          !(keeps_joins &&
            may_join(shapes, islands, shapes.first_cell(key).body, shapes.second_cell(key).body)))
        return;
#ifdef __CUDA_ARCH__
      keys[atomicAdd(count, 1)] = key;
#else
      keys[(*count)++] = key;
#endif
    });
    return {keys, count, all};
  }
#endif
  double* bounds = bounds_.resize(all);
  device.for_each_chunk(all, kLightGrain, [&](int /*chunk*/, int begin, int end) {
    bound_gaps(shapes, motion, {candidates + begin, candidates + end}, bounds + begin);
    for (int i = begin; i < end && keeps_joins; ++i) {
      if (may_join(shapes, islands, shapes.first_cell(candidates[i]).body,
                   shapes.second_cell(candidates[i]).body))
        bounds[i] = 0;
    }
  });
  int& count = *count_.zero(1);
  // Every key is written, and only those that stay advance the count, so the loop has no branch to
  // mispredict.
  for (int i = 0; i < all; ++i) {
    keys[count] = candidates[i];
    count += bounds[i] > share ? 0 : 1;
  }
  return {keys, &count, count};
}

}  // namespace yasps

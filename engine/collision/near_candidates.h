#pragma once

// A filter between the broad and the narrow phase. Most candidates stay far apart during any one motion.
// Leaving those out lets the exact tests run on few pairs, and on a GPU keeps every thread of a warp busy.

#include "engine/collision/broad_phase.h"
#include "engine/device/islands.h"

namespace yasps {

class NearCandidates {
 public:
  // The keys are in no particular order. Their `count` stays in device memory, so that the host need not wait
  // for it. A loop runs over `most` items and skips those beyond the count.
  struct List {
    const Key* keys;
    const int* count;
    int most;
  };

  explicit NearCandidates(const BroadPhase& broad)
      : broad_(&broad), keys_(broad.device()), count_(broad.device()), bounds_(broad.device()) {}

  // Lists the candidates whose gap may fall to `share` times their contact distance during the motion, which
  // must lie on the one that was swept. With a `joiner`, it also lists all those that could join two islands.
  List find(const Motion& motion, float share, const IslandJoiner* joiner = nullptr);

 private:
  const BroadPhase* broad_;
  Buffer<Key> keys_;
  Buffer<int> count_;
  Buffer<double> bounds_;
};

YASPS_HD inline bool may_join(const CollisionShapes& shapes, const IslandJoiner& joiner, int a, int b) {
  return shapes.island_of != nullptr && shapes.island_of[a] != shapes.island_of[b] && joiner.may_join(a) &&
         joiner.may_join(b);
}

}  // namespace yasps

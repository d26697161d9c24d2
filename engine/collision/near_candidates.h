#pragma once

#include "engine/collision/broad_phase.h"
#include "engine/device/islands.h"

namespace yasps {

// Most candidates stay far apart. This leaves those out, so that the exact tests run on few, and on a GPU
// side by side.
class NearCandidates {
 public:
  // In no promised order. The host does not wait for their number.
  struct List {
    const Key* keys;
    const int* count;
    int most;
  };

  explicit NearCandidates(const BroadPhase& broad)
      : broad_(&broad), keys_(broad.device()), count_(broad.device()), bounds_(broad.device()) {}

  // Those whose gap may fall to this share of their contact distance in the motion, which must lie on the one
  // that was swept; and with a `joiner`, those that could join two islands.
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

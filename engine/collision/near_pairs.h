#pragma once

// Finds the pairs of points that lie within a distance of each other, on the device. It serves the `within`
// connectivities of a scene's primitives. geometry/near_pairs.h does the same on the host.

#include "engine/device/buffer.h"

namespace yasps {

class NearPairs {
 public:
  // In device memory.
  struct Points {
    const double* coordinates;
    int dimension;
    int count;
    const int* world_of = nullptr;  // only points of one world are paired; null if all are of one
  };

  explicit NearPairs(Device& device) : cells_(device), order_(device), found_(device), pairs_(device) {}

  // Finds the pairs (i, j) with i < j, and returns their number. If `split` is not zero, it finds only those
  // with i < split <= j. Throws ModelError if there are more than kMaxNearPairs.
  int find(Points points, double distance, int split);
  // Writes the pairs that were found to device memory, in ascending order, as two indices each.
  void write(int* pairs) const;

 private:
  Buffer<Key> cells_;
  Buffer<int> order_;
  Buffer<int> found_;
  Buffer<Key> pairs_;
};

}  // namespace yasps

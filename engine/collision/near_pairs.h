#pragma once

#include "engine/device/buffer.h"

namespace yasps {

// Finds the pairs of points that lie within a distance, on the device; see geometry/near_pairs.h for the
// host.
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

  // Counts the pairs (i, j), i < j. With a `split`, only those that have i below it and j not. Throws
  // ModelError beyond kMaxNearPairs.
  int find(Points points, double distance, int split);
  // Writes them, ascending, to device memory.
  void write(int* pairs) const;

 private:
  Buffer<Key> cells_;
  Buffer<int> order_;
  Buffer<int> found_;
  Buffer<Key> pairs_;
};

}  // namespace yasps

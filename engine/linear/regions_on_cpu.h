#pragma once

// The preconditioner's level across chunks on the CPU; regions.h has its formula.

#include <functional>
#include <vector>

#include "engine/linear/regions.h"

namespace yasps {

// That level for one component. Sums go chunk by chunk and then in order, so they do not depend on the number
// of threads.
class CpuRegions {
 public:
  CpuRegions(Device& device, int component, Segment chunks);

  // Decides whether this solve uses the level, and if so builds it. `compact_of` gives a chunk's copy of the
  // lasting part, or null.
  void start(const CgSystem& system, const std::function<const CompactBlock*(int)>& compact_of);
  // Finds the regions' motions for the residual r - αq.
  void solve(const CgSystem& system, const Chunk* chunks, double alpha);
  // Null if the level is not in use.
  const RegionVector* motion_of(int region) const {
    return is_used_ ? motions_ + region % kAggregates : nullptr;
  }

 private:
  template <class Body>
  void for_chunks(const Body& body);

  Device* device_;
  int component_;
  Segment chunks_;
  bool is_used_ = false;
  std::vector<RegionBlock> blocks_;      // kAggregates for each chunk
  std::vector<RegionVector> residuals_;  // for each chunk
  CoarseMatrix inverse_{};
  RegionVector motions_[kAggregates] = {};
};

}  // namespace yasps

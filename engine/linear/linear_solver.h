#pragma once

#include <string>

#include "engine/linear/cg_iteration.h"

namespace yasps {

// Preconditioned conjugate gradients, with everything in the device's memory.
class LinearSolver {
 public:
  explicit LinearSolver(Device& device)
      : layouts_(device), slot_of_(device), group_inverses_(device), z_(device), compact_z_(device) {}

  // Before the first solve, and whenever the lasting part's pattern may have changed. Coarse modes are affine
  // in `points`, which has one for each row; any values give the right solution.
  void set_pattern(const BlockRows& lasting, std::span<const RowGroups> groups, std::span<const Vec3> points);
  // `solution` may be the guess.
  LinearReport solve(const LinearProblem& problem, const LinearOptions& options, Vec3* solution);

 private:
  std::string pattern_hash_;
  Buffer<ChunkLayout> layouts_;
  int grouped_chunks_ = 0;  // the last ones
  Buffer<int> slot_of_;
  Buffer<Mat3> group_inverses_;
  Buffer<Vec3> z_;
  Buffer<Float4> compact_z_;
  std::unique_ptr<CgRunner> runner_;
};

}  // namespace yasps

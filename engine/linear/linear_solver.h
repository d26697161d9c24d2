#pragma once

#include <string>

#include "engine/linear/cg_iteration.h"

namespace yasps {

// Preconditioned conjugate gradients for each island of a system, with everything in the device's memory.
class LinearSolver {
 public:
  explicit LinearSolver(Device& device)
      : layouts_(device),
        slot_of_(device),
        pieces_(device),
        group_inverses_(device),
        z_(device),
        compact_z_(device) {}

  // Before the first solve, and whenever the lasting part's pattern may have changed.
  void set_pattern(const BlockRows& lasting, const RowDescription& rows);
  // Rows of islands that are not awake get a zero solution, and no report. `solution` may be the guess. In a
  // long solve `pause` is called every fraction of a second; it may throw.
  void solve(const LinearProblem& problem, Vec3* solution, LinearReport* reports,
             const std::function<void()>& pause = {});

 private:
  std::string pattern_hash_;
  int worlds_ = 0;
  bool has_aggregates_ = false;
  Buffer<ChunkLayout> layouts_;
  int grouped_chunks_ = 0;  // the last ones
  Buffer<int> slot_of_;
  Buffer<Piece> pieces_;
  Buffer<Mat3> group_inverses_;
  Buffer<Vec3> z_;
  Buffer<Float4> compact_z_;
  std::unique_ptr<CgRunner> runner_;
};

}  // namespace yasps

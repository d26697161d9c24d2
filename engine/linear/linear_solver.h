#pragma once

// The entry point of this folder. It solves the linear system of each island by preconditioned conjugate
// gradients, with everything in device memory.
//
// To learn how, read chunk_layout.h for the arrangement of the rows, chunk.h and regions.h for the
// preconditioner, and cg_iteration.h for the iteration. The other files implement those for the CPU and for
// CUDA.

#include <string>

#include "engine/linear/cg_iteration.h"

namespace yasps {

class LinearSolver {
 public:
  explicit LinearSolver(Device& device)
      : layouts_(device),
        slot_of_(device),
        pieces_(device),
        regions_(device),
        region_rows_(device),
        group_inverses_(device),
        z_(device),
        compact_z_(device) {}

  // Must be called before the first solve, and whenever the pattern of the lasting part may have changed. It
  // lays out the rows again only if that pattern really differs.
  void set_pattern(const BlockRows& lasting, const RowDescription& rows);
  // Islands that are not awake get a solution of zero, and no report. `solution` may be the same array as the
  // problem's guess. During a long solve, `pause` is called every fraction of a second, and may throw.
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
  Buffer<Segment> regions_;
  Buffer<RegionRow> region_rows_;
  Buffer<Mat3> group_inverses_;
  Buffer<Vec3> z_;
  Buffer<Float4> compact_z_;
  std::unique_ptr<CgRunner> runner_;
};

}  // namespace yasps

#pragma once

// The preconditioner's level across chunks, and what both back ends share of it. chunk_layout.h defines
// components and their regions.
//
// Each chunk's coarse level (chunk.h) holds the rest of the body still, so it cannot move a large stiff body
// as a whole. This level adds one more term of the same form for each large component,
//
//   M⁻¹ += ω Q (Q'AQ)⁻¹ Q'
//
// where the columns of Q are the affine motions of its regions. A component has up to as many regions as a
// chunk has aggregates, so ω (Q'AQ)⁻¹ is a CoarseMatrix too.

#include "engine/linear/chunk.h"

namespace yasps {

// So many rows of a component vote on whether it gets this level.
constexpr int kRegionVoters = 32;

// A chunk's share of the block of Q'AQ that couples its region with one other.
struct RegionBlock {
  float entries[kAggregateSize][kAggregateSize];
};

// Numbers for each mode and axis of one region: a share of Q'r, or a motion. Entry 3 k + c is for mode k
// along axis c.
struct alignas(16) RegionVector {
  float entries[kAggregateSize];
};

// A row's place in Q. A held row is in no region.
YASPS_HD inline RegionRow region_row(const CgSystem& system, int row) {
  const RegionRow place = system.regions.rows[row];
  return system.held[row] == 0 ? place : RegionRow{};
}

YASPS_HD inline Segment chunks_of(const Regions& regions, int component) {
  return {regions.chunks[component * kAggregates].begin,
          regions.chunks[(component + 1) * kAggregates - 1].end};
}

// The vote of one of some rows that are spread over a component. The ratio is that of votes_for_coarse. Its
// root is about how many rows an elastic wave crosses in a step, and this level pays only if that is several
// chunks. It does not pay on a sheet, whose slow modes are folds. A sheet or a rod is soft along some
// direction, which the determinant shows.
YASPS_HD inline bool votes_for_regions(const CgSystem& system, int component, int voter) {
  const Segment chunks = chunks_of(system.regions, component);
  const int row =
      system.layouts[chunks.begin + (chunks.end - chunks.begin) * voter / kRegionVoters].slots[0].row;
  const BlockRows& lasting = system.matrix.lasting;
  double sum = 0;
  for (int k = lasting.offsets[row]; k < lasting.offsets[row + 1]; ++k) sum += trace(lasting.blocks[k]);
  constexpr double kLeastRatio = 3000;
  constexpr double kLeastIsotropy = 0.2;
  const Mat3 diagonal = lasting.at(row, row);
  return trace(diagonal) > kLeastRatio * sum && determinant(3 / trace(diagonal) * diagonal) > kLeastIsotropy;
}

}  // namespace yasps

// Builds Q'AQ chunk by chunk in SIMD, with the four modes as the lanes, and solves with it.

#include "engine/linear/regions_on_cpu.h"

#include "engine/device/cpu/simd.h"
#include "engine/linear/coarse_on_cpu.h"

namespace yasps {
namespace {

// Writes a chunk's shares of the lower triangle of Q'AQ, one for each region up to its own.
YASPS_FOR_EACH_PROCESSOR void build_blocks(const CgSystem& system, const ChunkLayout& layout,
                                           const CompactBlock* compact, RegionBlock* result) {
  const int first = layout.region - layout.region % kAggregates;
  CoarseSums sums;
  for (int s = 0; s < layout.size; ++s) {
    const int row = layout.slots[s].row;
    for_each_block(system.matrix, layout.slots[s], compact, [&](int column, const auto& entry) {
      const RegionRow other = region_row(system, column);
      if (other.region < first || other.region > layout.region) return;
      sums.add(other.region - first, Floats{1, other.linear[0], other.linear[1], other.linear[2]},
               column == row, entry);
    });
    sums.end_row(region_row(system, row).modes());
  }
  for (int b = 0; b <= layout.region - first; ++b) {
    for (int i = 0; i < kAggregateSize; ++i) {
      for (int j = 0; j < kAggregateSize; ++j) result[b].entries[i][j] = sums.at(b, i, j);
    }
  }
}

YASPS_FOR_EACH_PROCESSOR RegionVector restrict_residual(const CgSystem& system, const ChunkLayout& layout,
                                                        const Chunk& chunk, double alpha) {
  Floats sums[3] = {};
  for (int s = 0; s < layout.size; ++s) {
    const Float4 modes = region_row(system, layout.slots[s].row).modes();
    const Float4 residual = Float4::from(chunk.r[s] - alpha * chunk.q[s]);
    YASPS_UNROLL
    for (int axis = 0; axis < 3; ++axis) sums[axis] += residual[axis] * load_floats(&modes);
  }
  RegionVector result{};
  for (int i = 0; i < kAggregateSize; ++i) result.entries[i] = sums[i % 3][i / 3];
  return result;
}

}  // namespace

CpuRegions::CpuRegions(Device& device, int component, Segment chunks)
    : device_(&device),
      component_(component),
      chunks_(chunks),
      blocks_(std::size_t{kAggregates} * (chunks.end - chunks.begin)),
      residuals_(chunks.end - chunks.begin) {}

// Calls body(k, c) in parallel, for the component's k-th chunk, which is chunk c.
template <class Body>
void CpuRegions::for_chunks(const Body& body) {
  device_->for_each_chunk(chunks_.end - chunks_.begin, 1, [&](int /*task*/, int begin, int end) {
    for (int k = begin; k < end; ++k) body(k, chunks_.begin + k);
  });
}

void CpuRegions::start(const CgSystem& system, const std::function<const CompactBlock*(int)>& compact_of) {
  int votes = 0;
  for (int voter = 0; voter < kRegionVoters; ++voter)
    votes += votes_for_regions(system, component_, voter) ? 1 : 0;
  is_used_ = wants_level(system.options.preconditioner, votes, kRegionVoters);
  if (!is_used_) return;
  for_chunks([&](int k, int c) {
    build_blocks(system, system.layouts[c], compact_of(c), &blocks_[std::size_t{kAggregates} * k]);
  });
  alignas(32) double matrix[kCoarseSize][kCoarseSize] = {};
  for (int k = 0; k < count_of(residuals_); ++k) {
    const int a = system.layouts[chunks_.begin + k].region % kAggregates;
    for (int i = 0; i < kAggregateSize; ++i) {
      for (int j = 0; j < (a + 1) * kAggregateSize; ++j) {
        matrix[a * kAggregateSize + i][j] +=
            blocks_[k * kAggregates + j / kAggregateSize].entries[i][j % kAggregateSize];
      }
    }
  }
  invert_coarse(matrix, {0, kAggregates}, inverse_);
}

void CpuRegions::solve(const CgSystem& system, const Chunk* chunks, double alpha) {
  if (!is_used_) return;
  for_chunks(
      [&](int k, int c) { residuals_[k] = restrict_residual(system, system.layouts[c], chunks[c], alpha); });
  double residual[kCoarseSize] = {};
  for (int k = 0; k < count_of(residuals_); ++k) {
    const int a = system.layouts[chunks_.begin + k].region % kAggregates;
    for (int i = 0; i < kAggregateSize; ++i) residual[a * kAggregateSize + i] += residuals_[k].entries[i];
  }
  for (int i = 0; i < kCoarseSize; ++i) {
    double sum = 0;
    for (int j = 0; j < kCoarseSize; ++j) sum += inverse_.entries[i][j] * residual[j];
    motions_[i / kAggregateSize].entries[i % kAggregateSize] = static_cast<float>(sum);
  }
}

}  // namespace yasps

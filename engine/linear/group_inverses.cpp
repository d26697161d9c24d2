// Inverts the diagonal blocks of groups, with one thread for each group.

#include "engine/linear/group_inverses.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// The dense diagonal block of a group. Only its lower triangle is used, and every loop unrolls, so that a GPU
// keeps it in registers.
template <int kRows>
struct GroupBlock {
  static constexpr int kSize = 3 * kRows;

  double a[kSize][kSize] = {};

  YASPS_HD double& at(int i, int j) { return i >= j ? a[i][j] : a[j][i]; }

  YASPS_HD void add(const BlockRows& part, const std::uint8_t* held, int first, int size) {
    YASPS_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (i >= size || held[first + i] != 0) continue;
      const int end = part.offsets[first + i + 1];
      int k = lower_bound_index(part.columns, part.offsets[first + i], end, first);
      YASPS_UNROLL
      for (int j = 0; j < kRows; ++j) {
        if (j > i || k == end || part.columns[k] != first + j) continue;
        const Mat3 block = held[first + j] == 0 ? part.blocks[k] : Mat3{};
        ++k;
        YASPS_UNROLL
        for (int e = 0; e < 9; ++e) a[3 * i + e / 3][3 * j + e % 3] += block[e / 3][e % 3];
      }
    }
  }

  // Applies the sweep operator (Goodnight 1979) to every pivot, which leaves minus the inverse.
  YASPS_HD void sweep() {
    double diagonal[kSize];
    double largest = 0;
    YASPS_UNROLL
    for (int k = 0; k < kSize; ++k) largest = greater(largest, diagonal[k] = std::fabs(a[k][k]));
    YASPS_UNROLL
    for (int k = 0; k < kSize; ++k) {
      const double reciprocal = 1 / safe_pivot(a[k][k], diagonal[k], largest);
      YASPS_UNROLL
      for (int i = 0; i < kSize; ++i) {
        YASPS_UNROLL
        for (int j = 0; j < kSize; ++j) {
          if (j <= i && i != k && j != k) a[i][j] -= at(i, k) * reciprocal * at(j, k);
        }
      }
      YASPS_UNROLL
      for (int i = 0; i < kSize; ++i) at(i, k) = i == k ? -reciprocal : at(i, k) * reciprocal;
    }
  }
};

// For a group of at most kRows rows.
template <int kRows>
YASPS_HD void invert_group(const LinearProblem& problem, Slot slot, Mat3* inverses) {
  GroupBlock<kRows> block;
  block.add(problem.matrix.lasting, problem.held, slot.row, slot.group_size);
  block.add(problem.matrix.changing, problem.held, slot.row, slot.group_size);
  block.sweep();
  YASPS_UNROLL
  for (int b = 0; b < kRows * kRows; ++b) {
    const int i = b / kRows;
    if (i >= slot.group_size) continue;
    Mat3 inverse;
    YASPS_UNROLL
    for (int e = 0; e < 9; ++e) inverse[e / 3][e % 3] = -block.at(3 * i + e / 3, 3 * (b % kRows) + e % 3);
    inverses[kLargestGroup * i + b % kRows] = problem.held[slot.row + i] == 0 ? inverse : Mat3{};
  }
}

}  // namespace

void invert_groups(Device& device, const CgSystem& system) {
  const LinearProblem problem = system;
  const ChunkLayout* chunks = system.layouts + system.grouped_chunks.begin;
  Mat3* inverses = system.group_inverses;
  for_each(
      device, (system.grouped_chunks.end - system.grouped_chunks.begin) * kGroupedChunkRows,
      [=] YASPS_HD(int index) {
        const ChunkLayout& chunk = chunks[index / kGroupedChunkRows];
        const int s = index % kGroupedChunkRows;
        const Slot slot = chunk.slots[s];
        if (s >= chunk.size || slot.place != 0) return;
        Mat3* own = inverses + kLargestGroup * (chunk.first_grouped + s);
        if (problem.islands.awake[problem.part_of[slot.row]] == 0) {
          for (int b = 0; b < kLargestGroup * slot.group_size; ++b) own[b] = {};
        } else if (slot.group_size <= 2) {
          invert_group<2>(problem, slot, own);
        } else {
          invert_group<kLargestGroup>(problem, slot, own);
        }
      },
      kGroupedChunkRows);
}

}  // namespace yasps

#pragma once

// How the linear solver arranges the rows of a matrix.
//
// A *chunk* is a set of strongly coupled rows. It is one task on the CPU, and one thread block on a GPU. A
// row's place in its chunk is its *slot*.
//
// A chunk is divided into *aggregates*, whose affine motions are the preconditioner's coarse level.
//
// A *component* is a connected set of rows, such as the vertices of a soft body. It is *large* if it needs
// several chunks. It is then divided into *regions* of whole chunks, whose affine motions are one more level.
//
// A *group* is the rows of one instance that has several, such as the four of an affine body. They form one
// block of block Jacobi. Groups have chunks of their own, with no aggregates.
//
// A *part* is a body, or whatever else joins an island as a whole. Small parts share a chunk, but never an
// aggregate. The rows that one part has in one chunk are a *piece*, and sums are taken piece by piece.

#include <span>
#include <vector>

#include "engine/base/vec3.h"
#include "engine/device/islands.h"
#include "engine/device/kernel_types.h"

namespace yasps {

// The rows in a chunk. Larger chunks converge sooner, and this is the most threads in a block whose registers
// can still hold the solver's state.
constexpr int kChunkRows = 640;
constexpr int kAggregates = 8;  // in a chunk
constexpr int kModes = 4;       // of an aggregate, along each axis: 1, x, y and z
constexpr int kAggregateSize = 3 * kModes;
constexpr int kCoarseSize = kAggregates * kAggregateSize;
// The most rows in a group. An instance with more is split into several groups.
constexpr int kLargestGroup = 4;
// Groups take more work for each row, so their chunks are smaller.
constexpr int kGroupedChunkRows = 128;

// `count` groups, one after another, of `size` block rows each: a vertex is one row and an affine body four.
struct RowGroups {
  int count;
  int size;
};

struct alignas(16) Float4 {
  float values[4];

  YASPS_HD float operator[](int i) const { return values[i]; }
  YASPS_HD float& operator[](int i) { return values[i]; }

  YASPS_HD static Float4 from(Vec3 v) {
    return {{static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z), 0}};
  }
};

// A row's place in a chunk.
struct alignas(8) Slot {
  int row = 0;
  std::uint8_t aggregate = kAggregates;  // kAggregates if it is in none
  std::uint8_t width = 0;                // the blocks in its compact copy; 0 if it has no copy
  std::uint8_t group_size = 1;
  std::uint8_t place = 0;  // in its group
};

// Consecutive slots of one chunk. They belong to one part, or are a jointed run that begins in that part.
// Either all of them are in aggregates, or none is.
struct Piece {
  int chunk;
  Segment slots;
  Segment aggregates;
  int part;
};

struct ChunkLayout {
  int size = 0;
  Segment pieces;
  int first_grouped = -1;  // the number of grouped rows in earlier chunks; negative in a chunk of single rows
  int region = -1;         // of all its rows; negative if it is in none
  int aggregate_starts[kAggregates + 1] = {};
  Slot slots[kChunkRows];
  Float4 modes[kChunkRows] = {};  // orthonormal over each aggregate, or zero where it is flat
};

// Consecutive slots of a chunk of groups, which hold a jointed set or a share of a long one.
struct JointedRun {
  int chunk;
  Segment slots;
};

// A row's region, and the values there of that region's modes. The first mode is 1, and the others are
// linear, orthogonal, and of the same norm.
struct alignas(16) RegionRow {
  float linear[kModes - 1] = {};
  int region = -1;

  YASPS_HD Float4 modes() const { return {{region >= 0 ? 1.0F : 0.0F, linear[0], linear[1], linear[2]}}; }
};

// The regions in device memory. Those of component k are numbered from k times kAggregates, and some may be
// empty.
struct Regions {
  const Segment* chunks = nullptr;  // of each region
  const RegionRow* rows = nullptr;
};

struct RowLayout {
  std::vector<ChunkLayout> chunks;
  std::vector<int> slot_of;   // kChunkRows * chunk + slot, for each row
  std::vector<Piece> pieces;  // chunk after chunk
  std::vector<JointedRun> jointed;
  std::vector<Segment> regions;        // the chunks of each
  std::vector<RegionRow> region_rows;  // for each row, or empty if there are no regions
  int grouped_rows = 0;
  int aggregated_chunks = 0;  // the first ones; no others have a coarse level
  int worlds = 0;

  int large_components() const { return count_of(regions) / kAggregates; }
};

// What the layout needs to know of the rows, beyond the matrix's pattern.
struct RowDescription {
  std::span<const RowGroups> groups;
  // The position in space of each row, in which the coarse modes are affine. They affect only the speed of
  // convergence, and never the solution.
  std::span<const Vec3> points;
  std::span<const int> parts;  // of each row
  // If this is not zero, the rows belong to so many worlds of equal size, and no island's solution may depend
  // on any other in its last bit. A part's rows are then cut into the same pieces wherever in a chunk they
  // lie, and have no regions.
  int worlds = 0;
  // The role of each part, or empty if the preconditioner is not to look for mechanisms. Free parts that the
  // lasting pattern connects must always be in one island.
  std::span<const Role> roles = {};
};

// `offsets` and `columns` are the symmetric pattern of the matrix's lasting part. Each entry of `jointed`
// lists the rows of some groups, which are to lie side by side in that order.
RowLayout lay_out_rows(std::span<const int> offsets, std::span<const int> columns, const RowDescription& rows,
                       std::span<const std::span<const int>> jointed);

}  // namespace yasps

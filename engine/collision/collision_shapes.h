#pragma once

// The collision geometry as kernels see it, and the 64-bit keys that name pairs of primitives. A *cell* is
// whatever a vertex can hit: a triangle, a lone edge or a lone point. The corners of all primitives are
// numbered as in the full mesh.

#include "engine/collision/bvh.h"
#include "engine/collision/ccd.h"
#include "engine/collision/pair_table.h"
#include "engine/collision/smooth_features.h"

namespace yasps {

// How a vertex's curved path strays from the straight line between its ends. At a time t in [0, 1], it is
// displaced from that line by t (1 - t) bulge, plus a vector of unknown direction that is no longer than t (1
// - t) doubt.
struct Sway {
  Vec3 bulge;
  double doubt;
  double size;  // bounds the bulge and the doubt together
};

// A move of every vertex from `start` to `end`, as the time goes from 0 to 1. The arrays are in device
// memory.
struct Motion {
  const Vec3* start;
  const Vec3* end;
  const Sway* sway = nullptr;  // null if all paths are straight

  YASPS_HD double sway_of(int vertex) const { return sway == nullptr ? 0 : sway[vertex].size; }
};

// The broad phase finds only the first three kinds. The last two are contacts with an edge or a corner of a
// cell, which the narrow phase adds as corrections; see CellFeatures.
enum class PairKind { vertex_cell, edge_edge, vertex_plane, vertex_edge, vertex_vertex };

// The two primitives that a key names.
struct PrimitivePair {
  PairKind kind;
  PairShape shape;
  int vertices[4];  // unused ones repeat the first
  int bodies[2];
  double offset;    // the distance at which they touch, which comes from their thicknesses
  double distance;  // the gap, beyond the offset, at which contact starts
};

// How many of each primitive one world has. Every list of them goes world after world.
struct WorldSizes {
  int vertices;
  int cells;
  int edges;
  int planes;
};

// A view of the broad phase's arrays, which is passed to kernels by value.
struct CollisionShapes {
  const Cell* vertices;  // ordered by body
  const Cell* cells;     // triangles, lone edges and lone points
  const Cell* edges;
  const Cell* planes;
  const Vec3* rest;
  const double* vertex_area;
  const double* edge_area;
  PairTable::View table;
  // These four are null if no mesh has smooth features; see smooth_features.h. They number vertices by their
  // places in `vertices`.
  const CellFeatures* features;
  const std::uint8_t* buried_edges;
  const std::uint8_t* buried_vertices;
  const double* area_caps;  // for each body; see `area_cap`
  int index_bits;           // the bits in a key for the number of one primitive
  bool crowded_at_rest;     // whether `offset_at_rest` reduces the offset of any pair
  // For each body, its island, or null if there is only one. Each island goes along a motion at its own pace.
  const int* island_of;
  // For each body, its clock, or null if there is only one. Two bodies that move by different clocks are at
  // different times, so their pairs are ignored.
  const int* clock_of;
  WorldSizes each;
  int world_bits;

  YASPS_HD bool are_at_different_times(int a, int b) const {
    return clock_of != nullptr && clock_of[a] != clock_of[b] && table.bodies[a].moves() &&
           table.bodies[b].moves();
  }

  // The most area that a vertex of the pair's first body has against the second, or zero if that depends on
  // the cell. A smooth mesh has the same cap all over, so that its corrections cancel exactly.
  YASPS_HD double area_cap(const int* pair) const {
    return area_caps != nullptr && table.is_smooth(pair[1], pair[0]) ? area_caps[pair[1]] : 0;
  }

  // Whether both bodies move, on different islands, so that they may end at different times of a motion.
  YASPS_HD bool move_apart(int a, int b) const {
    return island_of != nullptr && island_of[a] != island_of[b] && table.is_awake(a) && table.is_awake(b);
  }

  // From the highest bits down, a key holds the world, the kind (three bits), and the numbers of the two
  // primitives within that world. So a world's pairs sort in the same order in any batch.
  YASPS_HD Key key(PairKind kind, int a, int b) const {
    const int world = world_bits == 0 ? 0 : a / first_count(kind);
    const Key head = static_cast<Key>(world) << 3 | static_cast<Key>(kind);
    return (head << index_bits | static_cast<Key>(a - world * first_count(kind))) << index_bits |
           static_cast<Key>(b - world * second_count(kind));
  }
  YASPS_HD int bits_within_world() const { return 2 * index_bits + 3; }
  YASPS_HD int key_bits() const { return world_bits + bits_within_world(); }
  YASPS_HD int world_of(Key key) const { return static_cast<int>(key >> bits_within_world()); }
  YASPS_HD PairKind kind_of(Key key) const { return static_cast<PairKind>(key >> (2 * index_bits) & 7); }
  YASPS_HD int first_of(Key key) const {
    return world_of(key) * first_count(kind_of(key)) + last_index(key >> index_bits);
  }
  YASPS_HD int second_of(Key key) const {
    return world_of(key) * second_count(kind_of(key)) + last_index(key);
  }
  YASPS_HD int last_index(Key key) const { return static_cast<int>(key & ((Key{1} << index_bits) - 1)); }
  YASPS_HD int first_count(PairKind kind) const {
    return kind == PairKind::edge_edge ? each.edges : each.vertices;
  }
  YASPS_HD int second_count(PairKind kind) const {
    if (kind == PairKind::edge_edge || kind == PairKind::vertex_edge) return each.edges;
    return kind == PairKind::vertex_cell ? each.cells
                                         : (kind == PairKind::vertex_plane ? each.planes : each.vertices);
  }

  // The offset that a pair within one body should have. Neighbours in a thick sheet or rod may lie closer
  // than its thickness at rest. Their offset is reduced so that contact starts at half of their distance at
  // rest.
  YASPS_HD double offset_at_rest(const PrimitivePair& pair) const {
    if (pair.bodies[0] != pair.bodies[1] || pair.offset == 0 || pair.shape.corners() == 2) return pair.offset;
    const double apart = distance_at_rest(pair);
    return apart < pair.offset + pair.distance ? greater(0.0, apart / 2 - pair.distance) : pair.offset;
  }

  YASPS_HD double distance_at_rest(const PrimitivePair& pair) const {
    const Vec3 x[4] = {rest[pair.vertices[0]], rest[pair.vertices[1]], rest[pair.vertices[2]],
                       rest[pair.vertices[3]]};
    return norm(closest(pair.shape, x).separation);
  }

  YASPS_HD PrimitivePair pair(PairKind kind, const Cell& a, const Cell& b) const {
    const bool edge = kind == PairKind::edge_edge;
    PrimitivePair result{kind,
                         {edge ? 2 : 1, b.size()},
                         {a.corners[0], edge ? a.corners[1] : b.corners[0],
                          edge ? b.corners[0] : b.corners[1], edge ? b.corners[1] : b.corners[2]},
                         {a.body, b.body},
                         table.bodies[a.body].offset + table.bodies[b.body].offset,
                         table.distance(a.body, b.body)};
    for (int& vertex : result.vertices) vertex = vertex < 0 ? a.corners[0] : vertex;
    if (crowded_at_rest) result.offset = offset_at_rest(result);
    return result;
  }

  YASPS_HD const Cell& first_cell(Key key) const {
    return (kind_of(key) == PairKind::edge_edge ? edges : vertices)[first_of(key)];
  }
  YASPS_HD const Cell& second_cell(Key key) const {
    const PairKind kind = kind_of(key);
    return (kind == PairKind::edge_edge ? edges
                                        : (kind == PairKind::vertex_cell ? cells : planes))[second_of(key)];
  }
  // For the key of a candidate, which is of one of the first three kinds.
  YASPS_HD PrimitivePair pair(Key key) const { return pair(kind_of(key), first_cell(key), second_cell(key)); }

  YASPS_HD PrimitivePair pair_of_any_kind(Key key) const {
    const PairKind kind = kind_of(key);
    if (kind < PairKind::vertex_edge) return pair(key);
    return pair(kind, first_cell(key), (kind == PairKind::vertex_edge ? edges : vertices)[second_of(key)]);
  }
};

// The paths of a pair's corners. Its sway is the sum of the greatest sway on each side.
YASPS_HD inline MovingPair moving(const PrimitivePair& pair, const Motion& motion) {
  MovingPair result{pair.shape, {}, {}, 0, pair.offset};
  double first_sway = 0;
  double second_sway = 0;
  for (int k = 0; k < 4; ++k) {
    result.x[k] = motion.start[pair.vertices[k]];
    result.move[k] = motion.end[pair.vertices[k]] - result.x[k];
    if (k < pair.shape.first) {
      first_sway = greater(first_sway, motion.sway_of(pair.vertices[k]));
    } else if (k < pair.shape.corners()) {
      second_sway = greater(second_sway, motion.sway_of(pair.vertices[k]));
    }
  }
  result.sway = first_sway + second_sway;
  return result;
}

// Returns the bulges of a pair whose paths are curved, and reduces `path.sway` to the doubt that remains. The
// bulges of a plane's points are not used, so they count as doubt.
YASPS_HD inline Bulges take_bulges(const PrimitivePair& pair, const Motion& motion, MovingPair& path) {
  Bulges bulges;
  double doubts[2] = {0, 0};
  for (int k = 0; k < 4; ++k) {
    const Sway& sway = motion.sway[pair.vertices[k]];
    bulges.of[k] = sway.bulge;
    if (k < pair.shape.first) {
      doubts[0] = greater(doubts[0], sway.doubt);
    } else if (k < pair.shape.corners()) {
      doubts[1] = greater(doubts[1], pair.kind == PairKind::vertex_plane ? sway.size : sway.doubt);
    }
  }
  path.sway = doubts[0] + doubts[1];
  return bulges;
}

}  // namespace yasps

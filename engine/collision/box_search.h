#pragma once

// What both back ends' walks through the broad phase's trees share.

#include "engine/collision/collision_shapes.h"
#include "engine/device/kernel_types.h"

namespace yasps {

// The kinds of pairs that a search is for. Earlier candidates of the other kind stay.
struct Wanted {
  bool within;
  bool between;
  const std::uint8_t* outdated;  // the bodies that `within` is for

  YASPS_HD bool searches_within(int body) const { return within && outdated[body] != 0; }
  YASPS_HD bool operator()(const PrimitivePair& pair) const {
    return pair.bodies[0] == pair.bodies[1] ? searches_within(pair.bodies[0]) : between;
  }
};

// In the second corner of a vertex that is in no edge.
constexpr int kLonePoint = -2;

// Proposes the pairs whose boxes overlap. Each vertex looks at the cells, and each edge at the edges to its
// right in their tree, so that every pair is found once.
struct BoxSearch {
  CollisionShapes shapes;
  const SweptBox* boxes;
  Bvh::View cell_tree;
  Bvh::View edge_tree;
  int vertices;
  int edges;
  int planes;
  Wanted wanted;
  const Key* earlier;
  int earlier_count;

  YASPS_HD void propose_cell(int v, const Cell& vertex, int c, const Cell& cell, const KeySink& sink) const {
    // A lone point meets everything as a vertex; as a cell it is there for other lone points.
    const bool repeats =
        cell.size() == 1 && (vertex.corners[1] != kLonePoint || cell.corners[0] < vertex.corners[0]);
    if (!cell.has(vertex.corners[0]) && !repeats) sink.push(shapes.key(PairKind::vertex_cell, v, c));
  }

  YASPS_HD void propose_edges(int e, const Cell& edge, int f, const Cell& other, const KeySink& sink) const {
    if (!other.has(edge.corners[0]) && !other.has(edge.corners[1]))
      sink.push(shapes.key(PairKind::edge_edge, lesser(e, f), greater(e, f)));
  }

  YASPS_HD void propose_planes(Segment range, int body, const KeySink& sink) const {
    for (int p = 0; p < planes; ++p) {
      if (!shapes.table.collides(body, shapes.planes[p].body)) continue;
      for (int v = range.begin; v < range.end; ++v) sink.push(shapes.key(PairKind::vertex_plane, v, p));
    }
  }

  YASPS_HD void propose_earlier(int k, const KeySink& sink) const {
    if (k < earlier_count && !wanted(shapes.pair(earlier[k]))) sink.push(earlier[k]);
  }
};

}  // namespace yasps

#pragma once

// What both back ends' walks through the broad phase's trees share.

#include "engine/collision/collision_shapes.h"
#include "engine/device/kernel_types.h"

namespace yasps {

// Pairs within one body and pairs between two are searched for, and kept, separately.
struct Margins {
  double within = 0;
  double between = 0;
};

// What a motion asks of one world's search. Each world decides for itself, so none changes another's
// candidates.
struct WorldSearch {
  // It leaves the margins of the last search.
  std::uint8_t within;
  std::uint8_t between;
  // It is so long that a new margin would not outlast the next.
  std::uint8_t is_long_within;
  std::uint8_t is_long_between;
};

// The kinds of pairs that a search is for. Earlier candidates of the other kinds stay.
struct Wanted {
  bool within;  // in any world
  bool between;
  const WorldSearch* worlds;
  const double* useful_margins;  // for each world
  const std::uint8_t* outdated;  // the bodies that `within` is for
  int bodies_in_world;

  YASPS_HD bool searches_within(int body) const { return within && outdated[body] != 0; }
  YASPS_HD bool searches_between(int body) const {
    return between && worlds[body / bodies_in_world].between != 0;
  }
  YASPS_HD bool operator()(int first_body, int second_body) const {
    return first_body == second_body ? searches_within(first_body) : searches_between(first_body);
  }
  // Steps shrink as Newton's method converges, so after a short one the rest tend to stay in the margin.
  YASPS_HD Margins margins(int world) const {
    return {worlds[world].is_long_within != 0 ? 0 : useful_margins[world],
            worlds[world].is_long_between != 0 ? 0 : useful_margins[world]};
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
    const int first = shapes.table.world_of(body) * shapes.each.planes;
    for (int p = first; p < first + shapes.each.planes; ++p) {
      if (!shapes.table.collides(body, shapes.planes[p].body)) continue;
      for (int v = range.begin; v < range.end; ++v) sink.push(shapes.key(PairKind::vertex_plane, v, p));
    }
  }

  YASPS_HD void propose_earlier(int k, const KeySink& sink) const {
    if (k < earlier_count && !wanted(shapes.first_cell(earlier[k]).body, shapes.second_cell(earlier[k]).body))
      sink.push(earlier[k]);
  }
};

}  // namespace yasps

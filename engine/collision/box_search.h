#pragma once

// The part of the broad phase's search that is the same on both back ends: which pairs are wanted, and what
// becomes of two primitives whose boxes overlap. packet_search.h and warp_search.cuh walk the trees.
//
// Throughout, `within` refers to pairs of primitives of one body, and `between` to pairs of two bodies. The
// two kinds are searched for, and kept, separately.

#include "engine/collision/collision_shapes.h"
#include "engine/device/kernel_types.h"

namespace yasps {

// How far each vertex may move after a search before its candidates are out of date; see BroadPhase.
struct Margins {
  double within = 0;
  double between = 0;
};

// What a motion asks of one world's search. Each world decides for itself, so that none changes another's
// candidates. The flags are bytes so that many threads can set them at once.
struct WorldSearch {
  // The motion leaves the margin of the last search, so that kind of pair must be searched for again.
  std::uint8_t within;
  std::uint8_t between;
  // The motion is so long that the next one would leave a new margin too, so the search gets none.
  std::uint8_t is_long_within;
  std::uint8_t is_long_between;
};

// Which pairs a search is for. Earlier candidates that it is not for are kept as they are.
struct Wanted {
  bool within;  // whether any world searches for this kind
  bool between;
  const WorldSearch* worlds;
  const double* useful_margins;  // for each world, the margin that it gets if it gets one
  const std::uint8_t* outdated;  // for each body, whether pairs within it are to be searched for
  int bodies_in_world;

  YASPS_HD bool searches_within(int body) const { return within && outdated[body] != 0; }
  YASPS_HD bool searches_between(int body) const {
    return between && worlds[body / bodies_in_world].between != 0;
  }
  YASPS_HD bool operator()(int first_body, int second_body) const {
    return first_body == second_body ? searches_within(first_body) : searches_between(first_body);
  }
  // Newton's steps shrink as it converges, so after a short one the rest tend to stay within a margin.
  YASPS_HD Margins margins(int world) const {
    return {worlds[world].is_long_within != 0 ? 0 : useful_margins[world],
            worlds[world].is_long_between != 0 ? 0 : useful_margins[world]};
  }
};

// Marks a vertex that is in no edge, such as a particle. It is stored as the second corner of its Cell.
constexpr int kLonePoint = -2;

// Proposes the pairs whose boxes overlap. Each vertex is tested against the tree of cells. Each edge is
// tested only against the leaves to its right in the tree of edges, so that every pair is found once.
struct BoxSearch {
  CollisionShapes shapes;
  const SweptBox* boxes;
  Bvh::View cell_tree;
  Bvh::View edge_tree;
  int vertices;
  int edges;
  Wanted wanted;
  const Key* earlier;  // the candidates of the last search
  int earlier_count;

  YASPS_HD void propose_cell(int v, const Cell& vertex, int c, const Cell& cell, const KeySink& sink) const {
    // Two lone points would find each other twice, and a lone point's cell would repeat what its vertex
    // finds. So that cell pairs only with lone points of a lower number.
    const bool repeats =
        cell.size() == 1 && (vertex.corners[1] != kLonePoint || cell.corners[0] < vertex.corners[0]);
    if (!cell.has(vertex.corners[0]) && !repeats) sink.push(shapes.key(PairKind::vertex_cell, v, c));
  }

  YASPS_HD void propose_edges(int e, const Cell& edge, int f, const Cell& other, const KeySink& sink) const {
    if (!other.has(edge.corners[0]) && !other.has(edge.corners[1]))
      sink.push(shapes.key(PairKind::edge_edge, lesser(e, f), greater(e, f)));
  }

  // A plane has no box, so every vertex in `range` is proposed against each plane that its body collides
  // with.
  YASPS_HD void propose_planes(Segment range, int body, const KeySink& sink) const {
    const int first = shapes.table.world_of(body) * shapes.each.planes;
    for (int p = first; p < first + shapes.each.planes; ++p) {
      if (!shapes.table.collides(body, shapes.planes[p].body)) continue;
      for (int v = range.begin; v < range.end; ++v) sink.push(shapes.key(PairKind::vertex_plane, v, p));
    }
  }

  // Carries over the k-th earlier candidate, unless this search finds its kind of pair anew.
  YASPS_HD void propose_earlier(int k, const KeySink& sink) const {
    if (k < earlier_count && !wanted(shapes.first_cell(earlier[k]).body, shapes.second_cell(earlier[k]).body))
      sink.push(earlier[k]);
  }
};

}  // namespace yasps

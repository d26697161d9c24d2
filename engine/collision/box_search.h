#pragma once

// The broad phase's walk through its trees.

#include "engine/collision/collision_shapes.h"
#include "engine/device/kernel_types.h"

namespace yasps {

// The kinds of pairs that a search is for. Earlier candidates of the other kind stay.
struct Wanted {
  bool within;
  bool between;

  YASPS_HD bool operator()(const PrimitivePair& pair) const {
    return pair.bodies[0] == pair.bodies[1] ? within : between;
  }
};

// In the second corner of a vertex that is in no edge.
constexpr int kLonePoint = -2;
// Neighbours that search together on the CPU.
constexpr int kPacketSize = 16;

template <class Visit>
YASPS_HD void for_each_bit(unsigned bits, const Visit& visit) {
  while (bits != 0) {
    const int highest = 63 - leading_zeros(bits);
    bits ^= 1U << highest;
    visit(highest);
  }
}

// Proposes the pairs whose boxes overlap: for each N vertices, and for each N edges. Then come earlier ones.
template <int N>
struct Sweep {
  CollisionShapes shapes;
  const SweptBox* boxes;
  Bvh::View cell_tree;
  Bvh::View edge_tree;
  int vertices;
  int edges;
  int planes;
  Wanted wanted;
  const Key* earlier;

  YASPS_HD static int packets(int count) { return (count + N - 1) / N; }

  YASPS_HD void operator()(int i, const KeySink& sink) const {
    const int after_vertices = i - packets(vertices);
    const int after_edges = after_vertices - packets(edges);
    if (after_vertices < 0) {
      for_each_body(
          N * i, lesser(N * i + N, vertices), [&](int v) { return shapes.vertices[v].body; },
          [&](int first, int count) { from_vertices(first, count, sink); });
    } else if (after_edges < 0) {
      const int leaf = edge_tree.first_leaf + N * after_vertices;
      for_each_body(
          leaf, lesser(leaf + N, edge_tree.first_leaf + edges), [&](int at) { return edge_tree.body_of[at]; },
          [&](int first, int count) { from_edges(first, count, sink); });
    } else if (!wanted(shapes.pair(earlier[after_edges]))) {
      sink.push(earlier[after_edges]);
    }
  }

  template <class BodyOf, class Visit>
  YASPS_HD static void for_each_body(int begin, int end, const BodyOf& body_of, const Visit& visit) {
    if constexpr (N == 1) {
      visit(begin, 1);
    } else {
      for (int last = begin; last < end; ++last) {
        if (last + 1 < end && body_of(last + 1) == body_of(begin)) continue;
        visit(begin, last + 1 - begin);
        begin = last + 1;
      }
    }
  }

  YASPS_HD void from_vertices(int first, int count, const KeySink& sink) const {
    Cell own[N]{};
    for (int lane = 0; lane < N; ++lane) own[lane] = shapes.vertices[first + lesser(lane, count - 1)];
    const int body = own[0].body;
    const auto visit = [&](int c, int /*leaf*/, unsigned hits) {
      const Cell cell = shapes.cells[c];
      for_each_bit(N == 1 ? 1 : hits, [&](int lane) {
        const Cell& vertex = own[N == 1 ? 0 : lane];
        // A lone point meets everything as a vertex; as a cell it is there for other lone points.
        const bool repeats =
            cell.size() == 1 && (vertex.corners[1] != kLonePoint || cell.corners[0] < vertex.corners[0]);
        if (!cell.has(vertex.corners[0]) && !repeats)
          sink.push(shapes.key(PairKind::vertex_cell, first + lane, c));
      });
    };
    if (wanted.within && shapes.table.collides(body, body)) {
      const int root = cell_tree.body_root[body];
      const BoxPacket<N> packet(count, [&](int lane) { return boxes[own[lane].corners[0]].relative; });
      Bvh::View::walk(cell_tree.relative, root, cell_tree.relative[root].next, packet, visit);
    }
    if (!wanted.between) return;
    const BoxPacket<N> packet(count, [&](int lane) { return boxes[own[lane].corners[0]].world; });
    cell_tree.walk_bodies(
        cell_tree.root, packet,
        [&](int other) { return other != body && shapes.table.collides(body, other); }, visit);
    for (int p = 0; p < planes; ++p) {
      if (!shapes.table.collides(body, shapes.planes[p].body)) continue;
      for (int v = first; v < first + count; ++v) sink.push(shapes.key(PairKind::vertex_plane, v, p));
    }
  }

  // Each edge looks only at the leaves to its right, so every pair is found once.
  YASPS_HD void from_edges(int first, int count, const KeySink& sink) const {
    int numbers[N]{};
    Cell own[N]{};
    for (int lane = 0; lane < N; ++lane) {
      numbers[lane] = ~edge_tree.world[first + lesser(lane, count - 1)].child;
      own[lane] = shapes.edges[numbers[lane]];
    }
    const int body = own[0].body;
    const auto visit = [&](int f, int leaf, unsigned hits) {
      const Cell other = shapes.edges[f];
      for_each_bit(N == 1 ? 1 : hits & ((1U << lesser(leaf - first, N)) - 1), [&](int bit) {
        const int lane = N == 1 ? 0 : bit;
        if (other.has(own[lane].corners[0]) || other.has(own[lane].corners[1])) return;
        sink.push(shapes.key(PairKind::edge_edge, lesser(numbers[lane], f), greater(numbers[lane], f)));
      });
    };
    const int after_body = edge_tree.world[edge_tree.body_root[body]].next;
    if (wanted.within && shapes.table.collides(body, body)) {
      const BoxPacket<N> packet(count, [&](int lane) { return edge_tree.relative[first + lane].box; });
      Bvh::View::walk(edge_tree.relative, edge_tree.world[first].next, after_body, packet, visit);
    }
    if (!wanted.between) return;
    const BoxPacket<N> packet(count, [&](int lane) { return edge_tree.world[first + lane].box; });
    edge_tree.walk_bodies(
        after_body, packet, [&](int other) { return shapes.table.collides(body, other); }, visit);
  }
};

}  // namespace yasps

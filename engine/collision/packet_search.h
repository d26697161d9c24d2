#pragma once

// The broad phase's walk through its trees on the CPU. Sixteen neighbouring vertices or edges walk together
// as a *packet*, since they visit nearly the same nodes; see BoxPacket.

#include "engine/collision/box_search.h"

namespace yasps {

template <class Visit>
YASPS_HD void for_each_bit(unsigned bits, const Visit& visit) {
  while (bits != 0) {
    const int highest = 63 - leading_zeros(bits);
    bits ^= 1U << highest;
    visit(highest);
  }
}

// The body of a parallel loop. Its items are the packets of vertices, then the packets of edges, and then the
// earlier candidates.
struct PacketSearch : BoxSearch {
  // The most vertices or edges in a packet.
  static constexpr int kSize = 16;

  YASPS_HD static int packets(int count) { return (count + kSize - 1) / kSize; }
  int items() const { return packets(vertices) + packets(edges) + earlier_count; }

  YASPS_HD void operator()(int i, const KeySink& sink) const {
    const int after_vertices = i - packets(vertices);
    const int after_edges = after_vertices - packets(edges);
    if (after_vertices < 0) {
      for_each_body(
          kSize * i, lesser(kSize * i + kSize, vertices), [&](int v) { return shapes.vertices[v].body; },
          [&](int first, int count) { from_vertices(first, count, sink); });
    } else if (after_edges < 0) {
      const int leaf = edge_tree.first_leaf + kSize * after_vertices;
      for_each_body(
          leaf, lesser(leaf + kSize, edge_tree.first_leaf + edges),
          [&](int at) { return edge_tree.body_of[at]; },
          [&](int first, int count) { from_edges(first, count, sink); });
    } else {
      propose_earlier(after_edges, sink);
    }
  }

  // Splits a packet where the body changes, and calls visit(first, count) for each piece.
  template <class BodyOf, class Visit>
  YASPS_HD static void for_each_body(int begin, int end, const BodyOf& body_of, const Visit& visit) {
    for (int last = begin; last < end; ++last) {
      if (last + 1 < end && body_of(last + 1) == body_of(begin)) continue;
      visit(begin, last + 1 - begin);
      begin = last + 1;
    }
  }

  YASPS_HD void from_vertices(int first, int count, const KeySink& sink) const {
    Cell own[kSize]{};
    for (int lane = 0; lane < kSize; ++lane) own[lane] = shapes.vertices[first + lesser(lane, count - 1)];
    const int body = own[0].body;
    const auto visit = [&](int c, int /*leaf*/, unsigned hits) {
      const Cell cell = shapes.cells[c];
      for_each_bit(hits, [&](int lane) { propose_cell(first + lane, own[lane], c, cell, sink); });
    };
    if (wanted.searches_within(body)) {
      const int root = cell_tree.body_root[body];
      const BoxPacket<kSize> packet(count, [&](int lane) { return boxes[own[lane].corners[0]].relative; });
      Bvh::View::walk(cell_tree.relative, root, cell_tree.relative[root].next, packet, visit);
    }
    if (!wanted.searches_between(body)) return;
    const BoxPacket<kSize> packet(count, [&](int lane) { return boxes[own[lane].corners[0]].world; });
    cell_tree.walk_bodies(
        cell_tree.nodes_of(shapes.table.world_of(body)), packet,
        [&](int other) { return other != body && shapes.table.collides(body, other); }, visit);
    propose_planes({first, first + count}, body, sink);
  }

  YASPS_HD void from_edges(int first, int count, const KeySink& sink) const {
    int numbers[kSize]{};
    Cell own[kSize]{};
    for (int lane = 0; lane < kSize; ++lane) {
      numbers[lane] = ~edge_tree.world[first + lesser(lane, count - 1)].child;
      own[lane] = shapes.edges[numbers[lane]];
    }
    const int body = own[0].body;
    const auto visit = [&](int f, int leaf, unsigned hits) {
      const Cell other = shapes.edges[f];
      // An edge pairs only with leaves to its right, so drop the lanes that are not to the left of this leaf.
      for_each_bit(hits & ((1U << lesser(leaf - first, kSize)) - 1),
                   [&](int lane) { propose_edges(numbers[lane], own[lane], f, other, sink); });
    };
    const int after_body = edge_tree.world[edge_tree.body_root[body]].next;
    if (wanted.searches_within(body)) {
      const BoxPacket<kSize> packet(count, [&](int lane) { return edge_tree.relative[first + lane].box; });
      Bvh::View::walk(edge_tree.relative, edge_tree.world[first].next, after_body, packet, visit);
    }
    if (!wanted.searches_between(body)) return;
    const BoxPacket<kSize> packet(count, [&](int lane) { return edge_tree.world[first + lane].box; });
    edge_tree.walk_bodies(
        {after_body, edge_tree.nodes_of(shapes.table.world_of(body)).end}, packet,
        [&](int other) { return shapes.table.collides(body, other); }, visit);
  }
};

}  // namespace yasps

#pragma once

// The broad phase's walk through its trees on a GPU, with one thread for each vertex or edge. Walks differ in
// length a hundredfold, and each step waits for memory, so a warp would spend most of its time waiting for
// its longest walk. A thread that is about to descend into a subtree therefore hands what comes after that
// subtree to an idle thread of its warp.

#include "engine/collision/box_search.h"
#include "engine/device/cuda/collect.cuh"

namespace yasps {

class WarpSearch : BoxSearch {
 public:
  // About `threads` threads run at once. If there are fewer walks than that, each warp starts with fewer than
  // 32 of them, so that its other threads are free to take over parts.
  WarpSearch(const BoxSearch& search, int threads)
      : BoxSearch(search), walks_((vertices + edges) * (wanted.within && wanted.between ? 2 : 1)) {
    while (per_warp_ > 4 && walks_ <= threads / 32 * per_warp_ / 2) per_warp_ /= 2;
    warps_ = (walks_ + per_warp_ - 1) / per_warp_;
  }

  // The loop's items are the threads of the walking warps, and then the earlier candidates.
  int items() const { return 32 * warps_ + (earlier_count + 31) / 32 * 32; }

  __device__ void operator()(int i, const KeySink& sink) const {
    if (i >= 32 * warps_) return propose_earlier(i - 32 * warps_, sink);
    const int lane = i % 32;
    // Neighbouring walks read the same nodes, so a large scene keeps them in one warp. But they also tend to
    // be long together, which matters more in a small scene, so there they are dealt out among the warps.
    const int index = per_warp_ == 32 ? i : lane * warps_ + i / 32;
    Walk walk{};
    if (lane < per_warp_ && index < walks_) walk = start(index, sink);
    for (unsigned idle; (idle = __ballot_sync(~0U, walk.at == walk.end)) != ~0U;) {
      const int rest = walk.at == walk.end ? walk.end : step(walk, sink);
      if (__popc(idle) >= kFewestIdle) share(walk, rest, idle);
    }
  }

 private:
  // Work is handed over once so many threads of a warp are idle, and at most so many walks at a time.
  static constexpr int kFewestIdle = 8;
  static constexpr int kMostShared = 16;

  struct alignas(16) Walk {
    Cell own;
    Box box;
    int number;  // of the vertex or edge
    int at;
    int end;
    int entered;  // the last body found to collide with its own, which need not be looked up again
    bool is_edge;
    bool within;
  };

  __device__ Walk start(int index, const KeySink& sink) const {
    const int query = index % (vertices + edges);
    Walk walk{};
    walk.within = wanted.within && index == query;
    walk.is_edge = query >= vertices;
    walk.entered = Bvh::kManyBodies;
    const int leaf = edge_tree.first_leaf + query - vertices;
    const int body = walk.is_edge ? edge_tree.body_of[leaf] : shapes.vertices[query].body;
    if (!(walk.within ? wanted.searches_within(body) : wanted.searches_between(body))) return walk;
    const Bvh::View& tree = walk.is_edge ? edge_tree : cell_tree;
    const Segment nodes = walk.within ? Segment{tree.body_root[body], tree.world[tree.body_root[body]].next}
                                      : tree.nodes_of(shapes.table.world_of(body));
    walk.end = nodes.end;
    if (walk.is_edge) {
      const Bvh::Node node = (walk.within ? edge_tree.relative : edge_tree.world)[leaf];
      walk.number = ~node.child;
      walk.own = shapes.edges[walk.number];
      walk.box = node.box;
      walk.at = walk.within ? node.next : edge_tree.world[edge_tree.body_root[body]].next;
    } else {
      walk.number = query;
      walk.own = shapes.vertices[query];
      walk.box = walk.within ? boxes[walk.own.corners[0]].relative : boxes[walk.own.corners[0]].world;
      walk.at = nodes.begin;
      if (!walk.within) propose_planes({query, query + 1}, body, sink);
    }
    return walk;
  }

  // Visits one node. If the walk descends, this returns the node after that subtree, from which another
  // thread could take over. Otherwise it returns the walk's end.
  __device__ int step(Walk& walk, const KeySink& sink) const {
    const Bvh::View& tree = walk.is_edge ? edge_tree : cell_tree;
    const int body = walk.within ? Bvh::kManyBodies : tree.body_of[walk.at];
    const Bvh::Node node = (walk.within ? tree.relative : tree.world)[walk.at];
    bool hit = walk.box.overlaps(node.box);
    if (hit && body != Bvh::kManyBodies && body != walk.entered) {
      hit = body != walk.own.body && shapes.table.collides(walk.own.body, body);
      if (hit) walk.entered = body;
    }
    if (hit && node.child < 0) {
      const Cell other = (walk.is_edge ? shapes.edges : shapes.cells)[~node.child];
      walk.is_edge ? propose_edges(walk.number, walk.own, ~node.child, other, sink)
                   : propose_cell(walk.number, walk.own, ~node.child, other, sink);
    }
    const bool descends = hit && node.child >= 0;
    walk.at = descends ? node.child : node.next;
    return descends ? node.next : walk.end;
  }

  // The k-th thread that has a rest of its walk to give hands it to the k-th idle thread, through shared
  // memory.
  __device__ static void share(Walk& walk, int rest, unsigned idle) {
    __shared__ Walk handed[cuda::kThreads / 32][kMostShared];
    Walk* slots = handed[threadIdx.x / 32];
    const unsigned own = 1U << threadIdx.x % 32;
    const unsigned givers = __ballot_sync(~0U, rest != walk.end);
    const int shared = lesser(lesser(__popc(givers), __popc(idle)), +kMostShared);
    if (const int k = __popc(givers & (own - 1)); (givers & own) != 0 && k < shared) {
      slots[k] = walk;
      slots[k].at = walk.end = rest;
    }
    __syncwarp();
    if (const int k = __popc(idle & (own - 1)); (idle & own) != 0 && k < shared) walk = slots[k];
    __syncwarp();
  }

  int walks_;
  int per_warp_ = 32;
  int warps_ = 0;
};

}  // namespace yasps

// Builds and refits the linear BVH, by the method of Karras 2012. The cells are sorted by keys that hold
// Morton codes. Each inner node covers a range of leaves whose keys share a prefix, and finds that range and
// its split without looking at any other node, so all nodes are built in parallel.

#include "engine/collision/bvh.h"

#include "engine/device/parallel.h"
#include "engine/geometry/morton.h"

namespace yasps {
namespace {

// The bits along each axis in the Morton code of a cell within its body.
constexpr int kCellLevels = 9;

// Karras's δ(i, j): the length of the common prefix of two sorted keys, or -1 if j is out of range. Equal
// keys are told apart by their indices.
struct Prefix {
  const Key* keys;
  int count;

  YASPS_HD int operator()(int i, int j) const {
    if (j < 0 || j >= count) return -1;
    return keys[i] != keys[j] ? leading_zeros(keys[i] ^ keys[j])
                              : 64 + leading_zeros(static_cast<Key>(i ^ j));
  }

  // The furthest leaf from i, in `direction`, that shares more than `length` bits with it. The search doubles
  // its step to find a bound, and then bisects.
  YASPS_HD int reach(int i, int direction, int length) const {
    int limit = 1;
    while ((*this)(i, i + limit * direction) > length) limit *= 2;
    int distance = 0;
    for (int step = limit / 2; step > 0; step /= 2) {
      if ((*this)(i, i + (distance + step) * direction) > length) distance += step;
    }
    return i + distance * direction;
  }
};

// Reads a box that another thread has just written, which a GPU must not take from its own cache.
YASPS_HD Box fresh(const volatile Box& box) {
  return {{box.low[0], box.low[1], box.low[2]}, {box.high[0], box.high[1], box.high[2]}};
}

}  // namespace

Bvh::Bvh(Device& device, const std::vector<Cell>& cells, int bodies, int worlds)
    : cells_(device, cells),
      keys_(device, cells.size()),
      order_(device, cells.size()),
      world_(device, 2 * cells.size()),
      relative_(device, 2 * cells.size()),
      kin_(device, 2 * cells.size()),
      body_of_(device, 2 * cells.size()),
      body_root_(device, bodies),
      world_root_(device, worlds),
      after_split_(device, cells.size()),
      arrivals_(device) {
  device.fill(body_root_.data(), kEnd, bodies * sizeof(int));
  arrivals_.zero(cells.size());
}

void Bvh::rebuild(const Vec3* positions, const Bounds* body_bounds, const Bounds& centers) {
  Device& device = cells_.device();
  const int n = size();
  const Cell* cells = cells_.data();
  Key* keys = keys_.data();
  int* order = order_.data();
  // From the highest bits down, a key holds the world, the Morton code of the body among all bodies, the
  // body's number, and the Morton code of the cell within the body. So each world and each body is one range
  // of keys, and therefore one subtree.
  const int bodies_in_world = body_root_.count() / world_root_.count();
  const int cells_in_world = n / world_root_.count();
  const int body_bits = bits_for(bodies_in_world);
  const int world_bits = world_root_.count() == 1 ? 0 : bits_for(world_root_.count() - 1);
  const int body_levels = lesser(lesser(10, body_bits), (63 - 3 * kCellLevels - body_bits - world_bits) / 3);
  for_each(device, n, [=] YASPS_HD(int i) {
    const Cell cell = cells[i];
    Vec3 sum;
    for (int k = 0; k < 3; ++k) sum += k < cell.size() ? positions[cell.corners[k]] : Vec3{};
    const Bounds bounds = body_bounds[cell.body];
    const Key place = static_cast<Key>(cell.body / bodies_in_world) << (3 * body_levels) |
                      morton_code(bounds.center(), centers, body_levels);
    const Key body = place << body_bits | static_cast<Key>(cell.body % bodies_in_world);
    keys[i] = body << (3 * kCellLevels) | morton_code(sum / cell.size(), bounds, kCellLevels);
    order[i] = i;
  });
  device.sort(keys, order, n, 3 * (body_levels + kCellLevels) + body_bits + world_bits);

  Node* world = world_.data();
  Node* relative = relative_.data();
  Kin* kin = kin_.data();
  int* body_of = body_of_.data();
  int* after_split = after_split_.data();
  int* world_root = world_root_.data();
  const Prefix prefix{keys, n};
  // Nodes 0 to n - 2 are inner nodes, and the n leaves follow. Inner node i has leaf i at one end of its
  // range. For now, `next` holds the last leaf of a node's range.
  for_each(device, n, [=] YASPS_HD(int i) {
    world[n - 1 + i] = {{}, ~order[i], i};
    body_of[n - 1 + i] = cells[order[i]].body;
    if (cells_in_world == 1) world_root[i] = n - 1 + i;
    if (i == n - 1) {
      kin[0] = {kEnd, kEnd};
      after_split[i] = kEnd;
      return;
    }
    const int direction = prefix(i, i + 1) > prefix(i, i - 1) ? 1 : -1;
    const int other = prefix.reach(i, direction, prefix(i, i - direction));
    const int split = prefix.reach(i, direction, prefix(i, other)) + lesser(direction, 0);
    const int left = lesser(i, other) == split ? n - 1 + split : split;
    const int right = greater(i, other) == split + 1 ? n + split : split + 1;
    world[i] = {{}, left, greater(i, other)};
    if (lesser(i, other) % cells_in_world == 0 && greater(i, other) - lesser(i, other) + 1 == cells_in_world)
      world_root[i / cells_in_world] = i;
    after_split[split] = right;
    kin[left] = {i, right};
    kin[right] = {i, left};
    body_of[i] = cells[order[i]].body == cells[order[other]].body ? cells[order[i]].body : kManyBodies;
  });
  int* body_root = body_root_.data();
  // The node that follows a subtree is the right child of whichever node splits just after its last leaf.
  for_each(device, greater(2 * n - 1, 0), [=] YASPS_HD(int i) {
    world[i].next = after_split[world[i].next];
    relative[i] = world[i];
    if (body_of[i] != kManyBodies && (i == 0 || body_of[kin[i].parent] == kManyBodies))
      body_root[body_of[i]] = i;
  });
}

// Computes the boxes from the leaves up. One thread starts at each leaf and climbs. At each inner node the
// first thread to arrive stops, and the second, which knows that both children are done, goes on.
struct Bvh::Refit {
  int count;
  const Cell* cells;
  const SweptBox* vertex_boxes;
  Node* world;
  Node* relative;
  const Kin* kin;
  int* arrivals;
  const int* body_of;
  const int* body_root;
  const std::uint8_t* kept;

  YASPS_HD void operator()(int i) const {
    int node = count - 1 + i;
    const int body = body_of[node];
    SweptBox box;
    if (kept[body] != 0) {
      // The body's boxes are still right, so only its first leaf climbs, starting from the body's root.
      if (i > 0 && body_of[node - 1] == body) return;
      node = body_root[body];
      box = {world[node].box, relative[node].box};
    } else {
      const Cell cell = cells[~world[node].child];
      box = vertex_boxes[cell.corners[0]];
      for (int k = 1; k < 3; ++k) box = k < cell.size() ? box + vertex_boxes[cell.corners[k]] : box;
    }
    Kin near = kin[node];
    while (true) {
      world[node].box = box.world;
      relative[node].box = box.relative;
      if (node == 0) return;
      const Kin above = kin[near.parent];  // loaded while the counter is awaited
      // Each refit adds two to every counter, so its lowest bit tells the second child from the first, and
      // the counters never need a reset.
      if ((atomic_increment(arrivals + near.parent) & 1) == 0) return;
      box = box + SweptBox{fresh(world[near.sibling].box), fresh(relative[near.sibling].box)};
      node = near.parent;
      near = above;
    }
  }
};

Bvh::Refit Bvh::refitter(const SweptBox* vertex_boxes, const std::uint8_t* kept) {
  return {size(),      cells_.data(),    vertex_boxes,    world_.data(),     relative_.data(),
          kin_.data(), arrivals_.data(), body_of_.data(), body_root_.data(), kept};
}

void Bvh::refit(Bvh& first, Bvh& second, const SweptBox* vertex_boxes, const std::uint8_t* kept) {
  run_loops<Refit>(first.cells_.device(),
                   {first.refitter(vertex_boxes, kept), second.refitter(vertex_boxes, kept)});
}

}  // namespace yasps

#include "engine/collision/broad_phase.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/device/parallel.h"

namespace yasps {
namespace {

// How far a vertex may move before candidates are searched for again. It adds few candidates while it is small
// beside either the contact distance or a typical edge.
double choose_margin(const CollisionMesh& mesh, const CollisionSetup& setup) {
  std::vector<double> lengths{0};
  for (const Edge& edge : mesh.edges())
    lengths.push_back(norm(setup.rest[mesh.to_full()[edge[0]]] - setup.rest[mesh.to_full()[edge[1]]]));
  const auto quartile = lengths.begin() + count_of(lengths) / 4;
  std::nth_element(lengths.begin(), quartile, lengths.end());
  return greater(0.3 * setup.distance, 0.1 * *quartile);
}

template <std::size_t N>
Cell cell_of(const std::array<int, N>& corners, const std::vector<int>& to_full,
             const CollisionSetup& setup) {
  Cell cell{{-1, -1, -1}, setup.body_of[to_full[corners[0]]]};
  for (std::size_t k = 0; k < N; ++k) cell.corners[k] = to_full[corners[k]];
  return cell;
}

std::vector<Cell> surface_cells(const CollisionMesh& mesh, const CollisionSetup& setup) {
  std::vector<Cell> cells;
  for (const Triangle& face : mesh.faces()) cells.push_back(cell_of(face, mesh.to_full(), setup));
  for (const int edge : mesh.codimensional_edges())
    cells.push_back(cell_of(mesh.edges()[edge], mesh.to_full(), setup));
  for (const int vertex : mesh.codimensional_vertices())
    cells.push_back(cell_of(std::array{vertex}, mesh.to_full(), setup));
  return cells;
}

std::vector<Cell> edge_cells(const CollisionMesh& mesh, const CollisionSetup& setup) {
  std::vector<Cell> cells;
  for (const Edge& edge : mesh.edges()) cells.push_back(cell_of(edge, mesh.to_full(), setup));
  return cells;
}

// Whether a pair may come within `reach` during the motion.
struct MayMeet {
  CollisionShapes shapes;
  Motion motion;
  double reach;

  YASPS_HD bool operator()(Key key) const {
    const PrimitivePair primitives = shapes.pair(key);
    MovingPair pair = moving(primitives, motion);
    if (primitives.kind != PairKind::vertex_plane) return !stays_clear(pair, reach);
    pair.offset += reach;
    return plane_distance(pair.x) <= pair.offset || time_of_plane_impact(pair) < 1;
  }
};

// Proposes the pairs whose boxes overlap: first for each vertex, and then for each edge.
struct Sweep {
  CollisionShapes shapes;
  const SweptBox* boxes;
  Bvh::View cell_tree;
  Bvh::View edge_tree;
  int vertices;
  int planes;

  YASPS_HD void operator()(int i, const KeySink& sink) const {
    if (i < vertices) {
      from_vertex(i, sink);
    } else {
      from_edge(edge_tree.first_leaf + i - vertices, sink);
    }
  }

  YASPS_HD void from_vertex(int v, const KeySink& sink) const {
    const Cell vertex = shapes.vertices[v];
    const SweptBox box = boxes[vertex.corners[0]];
    const auto visit = [&](int c) {
      const Cell cell = shapes.cells[c];
      // A lone point meets everything as a vertex; as a cell it is there for other lone points.
      const bool repeats =
          cell.size() == 1 && (vertex.corners[1] != kLonePoint || cell.corners[0] < vertex.corners[0]);
      if (!cell.has(vertex.corners[0]) && !repeats) sink.push(shapes.key(PairKind::vertex_cell, v, c));
    };
    if (shapes.table.collides(vertex.body, vertex.body)) {
      const int root = cell_tree.body_root[vertex.body];
      Bvh::View::walk(cell_tree.relative, root, cell_tree.relative[root].next, box.relative, visit);
    }
    cell_tree.walk_bodies(
        cell_tree.root, box.world,
        [&](int body) { return body != vertex.body && shapes.table.collides(vertex.body, body); }, visit);

    for (int p = 0; p < planes; ++p) {
      if (shapes.table.collides(vertex.body, shapes.planes[p].body)) sink.push(shapes.key(PairKind::vertex_plane, v, p));
    }
  }

  // Each edge looks only at the leaves to its right, so every pair is found once.
  YASPS_HD void from_edge(int leaf, const KeySink& sink) const {
    const Bvh::Node node = edge_tree.world[leaf];
    const int e = ~node.child;
    const Cell edge = shapes.edges[e];
    const auto visit = [&](int f) {
      const Cell other = shapes.edges[f];
      if (other.has(edge.corners[0]) || other.has(edge.corners[1])) return;
      sink.push(shapes.key(PairKind::edge_edge, lesser(e, f), greater(e, f)));
    };
    const int after_body = edge_tree.world[edge_tree.body_root[edge.body]].next;
    if (shapes.table.collides(edge.body, edge.body)) {
      Bvh::View::walk(edge_tree.relative, node.next, after_body, edge_tree.relative[leaf].box, visit);
    }
    edge_tree.walk_bodies(
        after_body, node.box, [&](int body) { return shapes.table.collides(edge.body, body); }, visit);
  }

  // In the second corner of a vertex that is in no edge.
  static constexpr int kLonePoint = -2;
};

// Strictly; pairs that merely touch are found by their distance.
YASPS_HD bool passes_through(Vec3 p, Vec3 q, Vec3 a, Vec3 b, Vec3 c) {
  const Vec3 normal = cross(b - a, c - a);
  const double from = dot(p - a, normal);
  const double to = dot(q - a, normal);
  const double doubt = kTouchingGap * norm(normal) * (max_abs(p) + max_abs(q) + max_abs(a));
  if (!(lesser(from, to) < -doubt && greater(from, to) > doubt)) return false;
  const Vec3 point = p + from / (from - to) * (q - p);
  const auto inside = [&](Vec3 u, Vec3 v) {
    return dot(cross(v - u, point - u), normal) > doubt * norm(v - u);
  };
  return inside(a, b) && inside(b, c) && inside(c, a);
}

}  // namespace

BroadPhase::BroadPhase(Device& device, const CollisionMesh& mesh, const CollisionSetup& setup,
                       const PairTable& table)
    : table_(&table),
      distance_(setup.distance),
useful_margin_(choose_margin(mesh, setup)),
      vertices_(device),
      body_starts_(device),
      planes_(device),
      rest_(device, setup.rest),
      vertex_area_(device, setup.vertex_area),
      edge_area_(device, setup.edge_area),
      cells_(device, surface_cells(mesh, setup), count_of(table.bodies())),
      edges_(device, edge_cells(mesh, setup), count_of(table.bodies())),
      body_bounds_(device, table.bodies().size()),
      body_moves_(device, table.bodies().size()),
      boxes_(device, mesh.full_count()),
      candidates_(device), anchor_(device) {
  std::vector<Cell> vertices;
  for (const int full : mesh.to_full()) vertices.push_back({{full, -1, -1}, setup.body_of[full]});
  for (const int lone : mesh.codimensional_vertices()) vertices[lone].corners[1] = Sweep::kLonePoint;
  std::stable_sort(vertices.begin(), vertices.end(),
                   [](const Cell& a, const Cell& b) { return a.body < b.body; });
  std::vector<int> starts(table.bodies().size() + 1);
  for (const Cell& vertex : vertices) ++starts[vertex.body + 1];
  for (std::size_t body = 1; body < starts.size(); ++body) starts[body] += starts[body - 1];
  std::vector<Cell> planes;
  for (const auto& [a, b, c] : setup.planes) planes.push_back({{a, b, c}, setup.body_of[a]});
  vertices_.upload(vertices);
  body_starts_.upload(starts);
  planes_.upload(planes);
  if (shapes().key_bits() > 61) throw ModelError("the collision mesh has more than 2^29 primitives");
}

CollisionShapes BroadPhase::shapes() const {
  const int most = std::max({vertices_.count(), cells_.size(), edges_.size(), planes_.count()});
  return {vertices_.data(),    cells_.cells(),    edges_.cells(),      planes_.data(), rest_.data(),
          vertex_area_.data(), edge_area_.data(), table_->on_device(), distance_,      bits_for(most)};
}

void BroadPhase::rebuild(const Vec3* positions) {
  const Cell* vertices = vertices_.data();
  const int* starts = body_starts_.data();
  Bounds* bounds = body_bounds_.data();
  sum_segments<Bounds>(
      device(), body_bounds_.count(), Offsets{starts},
      [=] YASPS_HD(int /*body*/, int begin, int end, int stride) {
        Bounds sum;
        for (int v = begin; v < end; v += stride)
          sum = sum + Bounds{positions[vertices[v].corners[0]], positions[vertices[v].corners[0]]};
        return sum;
      },
      [=] YASPS_HD(int body, const Bounds& sum) { bounds[body] = sum; });
  const Bounds centers = reduce(device(), body_bounds_.count(), Bounds{}, Plus{}, [=] YASPS_HD(int body) {
    return starts[body] == starts[body + 1] ? Bounds{} : Bounds{bounds[body].center(), bounds[body].center()};
  });
  cells_.rebuild(positions, bounds, centers);
  edges_.rebuild(positions, bounds, centers);
  built_ = true;
}

void BroadPhase::refit(const Motion& motion, double margin) {
  if (!built_) rebuild(motion.start);
  const CollisionShapes shapes = this->shapes();
  const int* starts = body_starts_.data();
  Vec3* moves = body_moves_.data();
  // A few vertices give a good enough mean; any frame would be correct.
  for_each(device(), body_moves_.count(), [=] YASPS_HD(int body) {
    constexpr int kSamples = 16;
    const int count = starts[body + 1] - starts[body];
    Vec3 sum;
    YASPS_UNROLL
    for (int k = 0; k < kSamples; ++k) {
      const int vertex = count == 0 ? 0 : shapes.vertices[starts[body] + std::int64_t{k} * count / kSamples].corners[0];
      sum += motion.end[vertex] - motion.start[vertex];
    }
    moves[body] = sum / kSamples;
  });
  SweptBox* boxes = boxes_.data();
  for_each(device(), vertices_.count(), [=] YASPS_HD(int i) {
    const int v = shapes.vertices[i].corners[0];
    const int body = shapes.vertices[i].body;
    const double radius = shapes.table.bodies[body].offset + shapes.distance / 2 + margin + motion.sway_of(v) / 4;
    boxes[v] = {Box::around(motion.start[v], motion.end[v], radius),
                Box::around(motion.start[v], motion.end[v] - moves[body], radius)};
  });
  Bvh::refit(cells_, edges_, boxes);
}

BroadPhase::Reach BroadPhase::measure(const Motion& motion) const {
  const Cell* vertices = vertices_.data();
  const Cell* planes = planes_.data();
  const int count = vertices_.count();
  const Vec3* anchor = margin_ > 0 ? anchor_.data() : motion.start;
  return reduce(device(), count + 3 * planes_.count(), Reach{}, Plus{}, [=] YASPS_HD(int i) {
    const int v = i < count ? vertices[i].corners[0] : planes[(i - count) / 3].corners[(i - count) % 3];
    const double sway = motion.sway_of(v) / 4;
    const double strayed =
        std::sqrt(greater(squared_norm(motion.start[v] - anchor[v]), squared_norm(motion.end[v] - anchor[v]))) + sway;
    // A plane that tilts moves far more than the points that define it.
    return Reach{norm(motion.end[v] - motion.start[v]) + sway,
                 is_finite(strayed) && (i < count || strayed == 0) ? strayed : kInfinity};
  });
}

void BroadPhase::sweep(const Motion& motion) {
  const Reach reach = measure(motion);
// The factor leaves room for round-off.
  if (reach.from_anchor < 0.99 * margin_) return;
  // Steps shrink as Newton's method converges, so after one this short the rest tend to stay in the margin.
  margin_ = reach.own < 6 * useful_margin_ ? useful_margin_ : 0;
  if (margin_ > 0) anchor_.assign(motion.end, boxes_.size());
  ++searches_;
  refit(motion, margin_);
  collect_if(device(), vertices_.count() + edges_.size(), candidates_,
             Sweep{shapes(), boxes_.data(), cells_.view(), edges_.view(), vertices_.count(), planes_.count()},
             MayMeet{shapes(), motion, distance_ + 2 * margin_});
}

std::vector<Key> BroadPhase::find_crossings(const Vec3* positions) {
  refit({positions, positions}, 0);
  const CollisionShapes shapes = this->shapes();
  const Bvh::View tree = cells_.view();
  const SweptBox* boxes = boxes_.data();
  Buffer<Key> found(device());
  collect(device(), edges_.size(), found, [=] YASPS_HD(int e, const KeySink& sink) {
    const Cell edge = shapes.edges[e];
    const int p = edge.corners[0];
    const int q = edge.corners[1];
    tree.walk_bodies(
        tree.root, boxes[p].world + boxes[q].world,
        [&](int body) { return shapes.table.collides(edge.body, body); },
        [&](int c) {
          const Cell cell = shapes.cells[c];
          if (cell.size() < 3 || cell.has(p) || cell.has(q)) return;
          if (passes_through(positions[p], positions[q], positions[cell.corners[0]],
                             positions[cell.corners[1]], positions[cell.corners[2]])) {
            sink.push(static_cast<Key>(e) << 32 | static_cast<Key>(c));
          }
        });
  });
  std::vector<Key> crossings = found.download();
  std::sort(crossings.begin(), crossings.end());
  return crossings;
}

}  // namespace yasps

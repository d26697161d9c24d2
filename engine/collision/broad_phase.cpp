#include "engine/collision/broad_phase.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/collision/gap_bounds.h"
#include "engine/collision/packet_search.h"
#include "engine/device/islands.h"
#include "engine/device/parallel.h"
#include "engine/geometry/topology.h"
#ifdef __CUDACC__
#include "engine/collision/warp_search.cuh"
#endif

namespace yasps {
namespace {

// The rest of a margin is room for round-off.
constexpr double kUsableMargin = 0.99;

double lower_quartile(std::vector<double>& values) {
  const auto quartile = values.begin() + count_of(values) / 4;
  std::nth_element(values.begin(), quartile, values.end());
  return *quartile;
}

// How far a vertex may move before candidates are searched for again. It adds few candidates while it is
// small beside either the contact distance or a typical edge. No small mesh may lie wholly within it.
double choose_margin(const CollisionMesh& mesh, const CollisionSetup& setup, const PairTable& table) {
  constexpr std::size_t kFewEdges = 64;
  std::vector<double> lengths{0};
  std::vector<std::vector<double>> by_body(table.bodies().size());
  for (const Edge& edge : mesh.edges()) {
    lengths.push_back(norm(setup.rest[mesh.to_full()[edge[0]]] - setup.rest[mesh.to_full()[edge[1]]]));
    by_body[setup.body_of[mesh.to_full()[edge[0]]]].push_back(lengths.back());
  }
  double distance = kInfinity;
  for (const ContactBody& body : table.bodies()) distance = lesser(distance, body.distance);
  double margin = greater(0.3 * distance, 0.1 * lower_quartile(lengths));
  for (std::vector<double>& own : by_body) {
    if (own.size() > kFewEdges) margin = lesser(margin, lower_quartile(own) / 2);
  }
  return margin;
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

void append(const Buffer<Key>& keys, Buffer<Key>& list) {
  const std::size_t size = list.size();
  keys.device().copy(list.extend(size + keys.size()) + size, keys.data(), keys.size() * sizeof(Key));
}

// Whether a pair may come within the contact distance and two margins during the motion.
struct MayMeet {
  CollisionShapes shapes;
  Motion motion;
  BroadPhase::Margins margins;
  Wanted wanted;

  YASPS_HD bool operator()(Key key) const {
    const PrimitivePair primitives = shapes.pair(key);
    if (!wanted(primitives)) return true;
    const double reach =
        primitives.distance +
        2 * (primitives.bodies[0] == primitives.bodies[1] ? margins.within : margins.between);
    MovingPair pair = moving(primitives, motion);
    if (shapes.move_apart(primitives.bodies[0], primitives.bodies[1]))
      return !stays_clear_at_any_times(pair, primitives.kind == PairKind::vertex_plane, reach);
    if (primitives.kind != PairKind::vertex_plane) return !stays_clear(pair, reach);
    pair.offset += reach;
    return plane_distance(pair.x) <= pair.offset || time_of_plane_impact(pair) < 1;
  }

  // The same for many on the CPU, which may keep a few more.
  void sift(std::vector<Key>& pairs) const {
    std::vector<double> bounds(pairs.size());
    bound_gaps(shapes, motion, pairs, bounds.data(), wanted.within ? 2 * margins.within : kInfinity,
               wanted.between ? 2 * margins.between : kInfinity);
    std::size_t kept = 0;
    for (std::size_t k = 0; k < pairs.size(); ++k) {
      const Key key = pairs[kept] = pairs[k];
      bool stays = !(bounds[k] > 1);
      if (shapes.kind_of(key) == PairKind::vertex_plane ||
          (!stays && shapes.island_of != nullptr &&
           shapes.move_apart(shapes.first_cell(key).body, shapes.second_cell(key).body)))
        stays = (*this)(key);
      if (!stays && wanted.within) {
        // It may be an earlier candidate, within a body that has not been searched again.
        const int body = shapes.first_cell(key).body;
        stays = !wanted.searches_within(body) && body == shapes.second_cell(key).body;
      }
      kept += stays ? 1 : 0;
    }
    pairs.resize(kept);
  }
};

}  // namespace

BroadPhase::BroadPhase(Device& device, const CollisionMesh& mesh, const CollisionSetup& setup,
                       const PairTable& table)
    : table_(&table),
      useful_margin_(choose_margin(mesh, setup, table)),
      planar_(setup.planar),
      vertices_(device),
      body_starts_(device),
      planes_(device),
      rest_(device, setup.rest),
      vertex_area_(device, setup.vertex_area),
      edge_area_(device, setup.edge_area),
      features_(device),
      buried_edges_(device),
      buried_vertices_(device),
      area_caps_(device),
      cells_(device, surface_cells(mesh, setup), count_of(table.bodies())),
      edges_(device, edge_cells(mesh, setup), count_of(table.bodies())),
      body_bounds_(device, table.bodies().size()),
      shifts_(device, table.bodies().size()),
      boxes_(device, mesh.full_count()),
      candidates_(device),
      earlier_candidates_(device),
      dormant_(device),
      anchor_within_(device, setup.rest),
      anchor_between_(device, setup.rest),
      margins_within_(device, std::vector<double>(table.bodies().size())),
      outdated_(device, table.bodies().size()),
      fitted_(device) {
  fitted_.zero(table.bodies().size());
  std::vector<Cell> vertices;
  for (const int full : mesh.to_full()) vertices.push_back({{full, -1, -1}, setup.body_of[full]});
  for (const int lone : mesh.codimensional_vertices()) vertices[lone].corners[1] = kLonePoint;
  std::vector<Vec3> places;
  for (const int full : mesh.to_full()) places.push_back(setup.rest[full]);
  const std::vector<Cell> unordered = vertices;
  std::ranges::transform(spatial_order(places), vertices.begin(), [&](int k) { return unordered[k]; });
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
  if (std::ranges::any_of(setup.forms, [](Form form) { return form != Form::deforms; }))
    add_features(mesh, setup, vertices);
  if (shapes().key_bits() > 60) throw ModelError("the collision mesh has more than 2^28 primitives");
  if (std::ranges::any_of(table.bodies(), [](const ContactBody& body) { return body.offset > 0; }))
    find_crowding();
}

void BroadPhase::add_features(const CollisionMesh& mesh, const CollisionSetup& setup,
                              std::span<const Cell> vertices) {
  SmoothFeatures found = find_smooth_features(mesh, setup.rest, setup.body_of, setup.forms);
  std::vector<int> place_of(vertices.size());
  std::vector<std::uint8_t> buried;
  // As much as each corner of a cube has.
  constexpr double kShare = 1.0 / 8;
  std::vector<double> caps(setup.forms.size());
  for (const Cell& vertex : vertices) {
    const int own = mesh.from_full()[vertex.corners[0]];
    place_of[own] = count_of(buried);
    buried.push_back(found.buried_vertices[own]);
    if (setup.forms[vertex.body] != Form::deforms)
      caps[vertex.body] += kShare * setup.vertex_area[vertex.corners[0]];
  }
  for (CellFeatures& cell : found.cells) {
    for (int& vertex : cell.vertices) vertex = vertex < 0 ? vertex : place_of[vertex];
  }
  features_.upload(found.cells);
  buried_edges_.upload(found.buried_edges);
  buried_vertices_.upload(buried);
  area_caps_.upload(caps);
}

void BroadPhase::find_crowding() {
  sweep({rest_.data(), rest_.data()});
  const CollisionShapes shapes = this->shapes();
  const Key* candidates = candidates_.data();
  crowded_at_rest_ = 1 == reduce(device(), candidates_.count(), 0, Greatest{}, [=] YASPS_HD(int i) {
                       const PrimitivePair pair = shapes.pair(candidates[i]);
                       return shapes.offset_at_rest(pair) < pair.offset ? 1 : 0;
                     });
  forget();
}

CollisionShapes BroadPhase::shapes() const {
  const int most = std::max({vertices_.count(), cells_.size(), edges_.size(), planes_.count()});
  PairTable::View table = table_->on_device();
  table.awake = awake_;
  return {vertices_.data(),        cells_.cells(),    edges_.cells(), planes_.data(),   rest_.data(),
          vertex_area_.data(),     edge_area_.data(), table,          features_.data(), buried_edges_.data(),
          buried_vertices_.data(), area_caps_.data(), bits_for(most), crowded_at_rest_, island_of_};
}

void BroadPhase::divide(const std::uint8_t* awake, const int* island_of) {
  awake_ = awake;
  island_of_ = island_of;
}

void BroadPhase::refocus(bool some_asleep, bool woke) {
  some_asleep_ = some_asleep;
  if (woke) {
    append(dormant_, candidates_);
    dormant_.resize(0);
    if (std::exchange(missed_sleepers_, false)) margins_.between = 0;
  }
  if (some_asleep) set_sleepers_aside();
}

void BroadPhase::set_sleepers_aside() {
  const CollisionShapes shapes = this->shapes();
  earlier_candidates_.swap(candidates_);
  const Key* all = earlier_candidates_.data();
  for (const bool awake : {false, true}) {
    collect(device(), earlier_candidates_.count(), candidates_, [=] YASPS_HD(int i, const KeySink& sink) {
      if (awake == (shapes.table.is_awake(shapes.first_cell(all[i]).body) ||
                    shapes.table.is_awake(shapes.second_cell(all[i]).body)))
        sink.push(all[i]);
    });
    if (!awake) append(candidates_, dormant_);
  }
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
  fitted_.zero(body_bounds_.size());
  built_ = true;
}

BroadPhase::Reach BroadPhase::measure(const Motion& motion) {
  const Cell* vertices = vertices_.data();
  const int* starts = body_starts_.data();
  const Vec3* within = anchor_within_.data();
  const Vec3* between = anchor_between_.data();
  BodyShift* shifts = shifts_.data();
  std::uint8_t* fitted = fitted_.data();
  std::uint8_t* outdated = outdated_.data();
  const double* margins = margins_within_.data();
  const PairTable::View table = shapes().table;
  // A few vertices give a good enough mean; any frame would be correct.
  constexpr int kSamples = 16;
  sum_segments<BodyShift>(
      device(), shifts_.count(),
      [=] YASPS_HD(int body) {
        return Segment{0, starts[body + 1] > starts[body] ? kSamples : 0};
      },
      [=] YASPS_HD(int body, int begin, int end, int stride) {
        const std::int64_t count = starts[body + 1] - starts[body];
        BodyShift sum;
        for (int k = begin; k < end; k += stride) {
          const int v = vertices[starts[body] + k * count / kSamples].corners[0];
          sum = sum + BodyShift{motion.start[v] - within[v], motion.end[v] - motion.start[v]};
        }
        return sum;
      },
      [=] YASPS_HD(int body, const BodyShift& sum) {
        shifts[body] = {sum.before / kSamples, sum.move / kSamples};
        outdated[body] = 0;
        if (table.is_awake(body)) fitted[body] = 0;
      });
  const Cell* planes = planes_.data();
  const int count = vertices_.count();
  return reduce(device(), count + 3 * planes_.count(), Reach{}, Plus{}, [=] YASPS_HD(int i) {
    const Cell cell = i < count ? vertices[i] : planes[(i - count) / 3];
    if (!table.is_awake(cell.body)) return Reach{};
    const int v = cell.corners[i < count ? 0 : (i - count) % 3];
    const auto furthest = [sway = motion.sway_of(v) / 4](Vec3 start, Vec3 move) {
      return is_finite(start + move)
                 ? std::sqrt(greater(squared_norm(start), squared_norm(start + move))) + sway
                 : kInfinity;
    };
    const Vec3 move = motion.end[v] - motion.start[v];
    Reach reach{{0, furthest({}, move)}, furthest(motion.start[v] - between[v], move)};
    // A plane that tilts moves far more than the points that define it.
    if (i >= count && reach.from_anchor > 0) reach.from_anchor = kInfinity;
    if (i < count && table.collides(cell.body, cell.body)) {
      const BodyShift shift = shifts[cell.body];
      reach.from_start.within = furthest({}, move - shift.move);
      reach.outdates_within = !(furthest(motion.start[v] - within[v] - shift.before, move - shift.move) <
                                kUsableMargin * margins[cell.body]);
      if (reach.outdates_within) set_flag(outdated + cell.body);
    }
    return reach;
  });
}

void BroadPhase::refit(const Motion& motion) {
  if (!built_) rebuild(motion.start);
  const CollisionShapes shapes = this->shapes();
  const BodyShift* shifts = shifts_.data();
  const Margins moving = margins_;
  // The boxes of a body at rest must serve later searches too, whatever their margins.
  const Margins resting{useful_margin_, useful_margin_};
  SweptBox* boxes = boxes_.data();
  std::uint8_t* fitted = fitted_.data();
  for_each(device(), vertices_.count(), [=] YASPS_HD(int i) {
    const int v = shapes.vertices[i].corners[0];
    const int body = shapes.vertices[i].body;
    if (fitted[body] != 0) return;
    const Margins margins = shapes.table.is_awake(body) ? moving : resting;
    const ContactBody& own = shapes.table.bodies[body];
    const double radius = own.offset + motion.sway_of(v) / 4;
    boxes[v] = {Box::around(motion.start[v], motion.end[v], radius + own.distance / 2 + margins.between),
                Box::around(motion.start[v], motion.end[v] - shifts[body].move,
                            radius + own.self_distance / 2 + margins.within)};
  });
  Bvh::refit(cells_, edges_, boxes, fitted);
  if (awake_ == nullptr) return;
  for_each(device(), fitted_.count(),
           [=] YASPS_HD(int body) { fitted[body] = shapes.table.is_awake(body) ? 0 : 1; });
}

void BroadPhase::anchor_outdated(const Vec3* positions) {
  const Cell* vertices = vertices_.data();
  const int* starts = body_starts_.data();
  const std::uint8_t* outdated = outdated_.data();
  const double margin = margins_.within;
  double* margins = margins_within_.data();
  Vec3* anchor = anchor_within_.data();
  for_each(device(), vertices_.count(), [=] YASPS_HD(int i) {
    const Cell vertex = vertices[i];
    if (outdated[vertex.body] == 0) return;
    anchor[vertex.corners[0]] = positions[vertex.corners[0]];
    if (i == starts[vertex.body]) margins[vertex.body] = margin;
  });
}

void BroadPhase::sweep(const Motion& motion) {
  const Reach reach = measure(motion);
  const Wanted wanted{reach.outdates_within, !(reach.from_anchor < kUsableMargin * margins_.between),
                      outdated_.data()};
  if (!wanted.within && !wanted.between) return;
  // Steps shrink as Newton's method converges, so after a short one the rest tend to stay in the margin.
  const auto margin_for = [&](double move) { return move < 6 * useful_margin_ ? useful_margin_ : 0; };
  margins_.within = margin_for(reach.from_start.within);
  if (wanted.between) margins_.between = margin_for(reach.from_start.between);
  ++searches_;
  missed_sleepers_ = missed_sleepers_ || (some_asleep_ && wanted.between);
  refit(motion);
  if (wanted.within) anchor_outdated(motion.end);
  if (wanted.between && margins_.between > 0) anchor_between_.assign(motion.end, anchor_between_.size());
  earlier_candidates_.swap(candidates_);
  const BoxSearch search{shapes(),
                         boxes_.data(),
                         cells_.view(),
                         edges_.view(),
                         vertices_.count(),
                         planar_ ? 0 : edges_.size(),
                         planes_.count(),
                         wanted,
                         earlier_candidates_.data(),
                         earlier_candidates_.count()};
  const MayMeet may_meet{shapes(), motion, margins_, wanted};
#ifdef __CUDACC__
  if (device().is_cuda()) {
    const WarpSearch warps(search, 2048 * static_cast<CudaDevice&>(device()).multiprocessors());
    return cuda::collect_if(device(), warps.items(), std::size_t{24} * (search.vertices + search.edges),
                            candidates_, warps, may_meet);
  }
#endif
  const PacketSearch packets{search};
  collect_on_host(
      device(), packets.items(), candidates_, packets, [&](std::vector<Key>& pairs) { may_meet.sift(pairs); },
      kHeavyGrain / 4);
}

std::vector<Key> BroadPhase::find_crossings(const Vec3* positions) {
  measure({positions, positions});
  refit({positions, positions});
  const CollisionShapes shapes = this->shapes();
  const Bvh::View tree = cells_.view();
  const SweptBox* boxes = boxes_.data();
  Buffer<Key> found(device());
  const bool planar = planar_;
  collect(device(), edges_.size(), found, [=] YASPS_HD(int e, const KeySink& sink) {
    const Cell edge = shapes.edges[e];
    const int p = edge.corners[0];
    const int q = edge.corners[1];
    tree.walk_bodies(
        tree.root, BoxPacket<1>(1, [&](int /*lane*/) { return boxes[p].world + boxes[q].world; }),
        [&](int body) { return shapes.table.collides(edge.body, body); },
        [&](int c, int /*leaf*/, unsigned /*hits*/) {
          const Cell cell = shapes.cells[c];
          if (cell.size() < (planar ? 2 : 3) || cell.has(p) || cell.has(q)) return;
          const Vec3 a = positions[cell.corners[0]];
          const Vec3 b = positions[cell.corners[1]];
          // In the plane, an edge stands for an upright triangle that has it as its altitude.
          const Vec3 up{0, 0, planar ? norm(b - a) : 0};
          if (planar ? passes_through(positions[p], positions[q], a + up, a - up, b)
                     : passes_through(positions[p], positions[q], a, b, positions[cell.corners[2]])) {
            sink.push(static_cast<Key>(e) << 32 | static_cast<Key>(c));
          }
        });
  });
  std::vector<Key> crossings = found.download();
  std::sort(crossings.begin(), crossings.end());
  return crossings;
}

}  // namespace yasps

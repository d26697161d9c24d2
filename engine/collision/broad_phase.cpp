// The broad phase's sweep: it measures a motion against the margins of the last search, refits the boxes if
// need be, walks the trees, and drops the pairs that a separating plane keeps apart.

#include "engine/collision/broad_phase.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/collision/clearance.h"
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

// The fraction of a margin that a vertex may use up. The rest is room for round-off.
constexpr double kUsableMargin = 0.99;
// A move of more than this many margins counts as long; see WorldSearch.
constexpr double kLongMove = 6;

void append(const Buffer<Key>& keys, Buffer<Key>& list) {
  const std::size_t size = list.size();
  keys.device().copy(list.extend(size + keys.size()) + size, keys.data(), keys.size() * sizeof(Key));
}

// Filters the pairs whose boxes overlap. A pair stays if it may come within the contact distance during the
// motion, allowing one margin for each of its two sides.
struct MayMeet {
  CollisionShapes shapes;
  Motion motion;
  Wanted wanted;

  YASPS_HD bool operator()(Key key) const {
    const int first = shapes.first_cell(key).body;
    const int second = shapes.second_cell(key).body;
    if (!wanted(first, second)) return true;
    const Margins margins = wanted.margins(shapes.world_of(key));
    const bool is_plane = shapes.kind_of(key) == PairKind::vertex_plane;
    const bool move_apart = shapes.move_apart(first, second);
    if (!is_plane && !move_apart)
      return !stays_far(PairOutline::of(shapes, key, motion, 2 * margins.within, 2 * margins.between), motion,
                        1);
    const PrimitivePair primitives = shapes.pair(key);
    const double reach = primitives.distance + 2 * margins.between;
    MovingPair pair = moving(primitives, motion);
    if (move_apart) return !stays_clear_at_any_times(pair, is_plane, reach);
    pair.offset += reach;
    return plane_distance(pair.x) <= pair.offset || time_of_plane_impact(pair) < 1;
  }

  // Does the same for a list of pairs on the CPU, where bound_gaps tests several at a time. Pairs with a
  // plane, and those between islands that move at their own paces, still go through the test above.
  void sift(std::vector<Key>& pairs) const {
    std::vector<double> bounds(pairs.size());
    for (std::size_t begin = 0, end = 0; begin < pairs.size(); begin = end) {
      const int world = shapes.world_of(pairs[begin]);
      while (end < pairs.size() && shapes.world_of(pairs[end]) == world) ++end;
      const Margins margins = wanted.margins(world);
      bound_gaps(shapes, motion, std::span(pairs).subspan(begin, end - begin), bounds.data() + begin,
                 wanted.worlds[world].within != 0 ? 2 * margins.within : kInfinity,
                 wanted.worlds[world].between != 0 ? 2 * margins.between : kInfinity);
    }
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

BroadPhase::BroadPhase(Device& device, const CollisionLists& lists, const PairTable& table)
    : table_(&table),
      each_(lists.each),
      useful_margins_(device, lists.margins),
      planar_(lists.planar),
      vertices_(device, lists.vertices),
      body_starts_(device),
      planes_(device, lists.planes),
      rest_(device, lists.rest),
      vertex_area_(device, lists.vertex_area),
      edge_area_(device, lists.edge_area),
      features_(device, lists.features),
      buried_edges_(device, lists.buried_edges),
      buried_vertices_(device, lists.buried_vertices),
      area_caps_(device, lists.area_caps),
      cells_(device, lists.cells, count_of(table.bodies()), table.worlds()),
      edges_(device, lists.edges, count_of(table.bodies()), table.worlds()),
      body_bounds_(device, table.bodies().size()),
      shifts_(device, table.bodies().size()),
      boxes_(device, lists.rest.size()),
      candidates_(device),
      earlier_candidates_(device),
      dormant_(device),
      anchor_within_(device, lists.rest),
      anchor_between_(device, lists.rest),
      world_searches_(device, table.worlds()),
      margins_between_(device),
      missed_(device),
      margins_within_(device),
      outdated_(device, table.bodies().size()),
      fitted_(device),
      kept_(device, table.bodies().size()) {
  fitted_.zero(table.bodies().size());
  forget();
  std::vector<int> starts(table.bodies().size() + 1);
  for (const Cell& vertex : lists.vertices) ++starts[vertex.body + 1];
  for (std::size_t body = 1; body < starts.size(); ++body) starts[body] += starts[body - 1];
  body_starts_.upload(starts);
  if (shapes().key_bits() > 60) throw ModelError("the collision mesh has more than 2^28 primitives");
  if (std::ranges::any_of(table.bodies(), [](const ContactBody& body) { return body.offset > 0; }))
    find_crowding();
}

void BroadPhase::forget() {
  margins_between_.zero(world_searches_.size());
  margins_within_.zero(shifts_.size());
  missed_.zero(shifts_.size());
  outdate_trees();
}

// Sets CollisionShapes::crowded_at_rest, by looking for any pair whose offset must be reduced at rest.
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
  const int most = std::max({each_.vertices, each_.cells, each_.edges, each_.planes});
  PairTable::View table = table_->on_device();
  table.awake = awake_;
  table.shares = shares_;
  return {vertices_.data(),
          cells_.cells(),
          edges_.cells(),
          planes_.data(),
          rest_.data(),
          vertex_area_.data(),
          edge_area_.data(),
          table,
          features_.data(),
          buried_edges_.data(),
          buried_vertices_.data(),
          area_caps_.data(),
          bits_for(most),
          crowded_at_rest_,
          island_of_,
          clock_of_,
          each_,
          table_->worlds() == 1 ? 0 : bits_for(table_->worlds() - 1)};
}

void BroadPhase::divide(const std::uint8_t* awake, const int* island_of) {
  awake_ = awake;
  island_of_ = island_of;
}

void BroadPhase::refocus(bool some_asleep, bool woke) {
  if (woke) {
    append(dormant_, candidates_);
    dormant_.resize(0);
  }
  if (some_asleep) set_sleepers_aside();
}

// Moves the candidates in which neither body is awake to `dormant_`, where no later test pays for them.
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

Wanted BroadPhase::measure(const Motion& motion, const std::uint8_t* chosen) {
  const Cell* vertices = vertices_.data();
  const int* starts = body_starts_.data();
  const Vec3* within = anchor_within_.data();
  const Vec3* between = anchor_between_.data();
  BodyShift* shifts = shifts_.data();
  std::uint8_t* fitted = fitted_.data();
  std::uint8_t* outdated = outdated_.data();
  const double* margins = margins_within_.data();
  const double* margins_between = margins_between_.data();
  const double* useful_margins = useful_margins_.data();
  const std::uint8_t* missed = missed_.data();
  WorldSearch* worlds = world_searches_.data();
  const PairTable::View table = shapes().table;
  // First, each body's mean displacement. A few vertices give a good enough mean, since any frame would be
  // correct.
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
        if (body % table.bodies_in_world == 0) worlds[table.world_of(body)] = {};
        if (table.is_awake(body)) fitted[body] = 0;
      });
  const Cell* planes = planes_.data();
  const int count = vertices_.count();
  // Then, for every vertex and every point of a plane, whether its path leaves the margin around its anchor.
  const Reach any = reduce(device(), count + 3 * planes_.count(), Reach{}, Plus{}, [=] YASPS_HD(int i) {
    const Cell cell = i < count ? vertices[i] : planes[(i - count) / 3];
    if (!table.is_awake(cell.body) || (chosen != nullptr && chosen[cell.body] == 0)) return Reach{};
    const int v = cell.corners[i < count ? 0 : (i - count) % 3];
    // Distance is convex along a straight path, so it is greatest at an end. A curved path strays from that
    // by t (1 - t) times its sway, which is at most a quarter of it.
    const auto furthest = [sway = motion.sway_of(v) / 4](Vec3 start, Vec3 move) {
      return is_finite(start + move)
                 ? std::sqrt(greater(squared_norm(start), squared_norm(start + move))) + sway
                 : kInfinity;
    };
    const Vec3 move = motion.end[v] - motion.start[v];
    const int world = table.world_of(cell.body);
    WorldSearch& search = worlds[world];
    const auto raise = [](std::uint8_t& flag, bool holds) {
      if (holds) set_flag(&flag);
      return holds;
    };
    const double long_move = kLongMove * useful_margins[world];
    const double from_anchor = furthest(motion.start[v] - between[v], move);
    raise(search.is_long_between, !(furthest({}, move) < long_move));
    // A plane that tilts moves far more than the points that define it, so any move of one asks for a search.
    Reach reach{false, raise(search.between, missed[cell.body] != 0 || (i >= count && from_anchor > 0) ||
                                                 !(from_anchor < kUsableMargin * margins_between[world]))};
    if (i < count && table.collides(cell.body, cell.body)) {
      const BodyShift shift = shifts[cell.body];
      raise(search.is_long_within, !(furthest({}, move - shift.move) < long_move));
      reach.within =
          raise(search.within, !(furthest(motion.start[v] - within[v] - shift.before, move - shift.move) <
                                 kUsableMargin * margins[cell.body]));
      raise(outdated[cell.body], reach.within);
    }
    return reach;
  });
  return {any.within, any.between, worlds, useful_margins, outdated, table.bodies_in_world};
}

void BroadPhase::refit(const Motion& motion, const Wanted& wanted) {
  if (!built_) rebuild(motion.start);
  const CollisionShapes shapes = this->shapes();
  const BodyShift* shifts = shifts_.data();
  SweptBox* boxes = boxes_.data();
  std::uint8_t* fitted = fitted_.data();
  std::uint8_t* kept = kept_.data();
  for_each(device(), kept_.count(), [=] YASPS_HD(int body) {
    const WorldSearch search = wanted.worlds[shapes.table.world_of(body)];
    kept[body] = fitted[body] != 0 || search.within + search.between == 0 ? 1 : 0;
    if (kept[body] == 0 && !shapes.table.is_awake(body)) fitted[body] = 1;
  });
  for_each(device(), vertices_.count(), [=] YASPS_HD(int i) {
    const int v = shapes.vertices[i].corners[0];
    const int body = shapes.vertices[i].body;
    if (kept[body] != 0) return;
    const int world = shapes.table.world_of(body);
    // The boxes of a sleeping body are not made again, so they get the widest margin that a later search may
    // use.
    const Margins margins = shapes.table.is_awake(body)
                                ? wanted.margins(world)
                                : Margins{wanted.useful_margins[world], wanted.useful_margins[world]};
    const ContactBody& own = shapes.table.bodies[body];
    // Each side of a pair takes half of the contact distance. A pair uses the lesser of its bodies'
    // distances, so the two halves always cover it.
    const double radius = own.offset + motion.sway_of(v) / 4;
    boxes[v] = {Box::around(motion.start[v], motion.end[v], radius + own.distance / 2 + margins.between),
                Box::around(motion.start[v], motion.end[v] - shifts[body].move,
                            radius + own.self_distance / 2 + margins.within)};
  });
  Bvh::refit(cells_, edges_, boxes, kept);
}

void BroadPhase::anchor(const Vec3* positions, const Wanted& wanted) {
  const CollisionShapes shapes = this->shapes();
  const int count = vertices_.count();
  const int* starts = body_starts_.data();
  double* margins_within = margins_within_.data();
  double* margins_between = margins_between_.data();
  std::uint8_t* missed = missed_.data();
  Vec3* within = anchor_within_.data();
  Vec3* between = anchor_between_.data();
  for_each(device(), count + 3 * planes_.count(), [=] YASPS_HD(int i) {
    const Cell cell = i < count ? shapes.vertices[i] : shapes.planes[(i - count) / 3];
    const int v = cell.corners[i < count ? 0 : (i - count) % 3];
    const int world = shapes.table.world_of(cell.body);
    const bool is_first = i == starts[cell.body] && i < count;
    if (wanted.searches_within(cell.body)) {
      within[v] = positions[v];
      if (is_first) margins_within[cell.body] = wanted.margins(world).within;
    }
    if (!wanted.searches_between(cell.body)) return;
    between[v] = positions[v];
    if (is_first)
      missed[cell.body] = (shapes.table.bodies[cell.body].movable || shapes.table.bodies[cell.body].yields) &&
                                  !shapes.table.is_awake(cell.body)
                              ? 1
                              : 0;
    if (i < count && i == world * shapes.each.vertices)
      margins_between[world] = wanted.margins(world).between;
  });
}

void BroadPhase::sweep(const Motion& motion, const std::uint8_t* chosen) {
  const Wanted wanted = measure(motion, chosen);
  if (!wanted.within && !wanted.between) return;
  ++searches_;
  refit(motion, wanted);
  anchor(motion.end, wanted);
  earlier_candidates_.swap(candidates_);
  const BoxSearch search{shapes(),
                         boxes_.data(),
                         cells_.view(),
                         edges_.view(),
                         vertices_.count(),
                         planar_ ? 0 : edges_.size(),
                         wanted,
                         earlier_candidates_.data(),
                         earlier_candidates_.count()};
  const MayMeet may_meet{shapes(), motion, wanted};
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
  const Wanted wanted = measure({positions, positions}, nullptr);
  // Flag every world as searching, so that all of them get their boxes.
  device().fill(world_searches_.data(), 1, world_searches_.size() * sizeof(WorldSearch));
  refit({positions, positions}, wanted);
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
        tree.nodes_of(shapes.table.world_of(edge.body)),
        BoxPacket<1>(1, [&](int /*lane*/) { return boxes[p].world + boxes[q].world; }),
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

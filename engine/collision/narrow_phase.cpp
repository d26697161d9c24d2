// The exact tests of candidates: each contact's closest features, reach and weight, and each pair's safe
// time. The classification by closest features and the mollifier of parallel edges are those of IPC (Li et
// al. 2020).

#include "engine/collision/narrow_phase.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// A pair that keeps this fraction of its contact distance throughout a motion never limits the step, since
// safe_time asks it to keep at most 0.3.
constexpr float kHarmlessGap = 0.5F;
// A share of the contact distance; see is_due_to_crush. It is ten times the gap at which the barrier is
// stiffened at once, since a better linear solve adds no energy and so is tried first.
constexpr double kCrushedGap = 1e-3;

YASPS_HD void swap_corners(Contact& contact, int i, int j) {
  exchange_values(contact.vertices[i], contact.vertices[j]);
  exchange_values(contact.weights[i], contact.weights[j]);
}

// Reorders the corners of two edges so that the closest features come first, as Contact describes, and
// returns the stencil. Mollified edges keep all four corners, because the mollifier depends on them.
YASPS_HD Stencil arrange_edges(Contact& contact, bool mollified) {
  if (contact.weights[0] == 0) swap_corners(contact, 0, 1);
  if (contact.weights[2] == 0) swap_corners(contact, 2, 3);
  if (contact.weights[1] != 0 && contact.weights[3] == 0) {
    swap_corners(contact, 0, 2);
    swap_corners(contact, 1, 3);
    exchange_values(contact.bodies[0], contact.bodies[1]);
    for (double& weight : contact.weights) weight = -weight;
    contact.normal = -contact.normal;
    contact.side = -1;
  }
  contact.ends = (contact.weights[1] == 0 ? 1 : 0) + (contact.weights[3] == 0 ? 1 : 0);
  if (mollified || contact.ends == 0) return Stencil::edge_edge;
  contact.threshold = 0;
  swap_corners(contact, 1, 2);
  swap_corners(contact, 2, 3);
  return contact.ends == 1 ? Stencil::point_edge : Stencil::point_point;
}

// Does the same for a point and a cell, by moving the corners that have no weight to the end.
YASPS_HD Stencil arrange_point(Contact& contact) {
  if (contact.weights[2] == 0) swap_corners(contact, 2, 3);
  if (contact.weights[1] == 0) swap_corners(contact, 1, 2);
  if (contact.weights[2] == 0) swap_corners(contact, 2, 3);
  return contact.weights[2] == 0 ? Stencil::point_point
                                 : (contact.weights[3] == 0 ? Stencil::point_edge : Stencil::point_triangle);
}

// The area by which a pair's barrier is weighted, so that contact does not get stiffer as a mesh is refined.
// It is a quarter of the vertex's area, or of the two edges' summed, and the finer side caps the coarser.
YASPS_HD double area_of(const CollisionShapes& shapes, Key key, const PrimitivePair& pair) {
  if (pair.kind == PairKind::edge_edge)
    return lesser(shapes.edge_area[shapes.first_of(key)], shapes.edge_area[shapes.second_of(key)]) / 2;
  double other = pair.kind == PairKind::vertex_plane ? kInfinity : shapes.area_cap(pair.bodies);
  if (other > 0) return lesser(shapes.vertex_area[pair.vertices[0]], other) / 4;
  for (int k = 1; k < 4; ++k)
    other = k < pair.shape.corners() ? greater(other, shapes.vertex_area[pair.vertices[k]]) : other;
  return lesser(shapes.vertex_area[pair.vertices[0]], other) / 4;
}

// The gap at which the pair starts to push. That is the contact distance, or its share that is in use, with
// three exceptions. Parts of one body that are near each other at rest get half of their gap at rest, so that
// a body at rest does not feel itself. A buried feature (see SmoothFeatures) gets a tiny reach: it must still
// repel whatever CCD could stop at it, but only once the features around it have failed to. On a body that
// deforms they fail wherever it bulges, so there the reach is not quite so tiny. Where such a body is
// overhung, its flat vertices cannot be buried. The whole pair's reach is then narrowed instead, which leaves
// only a slight bump at each of them.
YASPS_HD double reach_of(const CollisionShapes& shapes, Key key, const PrimitivePair& pair) {
  constexpr double kBuriedReach = 1e-3;
  constexpr double kSoftBuriedReach = 1e-2;
  if (pair.bodies[0] == pair.bodies[1]) {
    const double apart = shapes.distance_at_rest(pair);
    const bool is_near = apart < 2 * shapes.table.bodies[pair.bodies[0]].offset + pair.distance;
    return is_near && apart > pair.offset ? lesser(pair.distance, (apart - pair.offset) / 2) : pair.distance;
  }
  const double share = shapes.table.share(pair.bodies[0], pair.bodies[1]);
  if (shapes.features == nullptr || pair.kind == PairKind::vertex_plane) return share * pair.distance;
  const bool is_edges = pair.kind == PairKind::edge_edge;
  const auto share_for = [&](int side) {
    const int body = pair.bodies[side];
    const int other = pair.bodies[1 - side];
    if (!shapes.table.is_smooth(body, other)) return share;
    const int index = side == 0 ? shapes.first_of(key) : shapes.second_of(key);
    const bool is_buried =
        is_edges ? shapes.buried_edges[index] != 0 : side == 0 && shapes.buried_vertices[index] != 0;
    if (shapes.table.is_overhung(body, other))
      return lesser(is_buried && is_edges ? kBuriedReach : kSoftBuriedReach, share);
    if (!is_buried) return share;
    return shapes.table.bodies[body].soft_breadth == 0 ? kBuriedReach * share
                                                       : lesser(kSoftBuriedReach, share);
  };
  return lesser(share_for(0), share_for(1)) * pair.distance;
}

// Fills in the contact and its stencil, for the corners at `x`. Returns false, and fills in nothing, if the
// pair is beyond its reach and is not wanted `anyway`.
YASPS_HD bool classify(const CollisionShapes& shapes, Key key, const PrimitivePair& pair, const Vec3* x,
                       bool anyway, Contact& contact, Stencil& stencil) {
  const int* v = pair.vertices;
  const bool plane = pair.kind == PairKind::vertex_plane;
  const Closest found = plane ? closest_point_plane(x) : closest(pair.shape, x);
  const double distance = plane ? plane_distance(x) : norm(found.separation);
  if (!anyway && !(distance < pair.offset + pair.distance)) return false;
  const double reach = reach_of(shapes, key, pair);
  if (!anyway && !(distance < pair.offset + reach)) return false;
  const double* w = found.weights;
  contact = {{v[0], v[1], v[2], v[3]},
             {pair.bodies[0], pair.bodies[1]},
             {w[0], w[1], w[2], w[3]},
             plane ? normalized(cross(x[2] - x[1], x[3] - x[1])) : found.separation / distance,
             distance - pair.offset,
             pair.offset,
             reach,
             area_of(shapes, key, pair),
             0,
             0,
             1,
             key};
  if (pair.kind == PairKind::edge_edge) {
    // IPC's threshold for the mollifier: a thousandth of the product of the squared lengths at rest.
    contact.threshold = 1e-3 * squared_norm(shapes.rest[v[1]] - shapes.rest[v[0]]) *
                        squared_norm(shapes.rest[v[3]] - shapes.rest[v[2]]);
    stencil = arrange_edges(contact, squared_norm(cross(x[1] - x[0], x[3] - x[2])) < contact.threshold);
  } else {
    stencil = plane ? Stencil::point_plane : arrange_point(contact);
  }
  for (int k = 2; k < 4; ++k)
    contact.vertices[k] = k < arity_of(stencil) ? contact.vertices[k] : contact.vertices[0];
  return true;
}

YASPS_HD bool classify(const CollisionShapes& shapes, Key key, const Vec3* positions, bool anyway,
                       Contact& contact, Stencil& stencil) {
  const PrimitivePair pair = shapes.pair_of_any_kind(key);
  const int* v = pair.vertices;
  const Vec3 x[4] = {positions[v[0]], positions[v[1]], positions[v[2]], positions[v[3]]};
  return classify(shapes, key, pair, x, anyway, contact, stencil);
}

// Lists the *terms* of the barrier that a candidate gives. Most give one or none. Against a smooth mesh, a
// candidate also gives the corrections that its cell owns; see CellFeatures.
//
// From the highest bits down, a term holds its stencil, the key of its pair, and one bit that is set if it is
// subtracted. So terms sort by stencil, and those that cancel end up next to each other.
struct TermWriter {
  const CollisionShapes& shapes;
  const Vec3* positions;
  const KeySink& sink;

  YASPS_HD void push(Stencil stencil, Key key, bool subtracts) const {
    sink.push((static_cast<Key>(stencil) << shapes.key_bits() | key) << 1 | (subtracts ? 1 : 0));
  }

  YASPS_HD void write(Key candidate) const {
    Contact contact;
    Stencil stencil{};
    if (!classify(shapes, candidate, positions, false, contact, stencil) ||
        shapes.are_at_different_times(contact.bodies[0], contact.bodies[1]))
      return;
    if (shapes.features == nullptr || shapes.kind_of(candidate) != PairKind::vertex_cell ||
        contact.bodies[0] == contact.bodies[1] ||
        !shapes.table.is_smooth(contact.bodies[1], contact.bodies[0]) ||
        shapes.features[shapes.second_of(candidate)].vertices[0] < 0)
      return push(stencil, candidate, false);
    const int point = shapes.first_of(candidate);
    const Cell cell = shapes.second_cell(candidate);
    const CellFeatures features = shapes.features[shapes.second_of(candidate)];
    // Bit k is set if corner k of the cell is part of the closest feature.
    int closest_corners = 0;
    for (int k = 0; k < 9; ++k) {
      if (k / 3 + 1 < arity_of(stencil) && cell.corners[k % 3] == contact.vertices[k / 3 + 1])
        closest_corners |= 1 << k % 3;
    }
    // If the closest feature is the whole cell, the term is the cell's own. Otherwise it is listed under the
    // key of the edge or vertex that is closest, so that it can cancel against corrections from other cells.
    if (arity_of(stencil) == cell.size() + 1) push(stencil, candidate, false);
    for (int k = 0; k < cell.size(); ++k) {
      const int next = (k + 1) % 3;
      // The net count of the edge from corner k, and of corner k: one if it is the closest feature, plus this
      // cell's correction for it. Where the two cancel, nothing is written.
      const int edge = (cell.size() == 3 && closest_corners == (1 << k | 1 << next) ? 1 : 0) -
                       (features.own_edges >> k & 1);
      const int vertex = (closest_corners == 1 << k ? 1 : 0) +
                         (cell.size() == 3 ? 1 : -1) * (features.own_vertices >> k & 1);
      if (edge != 0)
        write_edge(point, features.edges[k], cell.corners[k], features.vertices[k], features.vertices[next],
                   edge < 0);
      for (int copy = 0; copy < vertex * vertex && copy < 2; ++copy)
        write_vertex(point, features.vertices[k], vertex < 0);
    }
  }

  // A point against an edge of a cell. `first` and `second` are the edge's ends in the list of vertices, and
  // `first_slot` is the first one's number in the full mesh.
  YASPS_HD void write_edge(int point, int edge, int first_slot, int first, int second, bool subtracts) const {
    const Key key = shapes.key(PairKind::vertex_edge, point, edge);
    Contact contact;
    Stencil stencil{};
    if (!classify(shapes, key, positions, false, contact, stencil)) return;
    if (stencil == Stencil::point_edge) return push(stencil, key, subtracts);
    write_vertex(point, contact.vertices[1] == first_slot ? first : second, subtracts);
  }

  YASPS_HD void write_vertex(int point, int vertex, bool subtracts) const {
    const Key key = shapes.key(PairKind::vertex_vertex, point, vertex);
    const PrimitivePair pair = shapes.pair_of_any_kind(key);
    if (norm(positions[pair.vertices[0]] - positions[pair.vertices[1]]) <
        pair.offset + reach_of(shapes, key, pair))
      push(Stencil::point_point, key, subtracts);
  }
};

// How many times the term at `first` is added, less how many times it is subtracted. Only the first of a run
// of equal terms gets that count, and the others get zero.
YASPS_HD int net_weight(const Key* terms, int count, int first) {
  if (first > 0 && terms[first - 1] >> 1 == terms[first] >> 1) return 0;
  int weight = 0;
  for (int k = first; k < count && terms[k] >> 1 == terms[first] >> 1; ++k)
    weight += (terms[k] & 1) != 0 ? -1 : 1;
  return weight;
}

// The time up to which a pair's motion is safe. It leaves `path.sway` as the part of the sway whose direction
// is not known.
YASPS_HD double safe_time(const PrimitivePair& pair, const Motion& motion, MovingPair& path) {
  path.ample = 0.3 * pair.distance;  // so that one step brings a far pair into contact
  const bool is_plane = pair.kind == PairKind::vertex_plane;
  if (path.sway == 0) return is_plane ? time_of_plane_impact(path) : time_of_impact(path);
  const Bulges bulges = take_bulges(pair, motion, path);
  return is_plane ? time_of_plane_impact(path, bulges.of[0]) : time_of_impact<true>(path, bulges);
}

// Whether the pair would get at least twice as far, or all the way, if its paths went straight on along their
// starting tangents.
YASPS_HD bool is_held_by_bend(const PrimitivePair& pair, const Motion& motion, double time) {
  MovingPair path = moving(pair, motion);
  if (path.sway == 0) return false;
  for (int k = 0; k < 4; ++k) path.move[k] += motion.sway[pair.vertices[k]].bulge;
  path.sway = 0;
  return safe_time(pair, motion, path) >= lesser(2 * time, 1.0);
}

YASPS_HD double starting_gap(const PrimitivePair& pair, const MovingPair& path) {
  const bool is_plane = pair.kind == PairKind::vertex_plane;
  return (is_plane ? plane_distance(path.x) : norm(closest(pair.shape, path.x).separation)) - pair.offset;
}

// The pair's safe time. One below 1 is rounded down, to store three flags in its last bits. So one atomic
// minimum finds both the earliest time and the reason for it; see NarrowPhase::is_due_to_sway.
YASPS_HD double flagged_time(const CollisionShapes& shapes, const PrimitivePair& pair, const Motion& motion,
                             MovingPair& path) {
  double time = safe_time(pair, motion, path);
  if (!(time < 1)) return time;
  const double gap = starting_gap(pair, path);
  const bool is_crushed =
      gap < kCrushedGap * shapes.table.share(pair.bodies[0], pair.bodies[1]) * pair.distance;
  const int flags = (time * path.sway > 0.3 * gap ? 1 : 0) + (is_held_by_bend(pair, motion, time) ? 2 : 0) +
                    (is_crushed ? 4 : 0);
  std::uint64_t bits = NarrowPhase::bits_of(time);
  if (bits >= 8) bits -= (bits - flags) % 8;
  memcpy(&time, &bits, sizeof(bits));
  return time;
}

// Classifies a pair at the end of its own safe time; see NarrowPhase::find_obstacles.
YASPS_HD bool classify_at_impact(const CollisionShapes& shapes, Key key, const Motion& motion, bool anyway,
                                 Contact& contact) {
  const PrimitivePair pair = shapes.pair(key);
  MovingPair path = moving(pair, motion);
  const double time = safe_time(pair, motion, path);
  Vec3 x[4];
  for (int k = 0; k < 4; ++k) x[k] = path.x[k] + time * path.move[k];
  Stencil stencil{};
  if (!classify(shapes, key, pair, x, anyway, contact, stencil)) return false;
  const double skew = squared_norm(cross(x[1] - x[0], x[3] - x[2]));
  if (skew < contact.threshold) contact.area *= (2 - skew / contact.threshold) * skew / contact.threshold;
  contact.gap = starting_gap(pair, path);
  return true;
}

}  // namespace

NarrowPhase::Impact NarrowPhase::earliest_impact(const Motion& motion, int island) const {
  const CollisionShapes shapes = broad_->shapes();
  const NearCandidates::List near = near_.find(motion, kHarmlessGap);
  return reduce(
      broad_->device(), near.most, Impact{}, Least{},
      [=] YASPS_HD(int i) {
        if (i >= *near.count) return Impact{};
        const PrimitivePair pair = shapes.pair(near.keys[i]);
        if (island >= 0 && shapes.island_of != nullptr && shapes.island_of[pair.bodies[0]] != island &&
            shapes.island_of[pair.bodies[1]] != island)
          return Impact{};
        MovingPair path = moving(pair, motion);
        return Impact{flagged_time(shapes, pair, motion, path), near.keys[i]};
      },
      kHeavyGrain);
}

bool NarrowPhase::bound_bodies(const Motion& motion, const IslandJoiner& joiner, double* times) const {
  const CollisionShapes shapes = broad_->shapes();
  // A pair between two islands joins them, unless it stays clear whichever parts of their steps they take.
  const NearCandidates::List near = near_.find(motion, kHarmlessGap, &joiner);
  const auto bound_pair = [=] YASPS_HD(int i) {
    if (i >= *near.count) return 0;
    const PrimitivePair pair = shapes.pair(near.keys[i]);
    const int a = pair.bodies[0];
    const int b = pair.bodies[1];
    if (shapes.are_at_different_times(a, b)) return 0;
    const bool meet = may_join(shapes, joiner, a, b);
    MovingPair path = moving(pair, motion);
    const bool is_plane = pair.kind == PairKind::vertex_plane;
    if (meet && stays_clear_at_any_times(path, is_plane, pair.distance)) return 0;
    if (const double time = flagged_time(shapes, pair, motion, path); time < 1)
      atomic_lower(times + (shapes.table.is_awake(a) ? a : b), time);
    return meet && joiner.join(a, b) ? 1 : 0;
  };
  return reduce(broad_->device(), near.most, 0, Greatest{}, bound_pair, kHeavyGrain) == 1;
}

void NarrowPhase::find_obstacles(const Motion& motion, const Buffer<Key>& kept, Buffer<Key>& pairs,
                                 Buffer<Contact>& obstacles) const {
  Device& device = broad_->device();
  const CollisionShapes shapes = broad_->shapes();
  const Key* candidates = broad_->candidates().data();
  const Key* old = kept.data();
  const int old_count = kept.count();
  collect(device, old_count + broad_->candidates().count(), pairs, [=] YASPS_HD(int i, const KeySink& sink) {
    if (i < old_count) return sink.push(old[i]);
    const Key key = candidates[i - old_count];
    Contact contact;
    if (find_sorted(old, old_count, key) < 0 && classify_at_impact(shapes, key, motion, false, contact))
      sink.push(key);
  });
  device.sort(pairs.data(), nullptr, pairs.count(), shapes.key_bits());
  const Key* keys = pairs.data();
  Contact* contacts = obstacles.resize(pairs.size());
  for_each(
      device, pairs.count(),
      [=] YASPS_HD(int i) { classify_at_impact(shapes, keys[i], motion, true, contacts[i]); }, kHeavyGrain);
}

PrimitivePair NarrowPhase::describe(Key pair) const {
  const CollisionShapes shapes = broad_->shapes();
  Buffer<PrimitivePair> result(broad_->device(), 1);
  PrimitivePair* place = result.data();
  for_each(broad_->device(), 1, [=] YASPS_HD(int /*i*/) { *place = shapes.pair(pair); });
  return result.read(0);
}

void NarrowPhase::find_contacts(const Vec3* positions) {
  Device& device = broad_->device();
  const CollisionShapes shapes = broad_->shapes();
  const int shift = shapes.key_bits();
  // The cheap test lets through a little more than the contact distance, so that the exact one decides any
  // case that round-off could.
  const NearCandidates::List near = near_.find({positions, positions}, 1.01F);
  collect(device, near.most, keys_, [=] YASPS_HD(int i, const KeySink& sink) {
    if (i < *near.count) TermWriter{shapes, positions, sink}.write(near.keys[i]);
  });
  const int count = keys_.count();
  device.sort(keys_.data(), nullptr, count, shift + 4);
  const Key* terms = keys_.data();
  // `ranks` gives each term that does not cancel its place among the contacts. If there are no corrections,
  // every term is a contact and keeps its place.
  int* ranks = shapes.features == nullptr || count == 0 ? nullptr : ranks_.resize(count + 1);
  if (ranks != nullptr) {
    for_each(device, count, [=] YASPS_HD(int i) { ranks[i] = net_weight(terms, count, i) != 0 ? 1 : 0; });
    device.exclusive_scan(ranks, count + 1);
  }
  Contact* contacts = contacts_.resize(count);
  int* starts = starts_.resize(kStencils + 1);
  for_each(
      device, count == 0 ? 0 : greater(count, kStencils + 1),
      [=] YASPS_HD(int i) {
        const auto rank = [=](int term) { return ranks == nullptr ? term : ranks[term]; };
        if (i <= kStencils)
          starts[i] = rank(lower_bound_index(terms, 0, count, static_cast<Key>(i) << (shift + 1)));
        if (i >= count || rank(i + 1) == rank(i)) return;
        Contact contact;
        Stencil stencil{};
        classify(shapes, terms[i] >> 1 & ((Key{1} << shift) - 1), positions, true, contact, stencil);
        if (ranks != nullptr) contact.area *= net_weight(terms, count, i);
        contacts[rank(i)] = contact;
      },
      kHeavyGrain);

  firsts_.fill(0);
  if (count > 0) device.copy(firsts_.data(), starts, sizeof(firsts_));
  contacts_.extend(firsts_.back());
}

}  // namespace yasps

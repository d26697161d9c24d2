#include "engine/simulation/easing/whole_shifts.h"

#include <algorithm>
#include <map>

#include "engine/geometry/box_pairs.h"
#include "engine/simulation/easing/clearing_shift.h"

namespace yasps {
namespace {

// normal · (the first cluster's shift - the second's) is at least `least`.
struct ShiftBound {
  std::array<int, 2> clusters;
  Vec3 normal;
  double least;
  double tolerance;
  double push = 0;  // its multiplier
};

class WholeShifts {
 public:
  WholeShifts(const StartGeometry& geometry, const ShiftRules& rules)
      : geometry_(geometry), rules_(rules), clearing_(geometry), shifts_(geometry.bodies.size() + 1) {}

  // Each round bounds the pairs that are too near, and finds the least shifts within all bounds so far.
  std::optional<BodyPairs> solve(const BodyPairs& faulty) {
    constexpr int kMostRounds = 30;
    BodyPairs near = faulty;
    for (int round = 0; !near.empty(); ++round) {
      if (round == kMostRounds) return std::nullopt;
      for (const auto& [a, b] : near) {
        if (!bound(a, b)) return std::nullopt;
      }
      if (!find_least_shifts() && !push_outward()) return std::nullopt;
      near = find_near();
    }
    return left_;
  }

  Vec3 shift_of(int body) const { return shifts_[cluster_of(body)]; }

 private:
  // The last stands for all that cannot move.
  int ground() const { return count_of(shifts_) - 1; }
  int cluster_of(int body) const {
    return geometry_.bodies[body].cluster < 0 ? ground() : geometry_.bodies[body].cluster;
  }
  double gap(int a, int b) const { return rules_.gap_share * geometry_.gap(a, b); }

  // With the one that is to go up first, and a plane second.
  std::pair<int, int> ordered(int a, int b) const {
    const bool swaps =
        geometry_.bodies[a].is_plane || (!geometry_.bodies[b].is_plane && cluster_of(b) != ground());
    return swaps ? std::pair(b, a) : std::pair(a, b);
  }

  bool bound(int lower, int higher) {
    const auto [a, b] = ordered(lower, higher);
    const StartBody& first = geometry_.bodies[a];
    const StartBody& second = geometry_.bodies[b];
    const bool may_leave = rules_.leaves != ShiftRules::Leaves::none && (first.deforms || second.deforms);
    const double distance = geometry_.offset(a, b) + gap(a, b);
    // A sheet that something pokes through stays where it is, and only bulges.
    const auto is_thin = [](const StartBody& body) { return body.deforms && !body.is_solid; };
    const bool bulges = may_leave && !second.is_plane && (is_thin(first) || is_thin(second));
    const double size = std::min(first.size, second.is_plane ? kInfinity : second.size);
    const double limit = 2 * distance + (bulges ? 0 : rules_.depth_share * size);
    const Vec3 shift = shift_of(a) - shift_of(b);
    std::optional<Vec3> move;
    if (cluster_of(a) != cluster_of(b) && !(may_leave && rules_.leaves == ShiftRules::Leaves::all))
      move = clearing_.find(a, b, shift, distance, limit);
    if (!move) {
      left_.emplace(lower, higher);
      return may_leave;
    }
    if (norm(*move) > 0) {
      const Vec3 normal = normalized(*move);
      bounds_.push_back(
          {{cluster_of(a), cluster_of(b)}, normal, dot(normal, shift + *move), 0.01 * gap(a, b)});
    }
    return true;
  }

  double shortfall(const ShiftBound& bound) const {
    return bound.least - dot(bound.normal, shifts_[bound.clusters[0]] - shifts_[bound.clusters[1]]);
  }

  void push(const ShiftBound& bound, double amount, std::array<bool, 2> moves) {
    const double each = amount / (moves[0] && moves[1] ? 2 : 1);
    if (moves[0]) shifts_[bound.clusters[0]] += each * bound.normal;
    if (moves[1]) shifts_[bound.clusters[1]] -= each * bound.normal;
  }

  // Hildreth's method, over-relaxed.
  bool find_least_shifts() {
    constexpr int kMostSweeps = 2000;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      const double relaxation = sweep < 20 ? 1 : 1.7;
      bool has_settled = true;
      for (ShiftBound& bound : bounds_) {
        const double amount = std::max(relaxation * shortfall(bound), -bound.push);
        has_settled = has_settled && std::fabs(amount) <= bound.tolerance / 10;
        bound.push += amount;
        push(bound, amount, {bound.clusters[0] != ground(), bound.clusters[1] != ground()});
      }
      if (has_settled) return true;
    }
    return false;
  }

  // Those sweeps take the square of a stack's height. This takes few, since it moves only the body of each
  // pair that is further from the ground, but the shifts are not quite the least.
  bool push_outward() {
    constexpr int kMostSweeps = 200;
    std::multimap<int, int> neighbours;
    for (const ShiftBound& bound : bounds_) {
      for (int side = 0; side < 2; ++side) neighbours.emplace(bound.clusters[side], bound.clusters[1 - side]);
    }
    std::vector<int> levels(shifts_.size(), -1);
    for (int root = ground(); root >= 0; --root) {
      std::vector<int> reached(levels[root] < 0 ? 1 : 0, root);
      levels[root] = std::max(levels[root], 0);
      for (std::size_t k = 0; k < reached.size(); ++k) {
        for (auto [next, end] = neighbours.equal_range(reached[k]); next != end; ++next) {
          if (levels[next->second] >= 0) continue;
          levels[next->second] = levels[reached[k]] + 1;
          reached.push_back(next->second);
        }
      }
    }
    std::ranges::stable_sort(
        bounds_, {}, [&](const ShiftBound& b) { return levels[b.clusters[0]] + levels[b.clusters[1]]; });
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      bool holds = true;
      for (const ShiftBound& bound : bounds_) {
        if (shortfall(bound) <= bound.tolerance) continue;
        holds = false;
        const int rise = levels[bound.clusters[0]] - levels[bound.clusters[1]];
        push(bound, shortfall(bound), {rise >= 0, rise <= 0});
      }
      if (holds) return true;
    }
    return false;
  }

  // The pairs that the shifts have left, or brought, much nearer than the gap.
  BodyPairs find_near() {
    std::vector<Bounds> boxes;
    std::vector<int> boxed;
    std::vector<int> planes;
    for (int b = 0; b < count_of(geometry_.bodies); ++b) {
      if (geometry_.bodies[b].is_plane) planes.push_back(b);
      if (geometry_.bodies[b].cells.empty()) continue;
      Bounds box;
      for (const int point : geometry_.bodies[b].points)
        box = box + Bounds{geometry_.x[point], geometry_.x[point]};
      const Vec3 margin = (geometry_.bodies[b].offset + geometry_.bodies[b].reach) * Vec3{1, 1, 1};
      boxes.push_back({box.low + shift_of(b) - margin, box.high + shift_of(b) + margin});
      boxed.push_back(b);
    }
    BodyPairs near;
    const auto test = [&](int lower, int higher) {
      const auto [a, b] = ordered(lower, higher);
      const Vec3 shift = shift_of(a) - shift_of(b);
      if (norm(shift) > 0 && geometry_.collides(a, b) && !left_.contains({lower, higher}) &&
          clearing_.is_within(a, b, shift, geometry_.offset(a, b) + gap(a, b) / 2))
        near.emplace(lower, higher);
    };
    visit_overlaps(boxes, boxes, [&](int i, int j) {
      if (i < j) test(boxed[i], boxed[j]);
      return true;
    });
    for (const int plane : planes) {
      for (const int body : boxed) test(std::min(plane, body), std::max(plane, body));
    }
    return near;
  }

  const StartGeometry& geometry_;
  ShiftRules rules_;
  ClearingShift clearing_;
  std::vector<Vec3> shifts_;  // by cluster
  std::vector<ShiftBound> bounds_;
  BodyPairs left_;
};

}  // namespace

std::optional<BodyPairs> shift_apart(StartGeometry& geometry, const BodyPairs& faulty,
                                     const ShiftRules& rules) {
  WholeShifts shifts(geometry, rules);
  std::optional<BodyPairs> left = shifts.solve(faulty);
  for (int b = 0; left && b < count_of(geometry.bodies); ++b) {
    for (const int point : geometry.bodies[b].points) geometry.x[point] += shifts.shift_of(b);
  }
  return left;
}

}  // namespace yasps

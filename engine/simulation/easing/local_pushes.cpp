#include "engine/simulation/easing/local_pushes.h"

#include <algorithm>
#include <utility>

#include "engine/geometry/topology.h"
#include "engine/simulation/easing/crossing_sides.h"

namespace yasps {
namespace {

// Cells that cross are pushed apart in small steps, so that the line along which they do so shrinks and
// vanishes. Only then are gaps opened, since a vertex that is still behind a surface would be pushed further
// behind it.
class LocalPushes {
 public:
  explicit LocalPushes(StartGeometry& geometry)
      : geometry_(geometry),
        x_(geometry.x),
        start_(geometry.x),
        neighbours_(x_.size()),
        cells_at_(x_.size()),
        body_of_(x_.size()),
        steps_(x_.size()),
        sides_(geometry, neighbours_) {
    for (int b = 0; b < count_of(geometry.bodies); ++b) {
      const StartBody& body = geometry.bodies[b];
      for (const int point : body.points) body_of_[point] = b;
      const auto join = [&](Edge edge) {
        for (int k = 0; k < 2; ++k) neighbours_[edge[k]].push_back(edge[1 - k]);
      };
      std::ranges::for_each(body.edges, join);
      for (const StartCell& cell : body.cells) {
        StartGeometry::for_each_side(cell, join);
        for (const int v : cell.vertices()) cells_at_[v].push_back(count_of(cells_));
        cells_.push_back(&cell);
      }
      if (body.is_plane) planes_.push_back(b);
      widest_ = std::max(widest_, body.offset);
    }
    std::ranges::for_each(neighbours_, sort_unique<int>);
  }

  bool run(const BodyPairs& faulty) {
    constexpr int kMostRounds = 400;
    // After so many, gaps that are open but narrow are left so: there may be no room for more.
    constexpr int kWideningRounds = 40;
    std::vector<bool> is_faulty(geometry_.bodies.size());
    for (const auto& [a, b] : faulty) is_faulty[a] = is_faulty[b] = true;
    for (int c = 0; c < count_of(cells_); ++c) {
      if (is_faulty[cells_[c]->body] && geometry_.bodies[cells_[c]->body].deforms) watched_.push_back(c);
    }
    for (int round = 0, widenings = 0; round < kMostRounds && !is_stuck_; ++round) {
      const bool has_lifted = lift_off_planes();
      const Survey survey = look();
      if (!survey.crossing.empty()) {
        untangle(survey.crossing);
      } else if (!has_lifted &&
                 (survey.narrow.empty() || (!survey.is_closed && widenings >= kWideningRounds))) {
        return true;
      } else {
        for (const NarrowGap& gap : survey.narrow) widen(gap);
        ++widenings;
      }
      sort_unique(next_watched_);
      watched_ = std::exchange(next_watched_, {});
    }
    return false;
  }

 private:
  struct NarrowGap {
    FeatureGap features;
    double wanted;
  };
  struct Survey {
    std::vector<CrossingSides::CellPair> crossing;  // or touching
    std::vector<NarrowGap> narrow;
    bool is_closed = false;  // one of those is within the thickness
  };

  bool can_move(int v) const { return geometry_.bodies[body_of_[v]].deforms && !geometry_.is_held[v]; }
  bool has_moved(int v) const { return max_abs(x_[v] - start_[v]) > 0; }

  void move(int v, Vec3 by) {
    const int b = body_of_[v];
    x_[v] += by;
    drift_ = std::max(drift_, max_abs(x_[v] - boxed_at_[v]));
    const double limit = kEasedShare * geometry_.bodies[b].size + 2 * (widest_ + geometry_.bodies[b].reach);
    is_stuck_ = is_stuck_ || !(norm(x_[v] - start_[v]) <= limit);
    next_watched_.insert(next_watched_.end(), cells_at_[v].begin(), cells_at_[v].end());
  }

  bool lift_off_planes() {
    if (!tree_) build_tree();
    bool has_lifted = false;
    for (const int plane : planes_) {
      const Vec3 normal = geometry_.plane_normal(geometry_.bodies[plane]);
      for (const int c : watched_) {
        const int b = cells_[c]->body;
        if (!geometry_.collides(b, plane)) continue;
        for (const int v : cells_[c]->vertices()) {
          const double gap =
              dot(normal, x_[v] - x_[geometry_.bodies[plane].points[0]]) - geometry_.offset(b, plane);
          if (gap > (has_moved(v) ? 0.5 : 1e-6) * geometry_.gap(b, plane)) continue;
          is_stuck_ = is_stuck_ || !can_move(v);
          move(v, (geometry_.gap(b, plane) - gap) * normal);
          has_lifted = true;
        }
      }
    }
    return has_lifted;
  }

  void build_tree() {
    std::vector<Bounds> boxes;
    for (const StartCell* cell : cells_) boxes.push_back(geometry_.bounds(*cell));
    tree_.emplace(boxes);
    boxed_at_ = x_;
    drift_ = 0;
  }

  Survey look() {
    double cell_size = 0;
    for (const int c : watched_)
      cell_size += max_abs(geometry_.bounds(*cells_[c]).size()) / count_of(watched_);
    if (drift_ > cell_size / 2) build_tree();
    Survey survey;
    for (const int c : watched_) {
      const StartCell& a = *cells_[c];
      const Bounds box = geometry_.bounds(a);
      const double reach = 2 * widest_ + geometry_.bodies[a.body].reach + drift_;
      tree_->walk([&](int node) { return overlap(tree_->nodes()[node].box, box, reach); },
                  [&](int other) {
                    const StartCell& b = *cells_[other];
                    if (!overlap(box, geometry_.bounds(b),
                                 geometry_.offset(a.body, b.body) + geometry_.gap(a.body, b.body)) ||
                        (other <= c && std::ranges::binary_search(watched_, other)) ||
                        std::ranges::find_first_of(a.vertices(), b.vertices()) != a.vertices().end() ||
                        !geometry_.collides(a.body, b.body) || !examine(a, b, survey))
                      return;
                    next_watched_.push_back(c);
                  });
    }
    return survey;
  }

  // The least distance that contact allows, and the one to aim for; see CollisionShapes::offset_at_rest.
  std::pair<double, double> distances_for(const StartCell& a, const StartCell& b,
                                          const FeatureGap& features) const {
    const double offset = geometry_.offset(a.body, b.body);
    const double gap = geometry_.gap(a.body, b.body);
    if (a.body != b.body) return {offset, offset + gap};
    const double apart = measure_features(geometry_.rest, features.vertices, features.shape).distance();
    const double reach = geometry_.contact_distance(a.body, a.body);
    const double least =
        apart < offset + reach && features.shape.corners() > 2 ? std::max(0.0, apart / 2 - reach) : offset;
    const bool are_neighbours = std::ranges::any_of(a.vertices(), [&](int v) {
      return std::ranges::find_first_of(neighbours_[v], b.vertices()) != neighbours_[v].end();
    });
    return {least, are_neighbours ? std::max(least, std::min(least + gap, apart / 2)) : least + gap};
  }

  // Returns whether anything is wrong between them.
  bool examine(const StartCell& a, const StartCell& b, Survey& survey) const {
    const std::vector<FeatureGap> gaps = geometry_.feature_gaps(a, b);
    const double touching = 1e-6 * geometry_.gap(a.body, b.body);
    bool crosses =
        std::ranges::any_of(gaps, [&](const FeatureGap& gap) { return gap.distance() <= touching; });
    StartGeometry::for_each_side(a, [&](Edge edge) { crosses = crosses || geometry_.pierces(edge, b); });
    StartGeometry::for_each_side(b, [&](Edge edge) { crosses = crosses || geometry_.pierces(edge, a); });
    if (crosses) {
      survey.crossing.emplace_back(&a, &b);
      return true;
    }
    const std::size_t before = survey.narrow.size();
    for (const FeatureGap& features : gaps) {
      if (features.distance() >= geometry_.offset(a.body, b.body) + geometry_.gap(a.body, b.body)) continue;
      const auto [least, wanted] = distances_for(a, b, features);
      const bool is_closed = features.distance() <= least + touching;
      const bool has_closed_in = features.distance() < (least + wanted) / 2 &&
                                 std::ranges::any_of(features.vertices, [&](int v) { return has_moved(v); });
      if (is_closed || has_closed_in) survey.narrow.push_back({features, wanted});
      survey.is_closed = survey.is_closed || is_closed;
    }
    return survey.narrow.size() > before;
  }

  void untangle(std::span<const CrossingSides::CellPair> pairs) {
    const std::vector<Vec3> directions = sides_.find(pairs);
    std::map<int, Vec3> pushes;
    for (std::size_t k = 0; k < pairs.size(); ++k) {
      bool gives = false;
      for (const StartCell* cell : {pairs[k].first, pairs[k].second}) {
        for (const int v : cell->vertices()) {
          if (can_move(v)) pushes[v] += cell == pairs[k].first ? directions[k] : -directions[k];
          gives = gives || can_move(v);
        }
      }
      is_stuck_ = is_stuck_ || !gives;
    }
    for (auto& [v, push] : pushes) push = norm(push) > 1e-6 ? next_step(v) * normalized(push) : Vec3{};
    spread(pushes);
    for (const auto& [v, push] : pushes) move(v, push);
  }

  // A vertex's steps grow from half the gap to a small share of its edges, so it overshoots by little.
  double next_step(int v) {
    constexpr double kGrowth = 1.25;
    constexpr double kEdgeShare = 0.1;
    double edge = kInfinity;
    for (const int other : neighbours_[v]) edge = std::min(edge, norm(start_[other] - start_[v]));
    const double least = geometry_.gap(body_of_[v], body_of_[v]) / 2;
    return steps_[v] = std::max(least, std::min(kGrowth * steps_[v], kEdgeShare * edge));
  }

  // Neighbours go part of the way, ring by ring, so that a bulge is smooth and strains its elements little.
  void spread(std::map<int, Vec3>& pushes) const {
    constexpr int kRings = 3;
    constexpr double kFalloff = 0.6;
    for (int ring = 0; ring < kRings; ++ring) {
      std::map<int, std::pair<Vec3, int>> next;
      for (const auto& [v, push] : pushes) {
        for (const int other : neighbours_[v]) {
          if (pushes.contains(other) || !can_move(other)) continue;
          next[other].first += push;
          ++next[other].second;
        }
      }
      for (const auto& [v, sum] : next) pushes[v] = kFalloff / sum.second * sum.first;
    }
  }

  void widen(const NarrowGap& gap) {
    const FeatureGap now = measure_features(x_, gap.features.vertices, gap.features.shape);
    if (!(now.distance() > 0 && now.distance() < gap.wanted)) return;
    double mobility = 0;
    for (int k = 0; k < now.shape.corners(); ++k)
      mobility += can_move(now.vertices[k]) ? now.closest.weights[k] * now.closest.weights[k] : 0;
    // A corner that has little say would have to go far.
    const Vec3 push = (gap.wanted / now.distance() - 1) / std::max(mobility, 0.25) * now.closest.separation;
    for (int k = 0; k < now.shape.corners(); ++k) {
      if (can_move(now.vertices[k]) && now.closest.weights[k] != 0)
        move(now.vertices[k], now.closest.weights[k] * push);
    }
  }

  StartGeometry& geometry_;
  std::vector<Vec3>& x_;
  std::vector<Vec3> start_;
  std::vector<const StartCell*> cells_;
  std::vector<int> planes_;
  double widest_ = 0;  // of the bodies' offsets
  // By vertex.
  std::vector<std::vector<int>> neighbours_;
  std::vector<std::vector<int>> cells_at_;
  std::vector<int> body_of_;
  std::vector<double> steps_;
  CrossingSides sides_;

  // The cells that have moved, or were at fault, in the last round; ascending.
  std::vector<int> watched_;
  std::vector<int> next_watched_;
  std::optional<BoxTree> tree_;
  std::vector<Vec3> boxed_at_;
  double drift_ = 0;  // from there
  bool is_stuck_ = false;
};

}  // namespace

bool push_apart(StartGeometry& geometry, const BodyPairs& faulty) {
  return faulty.empty() || LocalPushes(geometry).run(faulty);
}

}  // namespace yasps

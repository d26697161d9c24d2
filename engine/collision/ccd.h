#pragma once

// Conservative continuous collision detection for one pair.

#include "engine/collision/closest.h"

namespace yasps {

// Corner i is at x[i] + t move[i] for t in [0, 1]. If paths are curved, the two sides together stray from
// those lines by at most sway * t.
struct MovingPair {
  PairShape shape;
  Vec3 x[4];
  Vec3 move[4];
  double sway = 0;
  double offset = 0;         // the distance that counts as touching
  double ample = kInfinity;  // a gap that a step need never keep more than
};

// What is known of the direction in which curved paths stray: corner i is further t (1 - t) of[i] from its
// line, and the pair's `sway` then covers only what remains.
struct Bulges {
  Vec3 of[4];
};

// Gaps below these multiples of the largest coordinate are round-off, and are not approached.
constexpr double kTouchingGap = 4e-15;
constexpr double kSmallestGap = 1e-13;

YASPS_HD inline double largest_coordinate(const Vec3* x, int count) {
  double largest = 0;
  for (int k = 0; k < 4; ++k) largest = k < count ? greater(largest, max_abs(x[k])) : largest;
  return largest;
}

// Whether an edge passes strictly through a triangle; pairs that merely touch are found by their distance.
YASPS_HD inline bool passes_through(Vec3 p, Vec3 q, Vec3 a, Vec3 b, Vec3 c) {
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

// The least gap that a step may leave.
YASPS_HD inline double gap_to_keep(double gap, double ample, double scale) {
  return lesser(gap, greater(lesser(0.1 * gap, ample), kSmallestGap * scale));
}

// Whether a plane at right angles to `direction` keeps the sides more than `reach` apart throughout.
YASPS_HD inline bool stays_clear(const MovingPair& pair, Vec3 direction, double reach) {
  const double needed = (pair.offset + reach + pair.sway / 4) * norm(direction);
  double first_start = kInfinity;
  double first_end = kInfinity;
  double second_start = -kInfinity;
  double second_end = -kInfinity;
  for (int k = 0; k < 4; ++k) {
    const double start = dot(direction, pair.x[k] - pair.x[0]);
    const double end = start + dot(direction, pair.move[k]);
    if (k < pair.shape.first) {
      first_start = lesser(first_start, start);
      first_end = lesser(first_end, end);
    } else if (k < pair.shape.corners()) {
      second_start = greater(second_start, start);
      second_end = greater(second_end, end);
    }
  }
  return first_start - second_start > needed && first_end - second_end > needed;
}

// The first time at which room - linear t - quadratic t² is zero, for a room that is not negative.
YASPS_HD inline double time_to_close(double room, double linear, double quadratic) {
  const double discriminant = linear * linear + 4 * quadratic * room;
  if (discriminant < 0 || (linear <= 0 && quadratic <= 0)) return kInfinity;
  const double root = std::sqrt(discriminant);
  return linear > 0 ? 2 * room / (linear + root) : (root - linear) / (2 * quadratic);
}

// A time up to which the pair keeps a tenth of its gap; 1 if it always does, and 0 if it touches now.
// Each advance is the longer of two safe ones: additive CCD's (Li, Kaufman, Jiang 2021), from the largest
// relative speed, and the time for which the plane between the closest points separates all corners.
// The second ends a sliding pair at once.
template <bool kBulges = false>
YASPS_HD double time_of_impact(const MovingPair& pair, const Bulges& bulges = {}) {
  constexpr int kMostAdvances = 256;
  const int first = pair.shape.first;
  const int corners = pair.shape.corners();
  const double scale = largest_coordinate(pair.x, corners);
  double speed = 0;
  double bulge = 0;
  for (int i = 0; i < 2; ++i) {
    for (int j = 1; j < 4; ++j) {
      if (i >= first || j < first || j >= corners) continue;
      speed = greater(speed, squared_norm(pair.move[i] - pair.move[j]));
      if constexpr (kBulges) bulge = greater(bulge, squared_norm(bulges.of[i] - bulges.of[j]));
    }
  }
  speed = std::sqrt(speed) + std::sqrt(bulge) + pair.sway;

  double t = 0;
  double kept = 0;
  for (int advance = 0; advance < kMostAdvances; ++advance) {
    Vec3 x[4];
    for (int k = 0; k < 4; ++k) {
      x[k] = (pair.x[k] - pair.x[0]) + t * (pair.move[k] - pair.move[0]);
      if constexpr (kBulges) x[k] += t * (1 - t) * (bulges.of[k] - bulges.of[0]);
    }
    const Vec3 separation = closest(pair.shape, x).separation;
    const double distance = norm(separation);
    const double margin = pair.offset + t * pair.sway;
    const double gap = distance - margin;
    if (advance == 0) {
      if (!(gap > kTouchingGap * scale)) return 0;
      kept = gap_to_keep(gap, pair.ample, scale);
    } else if (gap < 1.5 * kept) {
      return t;
    }
    const Vec3 normal = separation / distance;
    double separated = kInfinity;
    double lowest = kInfinity;
    for (int i = 0; i < 2; ++i) {
      for (int j = 1; j < 4; ++j) {
        if (i >= first || j < first || j >= corners) continue;
        const double height = dot(normal, x[i] - x[j]) - margin;
        const double closing = pair.sway - dot(normal, pair.move[i] - pair.move[j]);
        lowest = lesser(lowest, height);
        const double room = greater(height - kept, 0.0);
        if constexpr (kBulges) {
          const double outward = dot(normal, bulges.of[i] - bulges.of[j]);
          separated = lesser(separated, time_to_close(room, closing - (1 - 2 * t) * outward, outward));
        } else if (closing > 0) {
          separated = lesser(separated, room / closing);
        }
      }
    }
    // Nearly parallel edges can be closer than `distance` by their sine times their length, but never
    // closer than `lowest`.
    const double doubt = first == 2 ? 2e-8 * (max_abs(x[1]) + max_abs(x[3] - x[2])) : 0;
    const double additive = (greater(gap - doubt, lowest) - kept) / speed;
    const double step = greater(lowest > 0.5 * kept ? separated : 0, speed > 0 ? additive : kInfinity);
    if (!(step > 0)) return t;
    t += step;
    if (t >= 1) return 1;
  }
  return t;
}

// The same for a point and a plane (see plane_distance), whose signed distance is a cubic over a norm.
// `bulge` is the point's; see Bulges.
YASPS_HD inline double time_of_plane_impact(const MovingPair& pair, Vec3 bulge = {}) {
  const Vec3 w = pair.x[0] - pair.x[1];
  const Vec3 u = pair.x[2] - pair.x[1];
  const Vec3 v = pair.x[3] - pair.x[1];
  const Vec3 dw = pair.move[0] - pair.move[1];
  const Vec3 du = pair.move[2] - pair.move[1];
  const Vec3 dv = pair.move[3] - pair.move[1];
  const Vec3 normal = cross(u, v);
  const Vec3 turn = cross(du, v) + cross(u, dv);
  const Vec3 bend = cross(du, dv);
  const double longest = greater(norm(u), norm(u + du)) * greater(norm(v), norm(v + dv));
  const double gap = dot(w, normal) / longest - pair.offset;
  const double scale = largest_coordinate(pair.x, 2);
  if (!(gap > kTouchingGap * scale)) return 0;
  // On [0, 1] the gap is at least gap - linear t - quadratic t².
  const double outward = dot(bulge, normal);
  const double tilted = norm(bulge) * (norm(turn) + norm(bend)) / 4;
  const double linear = pair.sway + (tilted - outward - dot(dw, normal) - dot(w, turn)) / longest;
  const double quadratic =
      (outward + greater(0.0, -dot(dw, turn) - dot(w, bend)) + greater(0.0, -dot(dw, bend))) / longest;
  return lesser(time_to_close(gap - gap_to_keep(gap, pair.ample, scale), linear, quadratic), 1.0);
}

// Whether the sides stay more than `reach` apart wherever each is on its own path, at the same time or not.
YASPS_HD inline bool stays_clear_at_any_times(MovingPair pair, bool is_plane, double reach) {
  // The distance along a direction is affine in each side's time, so it is least where one side is at an end.
  const MovingPair both = pair;
  for (int end = 0; end < 2; ++end) {
    for (int k = 0; k < 2; ++k) {
      if (k >= pair.shape.first) continue;
      pair.x[k] = both.x[k] + end * both.move[k];
      pair.move[k] = {};
    }
    if (is_plane) {
      pair.offset = both.offset + reach + both.sway / 4;
      if (plane_distance(pair.x) <= pair.offset || time_of_plane_impact(pair) < 1) return false;
    } else if (!stays_clear(pair, closest(both.shape, both.x).separation, reach)) {
      return false;
    }
  }
  return true;
}

}  // namespace yasps

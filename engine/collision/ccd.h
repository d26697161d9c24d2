#pragma once

// Continuous collision detection (CCD) for one pair of primitives: how far along a motion the pair can go
// without touching. The answer is conservative. It is never later than the true time of impact, and it leaves
// a gap, because the contact barrier is infinite at zero. These functions run on the host and on the device.

#include "engine/collision/closest.h"

namespace yasps {

// Corner i is at x[i] + t move[i], for t in [0, 1]. If the real paths are curved, `sway` bounds how far the
// two sides together stray from those lines: by at most t (1 - t) sway, and so by at most t sway or sway / 4.
struct MovingPair {
  PairShape shape;
  Vec3 x[4];
  Vec3 move[4];
  double sway = 0;
  double offset = 0;         // the distance that counts as touching
  double ample = kInfinity;  // a step never needs to keep a wider gap than this
};

// The known part of how curved paths stray: corner i is displaced from its line by t (1 - t) of[i]. With
// these, the pair's `sway` covers only the part whose direction is not known.
struct Bulges {
  Vec3 of[4];
};

// Both are fractions of the largest coordinate, which sets the round-off of a distance. A pair that is closer
// than the first counts as touching, and no step closes a gap to less than the second.
constexpr double kTouchingGap = 4e-15;
constexpr double kSmallestGap = 1e-13;

YASPS_HD inline double largest_coordinate(const Vec3* x, int count) {
  double largest = 0;
  for (int k = 0; k < 4; ++k) largest = k < count ? greater(largest, max_abs(x[k])) : largest;
  return largest;
}

// Whether the edge pq passes strictly through the triangle abc, by more than round-off. Pairs that merely
// touch are found by their distance instead.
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

// The least gap that a step may leave: a tenth of the present one, but no more than `ample`. `scale` is the
// largest coordinate. A pair that has reached the smallest gap blocks every step that closes it at all. So a
// gap nears that ever more slowly, which gives the barrier the time to stiffen.
YASPS_HD inline double gap_to_keep(double gap, double ample, double scale) {
  const double smallest = kSmallestGap * scale;
  if (gap <= smallest) return gap;
  const double share = gap > 1e4 * smallest ? 0.1 : std::sqrt(std::sqrt(smallest / gap));
  return greater(lesser(share * gap, ample), smallest);
}

// Whether a plane at right angles to `direction`, which points from the second side to the first, keeps them
// more than `reach` apart throughout. Each corner's height along the direction is linear in time, so it is
// enough to test both ends of the motion.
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

// The first t ≥ 0 at which room - linear t - quadratic t² is zero, or infinity if there is none. `room` must
// not be negative. Of the two forms of the root, this takes the one in which nothing cancels.
YASPS_HD inline double time_to_close(double room, double linear, double quadratic) {
  const double discriminant = linear * linear + 4 * quadratic * room;
  if (discriminant < 0 || (linear <= 0 && quadratic <= 0)) return kInfinity;
  const double root = std::sqrt(discriminant);
  return linear > 0 ? 2 * room / (linear + root) : (root - linear) / (2 * quadratic);
}

// How much longer the sides are more than `reach` apart along a direction that turns with their closest
// features. A plane that stays still is soon crossed by the far corners of a turning triangle, though the gap
// changes only to second order. Corner i is at x[i] + s speed[i] - s² bulges.of[i] after a time s ≤ 1, and
// `reach` grows by s sway.
YASPS_HD inline double time_apart_while_turning(PairShape shape, const Vec3* x, const Vec3* speed,
                                                const Bulges& bulges, const Closest& found, double reach,
                                                double sway) {
  // The direction is normal + s turn. Any `turn` gives a safe answer, and this one keeps the direction at
  // right angles to the edges of the closest features, to first order.
  const Vec3 normal = normalized(found.separation);
  Vec3 turn;
  Vec3 settled;
  for (int i = 0; i < 3; ++i) {
    for (int j = i + 1; j < 4; ++j) {
      // Corners of one side have weights of one sign.
      if (!(found.weights[i] * found.weights[j] > 0)) continue;
      const Vec3 edge = x[j] - x[i];
      const Vec3 across = edge - dot(edge, normal) * normal - dot(edge, settled) * settled;
      if (!(squared_norm(across) > 1e-12 * squared_norm(edge))) continue;
      turn -= (dot(normal, speed[j] - speed[i]) + dot(turn, edge)) / squared_norm(across) * across;
      settled = normalized(across);
    }
  }
  // The direction's length is at most 1 + s lengthening + s² |turn|² / 2, where `lengthening` is round-off.
  const double lengthening = std::fabs(dot(normal, turn));
  double time = 1;
  for (int i = 0; i < 2; ++i) {
    for (int j = 1; j < 4; ++j) {
      if (i >= shape.first || j < shape.first || j >= shape.corners()) continue;
      const Vec3 apart = x[i] - x[j];
      const Vec3 parting = speed[i] - speed[j];
      const Vec3 bulge = bulges.of[i] - bulges.of[j];
      const double room = dot(normal, apart) - reach;
      if (!(room > 0)) return 0;
      const double linear = sway + (reach + sway) * lengthening - dot(normal, parting) - dot(turn, apart);
      const double quadratic = (reach + sway) * squared_norm(turn) / 2 + dot(normal, bulge) -
                               dot(turn, parting) + greater(dot(turn, bulge), 0.0);
      time = lesser(time, time_to_close(room, linear, quadratic));
    }
  }
  return time;
}

// A time up to which the pair keeps the gap that gap_to_keep asks for. It is 1 if the pair always does, and 0
// if it touches now.
//
// The time is advanced repeatedly, each time by the longest of three steps that are all safe.
//
// The first is that of additive CCD (Li, Kaufman and Jiang 2021). The gap cannot shrink faster than the
// largest relative speed of two corners, so (gap - kept) / speed is safe. That alone would take many advances
// for a pair that slides fast at a small gap.
//
// The second is the time for which the plane between the closest points keeps every corner of one side above
// every corner of the other. It settles a sliding pair in one advance.
//
// The third lets that plane turn, which a pair needs if it rolls at a small gap. Few pairs do, so it is tried
// only after some advances.
template <bool kBulges = false>
YASPS_HD double time_of_impact(const MovingPair& pair, const Bulges& bulges = {}) {
  constexpr int kMostAdvances = 256;
  constexpr int kFirstTurningAdvance = 3;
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
  double near_enough = 0;
  // Positions are taken relative to the first corner, so that a pair far from the origin loses no precision.
  for (int advance = 0; advance < kMostAdvances; ++advance) {
    Vec3 x[4];
    for (int k = 0; k < 4; ++k) {
      x[k] = (pair.x[k] - pair.x[0]) + t * (pair.move[k] - pair.move[0]);
      if constexpr (kBulges) x[k] += t * (1 - t) * (bulges.of[k] - bulges.of[0]);
    }
    const Closest found = closest(pair.shape, x);
    const double distance = norm(found.separation);
    const double margin = pair.offset + t * pair.sway;
    const double gap = distance - margin;
    if (advance == 0) {
      if (!(gap > kTouchingGap * scale)) return 0;
      kept = gap_to_keep(gap, pair.ample, scale);
      // This stays below the present gap, so that a pair which is near the smallest one can still open.
      near_enough = kept + lesser(kept, gap - kept) / 2;
    } else if (gap < near_enough) {
      return t;
    }
    const Vec3 normal = found.separation / distance;
    // `separated` is how long the plane holds, and `lowest` is the least height of one side over the other.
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
    // Edges whose angle is lost in round-off can be closer than `distance`, by its sine times their length.
    // They are never closer than `lowest`.
    const double doubt = first == 2 ? 2 * kLeastSine * (max_abs(x[1]) + max_abs(x[3] - x[2])) : 0;
    const double additive = (greater(gap - doubt, lowest) - kept) / speed;
    double step = greater(lowest > 0.5 * kept ? separated : 0, speed > 0 ? additive : kInfinity);
    if (advance >= kFirstTurningAdvance && t + step < 1) {
      Vec3 speeds[4];
      for (int k = 0; k < 4; ++k) speeds[k] = pair.move[k] + (1 - 2 * t) * bulges.of[k];
      step = greater(
          step, time_apart_while_turning(pair.shape, x, speeds, bulges, found, margin + kept, pair.sway));
    }
    if (!(step > 0)) return t;
    t += step;
    if (t >= 1) return 1;
  }
  return t;
}

// The same for a point and a plane (see plane_distance), in closed form. With w from the plane's first point
// to the point, and u and v along the plane, the signed distance is w·(u x v) / |u x v|. Its numerator is a
// cubic in t, which is bounded below by a quadratic, and its denominator is at most `longest`. `bulge` is
// that of the point; see Bulges.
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

// Whether the sides stay more than `reach` apart wherever each is on its own path, even at different times.
// Islands take steps of different lengths, so a pair between two islands must pass this test.
YASPS_HD inline bool stays_clear_at_any_times(MovingPair pair, bool is_plane, double reach) {
  // The distance along a direction is affine in each side's time. So it is enough to hold the first side at
  // each end of its path, and to test the whole motion of the second.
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

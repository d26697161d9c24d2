#pragma once

#include "engine/base/portable.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {

// Levenberg-Marquardt damping of one island, for statics. Each Newton step is tied to its start by ε M, which
// moves no equilibrium but lets a loose body fall to its support in steps of bounded length.
struct Damping {
  double weight = 0;  // ε
  double least_weight = 0;
  double radius = 0;  // no point may go further in one Newton step
  int stiffenings = 0;

  // `stiffness` is the largest ratio of a node's stiffness to its mass. A free body would fall by its own
  // size.
  YASPS_HD static Damping start(double size, double gravity, double stiffness) {
    constexpr double kAnyWeight = 1e-30;  // for an island that has no stiffness at all
    const double least = greater(tuning::kLeastDamping * stiffness, kAnyWeight);
    return {greater(gravity / size, least), least, tuning::kFirstRadius * size, 0};
  }

  YASPS_HD Damping operator+(const Damping& other) const {
    return {greater(weight, other.weight), greater(least_weight, other.least_weight),
            greater(radius, other.radius), greater(stiffenings, other.stiffenings)};
  }

  // Only then does a short step say anything about the equilibrium.
  YASPS_HD bool is_negligible() const { return weight <= least_weight; }

  // After a step of this size, of which the line search took `length`, having `backtracked` or not.
  YASPS_HD void adapt(double size, double length, bool backtracked, bool is_small) {
    const double wanted = backtracked && length > 0 ? 2 * length * size : radius / tuning::kFirstRadius;
    weight =
        is_small ? least_weight : greater(least_weight, weight * lesser(greater(size / wanted, 1e-2), 1e16));
    if (length * size >= radius / (2 * tuning::kFirstRadius)) radius *= 2;
  }

  // After a step that lowered nothing. False if damping cannot help.
  YASPS_HD bool stiffen() {
    constexpr int kMostStiffenings = 4;
    weight *= 1e3;
    return ++stiffenings <= kMostStiffenings;
  }
};

}  // namespace yasps

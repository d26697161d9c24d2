#pragma once

// Levenberg-Marquardt damping, for statics. With no inertia, the Hessian of a loose body is singular. So each
// Newton step solves (H + ε M) dx = g, where M is the mass matrix. That changes no equilibrium, since the
// gradient is the same, but it lets a loose body fall to its support in steps of bounded length. Each island
// adapts its own ε.

#include "engine/base/portable.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {

struct Damping {
  double weight = 0;        // ε
  double least_weight = 0;  // below this, ε would be lost in the matrix's round-off
  double radius = 0;        // no point may go further in one Newton step
  int stiffenings = 0;

  // The first ε lets a free body fall by its own size in one step. `stiffness` is the largest ratio of a
  // node's stiffness to its mass.
  YASPS_HD static Damping start(double size, double gravity, double stiffness) {
    constexpr double kAnyWeight = 1e-30;  // for an island that has no stiffness at all
    const double least = greater(tuning::kLeastDamping * stiffness, kAnyWeight);
    return {greater(gravity / size, least), least, tuning::kFirstRadius * size, 0};
  }

  YASPS_HD Damping operator+(const Damping& other) const {
    return {greater(weight, other.weight), greater(least_weight, other.least_weight),
            greater(radius, other.radius), greater(stiffenings, other.stiffenings)};
  }

  // A damped step is short for the damping's sake, so it says nothing about the equilibrium until this holds.
  YASPS_HD bool is_negligible() const { return weight <= least_weight; }

  // Adapts ε after a step of this `size`, of which the line search took the fraction `length`. The step of a
  // loose body is inverse to ε, so ε is scaled by the size over the size that is wanted. The radius doubles
  // while steps keep using a good part of it.
  YASPS_HD void adapt(double size, double length, bool backtracked, bool is_small) {
    const double wanted = backtracked && length > 0 ? 2 * length * size : radius / tuning::kFirstRadius;
    weight =
        is_small ? least_weight : greater(least_weight, weight * lesser(greater(size / wanted, 1e-2), 1e16));
    if (length * size >= radius / (2 * tuning::kFirstRadius)) radius *= 2;
  }

  // Raises ε after a step that did not lower the energy. Returns false once that has been tried too often to
  // help.
  YASPS_HD bool stiffen() {
    constexpr int kMostStiffenings = 4;
    weight *= 1e3;
    return ++stiffenings <= kMostStiffenings;
  }
};

}  // namespace yasps

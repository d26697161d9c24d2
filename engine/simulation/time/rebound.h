#pragma once

// The rebound of one island's rigid motions after an impact; see Restitution.

#include "engine/simulation/bodies/bulk_motion.h"
#include "engine/simulation/frame.h"

namespace yasps {

// What a rebound computes with. Its adjoint runs the same code on numbers that carry a derivative.
struct PlainNumbers {
  using Real = double;
  using Vector = Vec3;
  using Tensor = Mat3;
  using Load = Wrench;
};

template <class Numbers>
struct BasicReboundBody {
  using Real = typename Numbers::Real;
  using Vector = typename Numbers::Vector;
  using Load = typename Numbers::Load;

  struct Twist {
    Vector velocity;
    Vector spin;
  };

  Real inverse_mass;  // zero unless it is free and moves as a whole
  typename Numbers::Tensor inverse_inertia;
  Vector center;
  Twist change;  // so far

  YASPS_HD Twist response(Vector point, const Load& impulse) const {
    return {inverse_mass * impulse.force,
            inverse_inertia * (cross(point - center, impulse.force) + impulse.torque)};
  }
  YASPS_HD Real speed(const Twist& twist, Vector point, const Load& axis) const {
    return dot(axis.force, twist.velocity + cross(twist.spin, point - center)) + dot(axis.torque, twist.spin);
  }
};

// A contact, or one of the values that a joint holds. Its impulse acts on the first body, and against the
// second.
template <class Numbers>
struct BasicReboundRow {
  using Real = typename Numbers::Real;
  using Vector = typename Numbers::Vector;
  using Load = typename Numbers::Load;

  int bodies[2];
  Vector point;
  Load axis;  // of a contact, its normal
  bool is_joint = false;
  Real restitution = 0;
  Real friction = 0;
  // Along the axis, and positive if the bodies part.
  Real speed_at_impact = 0;
  Real speed_after = 0;
  Vector slip;  // the first body's velocity along the second, after the step

  // Found by Rebound.
  bool is_active = false;
  bool has_struck = false;
  Real least_change = 0;  // of its speed
  Real impulse = 0;
  Vector friction_impulse;
};

using ReboundBody = BasicReboundBody<PlainNumbers>;
using ReboundRow = BasicReboundRow<PlainNumbers>;

template <class Numbers>
class Rebound {
 public:
  using Real = typename Numbers::Real;
  using Vector = typename Numbers::Vector;
  using Load = typename Numbers::Load;
  using Body = BasicReboundBody<Numbers>;
  using Row = BasicReboundRow<Numbers>;

  // The island's rows are rows[members[k]] for k below `count`. An impact is slower than `slowest` only at
  // rest. One that `is_smooth` always takes many sweeps, so that it does not jump with its inputs.
  YASPS_HD Rebound(Body* bodies, Row* rows, const int* members, int count, double slowest, bool is_smooth)
      : bodies_(bodies),
        rows_(rows),
        members_(members),
        count_(count),
        slowest_(slowest),
        is_smooth_(is_smooth) {}

  // Leaves each body's `change`, and each row's impulses. Returns false, with none, if nothing rebounds.
  YASPS_HD bool solve() {
    bool bounces = false;
    for (int k = 0; k < count_; ++k)
      bounces = bounces || (row(k).restitution > 0 && row(k).speed_at_impact < -slowest_);
    if (!bounces) return false;
    propagate();
    for (int k = 0; k < count_; ++k) {
      Row& one = row(k);
      const Real parting = greater(one.speed_at_impact + change_of(one), Real(0));
      one.least_change = one.has_struck ? parting - one.speed_after : lesser(-one.speed_after, Real(0));
      one.is_active = true;
    }
    for (int k = 0; k < count_; ++k) {
      for (const int body : row(k).bodies) {
        if (bodies_[body].inverse_mass > 0) bodies_[body].change = {};
      }
    }
    relax(true);
    return true;
  }

 private:
  YASPS_HD Row& row(int k) const { return rows_[members_[k]]; }

  YASPS_HD Real change_along(const Row& one, const Load& axis) const {
    const Body& a = bodies_[one.bodies[0]];
    const Body& b = bodies_[one.bodies[1]];
    return a.speed(a.change, one.point, axis) - b.speed(b.change, one.point, axis);
  }
  YASPS_HD Real change_of(const Row& one) const { return change_along(one, one.axis); }

  // The change of speed along the axis for a unit of impulse.
  YASPS_HD Real mobility(const Row& one, const Load& axis) const {
    Real sum = 0;
    for (const int body : one.bodies)
      sum += bodies_[body].speed(bodies_[body].response(one.point, axis), one.point, axis);
    return sum;
  }

  YASPS_HD void push(const Row& one, const Load& axis, Real impulse) {
    for (int side = 0; side < 2; ++side) {
      Body& body = bodies_[one.bodies[side]];
      if (body.inverse_mass == 0) continue;
      const typename Body::Twist response = body.response(one.point, axis);
      body.change.velocity += (side == 0 ? impulse : -impulse) * response.velocity;
      body.change.spin += (side == 0 ? impulse : -impulse) * response.spin;
    }
  }

  // The pairs that approach rebound together, and then those that this has made approach, as a shock runs
  // through a row of balls (Smith et al. 2012).
  YASPS_HD void propagate() {
    constexpr int kMostRounds = 64;
    for (int round = 0; round < kMostRounds; ++round) {
      bool has_impact = false;
      for (int k = 0; k < count_; ++k) {
        Row& one = row(k);
        const Real speed = one.speed_at_impact + change_of(one);
        one.is_active = one.is_joint || speed < -slowest_;
        if (one.is_joint || !one.is_active) continue;
        one.least_change = -one.restitution * speed - one.speed_at_impact;
        has_impact = one.has_struck = true;
      }
      if (!has_impact) return;
      relax(false);
    }
  }

  // Projected Gauss-Seidel: the least change of the velocities, by mass, that gives each active row its own.
  YASPS_HD void relax(bool with_friction) {
    constexpr int kMostSweeps = 1000;
    constexpr int kSmoothSweeps = 200;
    constexpr double kTolerance = 1e-5;
    for (int k = 0; k < count_; ++k) row(k).impulse = 0;
    Real largest = 0;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      Real correction = 0;
      for (int k = 0; k < count_; ++k) {
        Row& one = row(k);
        const Real give = one.is_active ? mobility(one, one.axis) : 0;
        if (!(give > 0)) continue;
        Real impulse = one.impulse + (one.least_change - change_of(one)) / give;
        if (!one.is_joint) impulse = greater(impulse, Real(0));
        push(one, one.axis, impulse - one.impulse);
        correction = greater(correction, greater(impulse - one.impulse, one.impulse - impulse) * give);
        one.impulse = impulse;
        if (with_friction && one.friction > 0) rub(one);
      }
      largest = greater(largest, correction);
      if (!(correction > kTolerance * largest) && (!is_smooth_ || sweep >= kSmoothSweeps)) return;
    }
  }

  YASPS_HD void rub(Row& one) {
    const Vector first = perpendicular(one.axis.force);
    const Load axes[2] = {{first, {}}, {cross(one.axis.force, first), {}}};
    Vector slip = one.slip;
    for (const Load& axis : axes) slip += change_along(one, axis) * axis.force;
    Vector impulse = one.friction_impulse - slip / (mobility(one, axes[0]) + mobility(one, axes[1]));
    if (const Real bound = one.friction * one.impulse; norm(impulse) > bound)
      impulse = bound / norm(impulse) * impulse;
    push(one, {impulse - one.friction_impulse, {}}, 1);
    one.friction_impulse = impulse;
  }

  Body* bodies_;
  Row* rows_;
  const int* members_;
  int count_;
  double slowest_;
  bool is_smooth_;
};

}  // namespace yasps

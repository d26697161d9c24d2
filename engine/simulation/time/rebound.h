#pragma once

// The rebound of one island's rigid motions after an impact; see Restitution.

#include "engine/simulation/bodies/bulk_motion.h"
#include "engine/simulation/frame.h"

namespace yasps {

// A velocity and a spin.
struct Twist {
  Vec3 velocity;
  Vec3 spin;
};

struct ReboundBody {
  double inverse_mass;  // zero unless it is free and moves as a whole
  Mat3 inverse_inertia;
  Vec3 center;
  Twist change;  // so far

  YASPS_HD Twist response(Vec3 point, const Wrench& impulse) const {
    return {inverse_mass * impulse.force,
            inverse_inertia * (cross(point - center, impulse.force) + impulse.torque)};
  }
  YASPS_HD double speed(const Twist& twist, Vec3 point, const Wrench& axis) const {
    return dot(axis.force, twist.velocity + cross(twist.spin, point - center)) + dot(axis.torque, twist.spin);
  }
};

// A contact, or one of the values that a joint holds. Its impulse acts on the first body, and against the
// second.
struct ReboundRow {
  int bodies[2];
  Vec3 point;
  Wrench axis;  // of a contact, its normal
  bool is_joint = false;
  double restitution = 0;
  double friction = 0;
  // Along the axis, and positive if the bodies part.
  double speed_at_impact = 0;
  double speed_after = 0;
  Vec3 slip;  // the first body's velocity along the second, after the step

  // Found by Rebound.
  bool is_active = false;
  bool has_struck = false;
  double least_change = 0;  // of its speed
  double impulse = 0;
  Vec3 friction_impulse;
};

class Rebound {
 public:
  // The island's rows are rows[members[k]] for k below `count`. An impact is slower than `slowest` only at
  // rest.
  YASPS_HD Rebound(ReboundBody* bodies, ReboundRow* rows, const int* members, int count, double slowest)
      : bodies_(bodies), rows_(rows), members_(members), count_(count), slowest_(slowest) {}

  // Leaves each body's `change`, and each row's impulses. Returns false, with none, if nothing rebounds.
  YASPS_HD bool solve() {
    bool bounces = false;
    for (int k = 0; k < count_; ++k)
      bounces = bounces || (row(k).restitution > 0 && row(k).speed_at_impact < -slowest_);
    if (!bounces) return false;
    propagate();
    for (int k = 0; k < count_; ++k) {
      ReboundRow& one = row(k);
      const double parting = greater(one.speed_at_impact + change_of(one), 0.0);
      one.least_change = one.has_struck ? parting - one.speed_after : lesser(-one.speed_after, 0.0);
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
  YASPS_HD ReboundRow& row(int k) const { return rows_[members_[k]]; }

  YASPS_HD double change_along(const ReboundRow& one, const Wrench& axis) const {
    const ReboundBody& a = bodies_[one.bodies[0]];
    const ReboundBody& b = bodies_[one.bodies[1]];
    return a.speed(a.change, one.point, axis) - b.speed(b.change, one.point, axis);
  }
  YASPS_HD double change_of(const ReboundRow& one) const { return change_along(one, one.axis); }

  // The change of speed along the axis for a unit of impulse.
  YASPS_HD double mobility(const ReboundRow& one, const Wrench& axis) const {
    double sum = 0;
    for (const int body : one.bodies)
      sum += bodies_[body].speed(bodies_[body].response(one.point, axis), one.point, axis);
    return sum;
  }

  YASPS_HD void push(const ReboundRow& one, const Wrench& axis, double impulse) {
    for (int side = 0; side < 2; ++side) {
      ReboundBody& body = bodies_[one.bodies[side]];
      if (body.inverse_mass == 0) continue;
      const Twist response = body.response(one.point, axis);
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
        ReboundRow& one = row(k);
        const double speed = one.speed_at_impact + change_of(one);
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
    constexpr double kTolerance = 1e-5;
    for (int k = 0; k < count_; ++k) row(k).impulse = 0;
    double largest = 0;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      double correction = 0;
      for (int k = 0; k < count_; ++k) {
        ReboundRow& one = row(k);
        const double give = one.is_active ? mobility(one, one.axis) : 0;
        if (!(give > 0)) continue;
        double impulse = one.impulse + (one.least_change - change_of(one)) / give;
        if (!one.is_joint) impulse = greater(impulse, 0.0);
        push(one, one.axis, impulse - one.impulse);
        correction = greater(correction, std::fabs(impulse - one.impulse) * give);
        one.impulse = impulse;
        if (with_friction && one.friction > 0) rub(one);
      }
      largest = greater(largest, correction);
      if (correction <= kTolerance * largest) return;
    }
  }

  YASPS_HD void rub(ReboundRow& one) {
    const Vec3 first = perpendicular(one.axis.force);
    const Wrench axes[2] = {{first, {}}, {cross(one.axis.force, first), {}}};
    Vec3 slip = one.slip;
    for (const Wrench& axis : axes) slip += change_along(one, axis) * axis.force;
    Vec3 impulse = one.friction_impulse - slip / (mobility(one, axes[0]) + mobility(one, axes[1]));
    if (const double bound = one.friction * one.impulse; norm(impulse) > bound)
      impulse = bound / norm(impulse) * impulse;
    push(one, {impulse - one.friction_impulse, {}}, 1);
    one.friction_impulse = impulse;
  }

  ReboundBody* bodies_;
  ReboundRow* rows_;
  const int* members_;
  int count_;
  double slowest_;
};

}  // namespace yasps

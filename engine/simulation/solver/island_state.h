#pragma once

// What Newton's method keeps for each part and each island, in the device's memory. A part is an instance of
// a body, or one of the scene's `primitives` that has DOFs. Where islands merge, `+` makes one state of two.

#include "engine/minimizer/minimizer.h"
#include "engine/simulation/bodies/schemes.h"
#include "engine/simulation/context/clocks.h"
#include "engine/simulation/solver/static_damping.h"

namespace yasps {

enum class Outcome : std::uint8_t {
  iterating,
  converged,
  // Failures, after which a shorter time step may succeed.
  out_of_iterations,
  goal_blocked,    // a script or a pin cannot reach its goal
  blocked,         // no step is free of collision
  no_descent,      // no step along Newton's direction lowers the energy
  loose_tie,       // a hard tie does not hold
  not_finite,      // an energy, or the linear solve
  unbounded_path,  // a position has no bounded derivative along the step
  // In statics, the energy has no least value.
  unsupported,
};

// A sum that keeps the largest term. It is infinite if any is NaN.
struct Farthest {
  double value = 0;

  YASPS_HD Farthest operator+(const Farthest& other) const {
    return {is_finite(value + other.value) ? greater(value, other.value) : kInfinity};
  }
};

// The steps that are still to be taken by implicit Euler after an impact, and after one between bodies that
// do not yield.
struct Calming {
  int steps = 0;
  int hard_steps = 0;
  YASPS_HD Calming operator+(const Calming& other) const {
    return {greater(steps, other.steps), greater(hard_steps, other.hard_steps)};
  }
};

// Whether the step of some bodies has been smooth; see SchemeControl. Energies are in joules.
struct Review {
  double mass = 0;
  Calming calming;
  bool is_struck = false;  // by what does not yield, which is plain before the solution is
  bool is_driven = false;  // so its energy says nothing
  double gain = 0;         // in this step
  double surplus = 0;      // from before
  double peak = 0;         // of their kinetic energy

  YASPS_HD bool has_impact() const { return calming.steps == tuning::kCalmingSteps; }
  YASPS_HD bool has_gained() const { return !is_driven && surplus + gain > tuning::kSurplus * peak; }
  YASPS_HD Review operator+(const Review& other) const {
    return {mass + other.mass,
            calming + other.calming,
            is_struck || other.is_struck,
            is_driven || other.is_driven,
            gain + other.gain,
            surplus + other.surplus,
            peak + other.peak};
  }
};

// It never changes.
struct Traits {
  int parts = 1;
  int nodes = 0;
  double size = 0;        // the largest extent of a body
  bool has_free = false;  // it has a free part
  bool is_thin = false;   // it has cloth or rods, which buckle in modes that a rough solve leaves out

  bool is_linked = false;               // it has hard joints or attachments
  double contact_distance = kInfinity;  // the least

  YASPS_HD Traits operator+(const Traits& other) const {
    return {parts + other.parts,
            nodes + other.nodes,
            greater(size, other.size),
            has_free || other.has_free,
            is_thin || other.is_thin,
            is_linked || other.is_linked,
            lesser(contact_distance, other.contact_distance)};
  }
};

struct PartState {
  Traits traits;
  double mass = 0;  // zero unless it is a free body
  bool is_body = false;
  int instance = 0;         // whose clock it follows
  double world_extent = 1;  // only to tell when a body has run away

  // In this step.
  double time_step = 0;
  double gravity = 0;
  double distance = 0;      // the furthest that a held value is from its goal
  double motion = 0;        // the furthest that a point has come, at the end of the last step tried
  double contact_load = 0;  // the sum of its contacts' forces, as its island last needed them
  double reach = 0;         // the size of its coordinates, which sets their round-off
  double least_stiffness = kInfinity;  // so far; it is not kept in statics, where it may start at zero
  // In this iteration. Forces are in newtons; see Convergence.
  double step_size = 0;
  double imbalance = 0;
  double reaction = 0;  // of its held values
  double allowed_imbalance = 0;
  double stiffness = 0;      // the sum of its nodes', in N/m
  double rms_stiffness = 0;  // the root of the sum of their squares

  // What round-off alone leaves. The gradient's terms are as large as H_ii x, and the energy's as H_ii x²,
  // however small their sums. That holds for a material's stiffness, which stays. One that soars within a
  // step, as an element or a gap collapses, adds no such terms, and would excuse real rises of the energy.
  YASPS_HD double force_noise() const { return tuning::kRoundOff * rms_stiffness * reach; }
  YASPS_HD double energy_noise() const {
    constexpr double kMostRise = 10;
    return tuning::kRoundOff * lesser(stiffness, kMostRise * least_stiffness) * reach * reach;
  }
};

// A Newton step that was taken whole, or further. The default stands for none.
struct WholeStep {
  double size = kInfinity;
  double slope = kInfinity;
  double length = 1;
};

// What the iterations of one time step have come to so far.
struct Progress {
  int iterations = 0;  // since the multipliers or friction last changed
  int tightenings = 0;
  int friction_lags = 0;
  int waited = 0;  // iterations in which it got nowhere
  bool has_looked_ahead = false;
  bool needs_double = false;  // a Hessian in single precision will not do
  bool has_settled_forces = false;
  bool has_early_friction = false;  // it was last lagged before the solve had converged
  double nearest = kInfinity;       // that held values have come to their goals
  double tie_excess = kInfinity;    // at the last tightening
  double descent = 0;               // of the energy
  double motion = 0;
  WholeStep last_step;
  double last_imbalance = kInfinity;
  double energy_before_leap = kInfinity;
  double leap_scale = 1;
  double energy = 0;     // after the last iteration
  int cramped = 0;       // recent steps that turning has cut short, with no leap
  int corrections = -1;  // iterations since a leap, while its stretch is being removed; otherwise negative
  double leap_gain = 0;  // the fall in energy that the leap is to bring
  double last_slope = 0;
  Calming calming;
  double surplus = 0;    // of energy, for each kilogram; see Smoothness
  bool tumbles = false;  // a straight step has failed by turning

  bool was_tie_slow = false;  // at the last tightening
  // An old Hessian has given a step that the line search had to shorten. That of a stiff body which turns
  // would go on doing so.
  bool needs_new_hessians = false;

  YASPS_HD Progress operator+(const Progress& other) const {
    return {greater(iterations, other.iterations),
            greater(tightenings, other.tightenings),
            greater(friction_lags, other.friction_lags),
            0,
            has_looked_ahead || other.has_looked_ahead,
            needs_double || other.needs_double,
            false,
            has_early_friction || other.has_early_friction,
            kInfinity,
            kInfinity,
            descent + other.descent,
            greater(motion, other.motion),
            {},
            kInfinity,
            kInfinity,
            lesser(leap_scale, other.leap_scale)};
  }
};

// How the next direction is to be found, or how the present one was.
struct Plan {
  bool is_rough = false;      // the solution is far, so a loose linear solve will do
  bool bounds_force = false;  // it is near, so the solve must also leave little force
  bool reuses_hessian = false;
  bool forces_leap = false;    // its stretch is to make the line search leap
  bool step_remains = false;   // most of the last step was not taken, so it is the first guess of the solve
  bool goes_straight = false;  // affine bodies do not follow their turns
  bool lacks_only_balance = false;  // the last step passed every other test, and may have brought it
  double stretch = 1;
  double tightening = 1;     // of the linear tolerance
  double since_hessian = 0;  // how far the bodies have moved, in tolerances

  // Whether the path may be many times as long as the way to the solution.
  YASPS_HD bool is_gamble() const { return reuses_hessian || stretch > tuning::kLongestStretch; }

  YASPS_HD Plan operator+(const Plan& other) const {
    return {is_rough || other.is_rough,
            bounds_force && other.bounds_force,
            reuses_hessian || other.reuses_hessian,
            false,
            step_remains && other.step_remains,
            goes_straight || other.goes_straight,
            false,
            lesser(stretch, other.stretch),
            lesser(tightening, other.tightening),
            kInfinity};
  }
};

// One Newton step. Each part follows its own `path_length` of it as the island's time goes from 0 to 1.
struct Step {
  EnergyTotal energy;  // at its start
  double energy_noise = 0;
  double slope = 0;  // by which the energy falls at first, for a time of 1
  double slope_noise = 0;
  double allowance = 0;  // by which it may rise: the work of taking held DOFs to their goals
  double size = 0;       // the largest move of a coordinate in a whole step
  double excess = 0;     // that size in tolerances
  double path_length = 1;
  double bound = 1;  // the time up to which it is safe
  double turn = -1;  // the most that an edge turns in a time of 1; negative until it is measured
  int linear_iterations = 0;
  int shortenings = 0;
  bool is_solved = true;  // its linear solve converged
  bool is_cut = false;    // contact limits it
  bool is_merged = false;
  bool is_bounded = false;       // no shorter path is to be tried
  bool is_cut_by_bend = false;   // a straight path would have got much further
  bool is_cut_by_crush = false;  // the pair that limits it had almost no gap left

  YASPS_HD bool is_round_off() const { return slope <= slope_noise && allowance == 0; }
  YASPS_HD bool is_small() const { return excess <= 1 || is_round_off(); }
  // The time at which the path reaches Newton's own step. It is rounded up, since a step that round-off left
  // just short of 1 would not count as whole.
  YASPS_HD double whole_time() const { return (1 + 0x1p-52) / path_length; }

  YASPS_HD Step operator+(const Step& other) const {
    return {energy + other.energy,
            energy_noise + other.energy_noise,
            slope + other.slope,
            slope_noise + other.slope_noise,
            allowance + other.allowance,
            greater(size, other.size),
            greater(excess, other.excess),
            lesser(path_length, other.path_length),
            lesser(bound, other.bound),
            -1,
            greater(linear_iterations, other.linear_iterations),
            greater(shortenings, other.shortenings),
            is_solved && other.is_solved,
            is_cut || other.is_cut,
            true};
  }
};

// The line search.
struct Search {
  enum class Stage : std::uint8_t { done, trying, leaping, needs_slope, needs_turn };

  Stage stage = Stage::done;
  bool has_leapt = false;
  bool is_cramped = false;  // turning has made a trial fail
  int trials = 0;
  double time = 0;
  double fallback = 0;  // the time at which to go on if a leap cannot be made
  double surplus = 0;   // of the last trial's energy over the tangent's
  double energy = 0;    // of the last trial
};

// What an island asks the host to do.
struct Requests {
  double shortening = 1;  // of its path, which must then be measured again
  bool looks_ahead = false;
  bool lags_friction = false;
  bool lowers_scheme = false;
  Scheme scheme = Scheme::euler;
  double tie_growth = 0;  // not zero if the multipliers are to be updated
};

struct IslandState {
  bool is_empty = true;  // it is left out when islands merge
  bool has_woken = false;
  Outcome outcome = Outcome::iterating;
  double distance = 0;  // the furthest that a held value is from its goal
  Traits traits;
  Progress progress;
  Plan plan;
  Step step;
  Search search;
  Damping damping;
  Requests requests;

  YASPS_HD bool travels() const { return distance > 0; }
  // The fraction of Newton's step that the line search has come to.
  YASPS_HD double step_length() const { return search.time * step.path_length; }
  // Its last step was whole and short, so its forces are about what they will come to.
  YASPS_HD bool has_settling_forces() const {
    return step_length() >= 1 && step.is_solved && !step.is_cut && !step.is_merged && !search.has_leapt &&
           step.excess <= tuning::kNearSteps;
  }
};

// The settings of one solve.
struct Rules {
  double tolerance;  // the stated one, in m/s; zero if it is automatic
  bool is_static;
  LinearOptions linear;
  int most_iterations;
  int most_friction_lags;
  int reuse_nodes;
  double hessian_reuse;
  bool judges_friction;  // it is lagged again only if it has changed
  bool is_multistep;
  bool follows_spin;  // Scheme::turning_euler differs from Scheme::euler
  bool keeps_unconverged;
  bool bounds_force;  // the linear tolerance is automatic
  bool accelerates;
  bool looks_ahead;
  bool has_single_precision = false;

  YASPS_HD bool has_single_hessian(const IslandState& island) const {
    return has_single_precision && !island.progress.needs_double &&
           island.traits.nodes >= tuning::kSingleNodes && !island.traits.is_linked;
  }

  // Waiting for the solution before friction and the scheme are reviewed would waste the iterations that
  // polish it.
  YASPS_HD bool looks_early(const IslandState& island) const {
    return (judges_friction || is_multistep) && island.has_settling_forces() &&
           !island.progress.has_settled_forces;
  }
  YASPS_HD bool needs_forces(const IslandState& island) const {
    return island.step.is_small() || is_static || looks_early(island) ||
           island.progress.iterations + 1 >= most_iterations;
  }

  YASPS_HD double linear_tolerance(const IslandState& island) const {
    double result = linear.tolerance;
    if (island.traits.is_linked) result = lesser(result, tuning::kLinkedTolerance);
    if (island.plan.is_rough) result = greater(result, lesser(tuning::kForcing * result, tuning::kRoughest));
    return result * island.plan.tightening;
  }
};

// All that the host learns of the islands: how many there are of each kind.
struct Census {
  int asleep = 0;  // of those with a free part

  // The rest counts only islands that are awake.
  int awake = 0;
  int woken = 0;
  int travelling = 0;
  int loosely_solved = 0;  // whose linear tolerance allows single precision
  int bounding_force = 0;
  int reusing = 0;
  int single = 0;  // whose next Hessian is new, and in single precision
  int lacking_only_balance = 0;
  int needing_forces = 0;
  int shortening = 0;
  int looking_ahead = 0;
  int searching = 0;
  int needing_slope = 0;
  int needing_turn = 0;
  int lagging_friction = 0;
  int lowering_scheme = 0;
  int tightening = 0;
  int linear_iterations = 0;  // the most
  int failed = 0;

  YASPS_HD Census operator+(const Census& other) const {
    return {asleep + other.asleep,

            awake + other.awake,
            woken + other.woken,
            travelling + other.travelling,
            loosely_solved + other.loosely_solved,
            bounding_force + other.bounding_force,
            reusing + other.reusing,
            single + other.single,
            lacking_only_balance + other.lacking_only_balance,
            needing_forces + other.needing_forces,
            shortening + other.shortening,
            looking_ahead + other.looking_ahead,
            searching + other.searching,
            needing_slope + other.needing_slope,
            needing_turn + other.needing_turn,
            lagging_friction + other.lagging_friction,
            lowering_scheme + other.lowering_scheme,
            tightening + other.tightening,
            greater(linear_iterations, other.linear_iterations),
            failed + other.failed};
  }
};

// The arrays, as the loops see them. `states` is by root, and the others are by part.
struct IslandView : Islands {
  Rules rules;
  IslandState* states;
  PartState* part;
  double* path_lengths;
  double* step_lengths;
  ClockView clocks;

  YASPS_HD IslandState& state_of(int member) const { return states[root_of[member]]; }
};

}  // namespace yasps

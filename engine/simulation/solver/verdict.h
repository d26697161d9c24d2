#pragma once

// What one island makes of a Newton iteration, once its line search has ended. See Convergence.

#include "engine/simulation/solver/island_state.h"

namespace yasps {

// The length, in metres, by which a step of this part may be off by default.
YASPS_HD inline double automatic_tolerance(const PartState& part, double island_motion) {
  const double size = part.traits.size;
  return lesser(greater(tuning::kMotionTolerance * island_motion, tuning::kTightestTolerance * size),
                tuning::kLoosestTolerance * size);
}

// What the parts of an island have come to.
struct Findings {
  double imbalance = 0;   // the worst, in allowed imbalances
  double tie_excess = 0;  // likewise, in tolerances
  double distance = 0;    // from the goals
  bool touches = false;
  bool rubs = false;
  double friction_change = 0;  // since it was lagged, as a fraction
  double friction_excess = 0;  // the same, over what matters
  Scheme lowest = Scheme::blend;
  Scheme highest = Scheme::euler;
  Review review;
  // Bodies that have kept different clocks may need a lower scheme before they can share one.
  bool has_past = false;
  PastSteps past;
  double world_extent = 0;

  YASPS_HD Findings operator+(const Findings& other) const {
    const Scheme shared = has_past && other.has_past ? past.shared_with(other.past) : Scheme::blend;
    return {greater(imbalance, other.imbalance),
            greater(tie_excess, other.tie_excess),
            greater(distance, other.distance),
            touches || other.touches,
            rubs || other.rubs,
            greater(friction_change, other.friction_change),
            greater(friction_excess, other.friction_excess),
            lesser(lesser(lowest, other.lowest), shared),
            greater(highest, other.highest),
            review + other.review,
            has_past || other.has_past,
            has_past ? past : other.past,
            greater(world_extent, other.world_extent)};
  }
};

class Verdict {
 public:
  YASPS_HD Verdict(const Rules& rules, const Findings& findings, IslandState& island)
      : rules_(rules),
        findings_(findings),
        island_(island),
        step_(island.step),
        progress_(island.progress),
        length_(island.step_length()),
        travelled_(island.travels()) {}

  YASPS_HD void reach() {
    island_.distance = findings_.distance;
    island_.requests = {};
    progress_.energy = island_.search.energy;
    progress_.descent += step_.energy.value - island_.search.energy;
    if (!island_.travels()) ++progress_.iterations;
    const bool is_solved = is_near_solution() && findings_.imbalance <= 1;
    const bool lacks_only_balance = is_near_solution() && !is_solved && findings_.tie_excess <= 1 &&
                                    !may_lag_friction() && fitting_scheme() == findings_.highest &&
                                    !rules_.is_static;
    const bool is_exhausted = !is_solved && progress_.iterations >= rules_.most_iterations;
    Outcome outcome = Outcome::iterating;
    const bool looks_early = !is_solved && rules_.looks_early(island_);
    progress_.has_settled_forces = progress_.has_settled_forces || island_.has_settling_forces();
    const bool is_reviewed = is_solved || (looks_early && findings_.review.is_struck);
    if (const Scheme scheme = is_reviewed ? fitting_scheme() : findings_.lowest; scheme < findings_.highest) {
      lower_scheme(scheme);
    } else if (findings_.tie_excess > 1 &&
               ((is_near_solution() && !has_overshot()) || (is_exhausted && rules_.keeps_unconverged))) {
      outcome = tighten();
    } else if (is_solved && findings_.tie_excess <= 1) {
      outcome = lags_friction_again() ? Outcome::iterating : Outcome::converged;
    } else {
      outcome = is_exhausted ? Outcome::out_of_iterations : check_progress();
      if (looks_early && rules_.judges_friction && may_lag_friction()) lag_friction(true);
    }
    const bool corrects = progress_.corrections >= 0 || island_.search.has_leapt;
    if (outcome == Outcome::iterating && rules_.is_static) outcome = adapt_damping(corrects);
    island_.outcome = outcome;
    if (!step_.is_solved || length_ == 0) progress_.needs_double = true;
    const bool goes_straight = choose_path();
    plan_next();
    plan_leaps();
    island_.plan.goes_straight = goes_straight;
    island_.plan.lacks_only_balance = lacks_only_balance;
    if (island_.requests.lowers_scheme) island_.plan.reuses_hessian = false;
    keep_review();
  }

 private:
  // Whether the step is short, and that means something.
  YASPS_HD bool is_near_solution() const {
    const Plan& plan = island_.plan;
    return remaining_steps() <= 1 && !travelled_ && !plan.is_rough && !plan.reuses_hessian &&
           (step_.is_solved || step_.is_round_off()) && island_.damping.is_negligible() && !step_.is_cut &&
           !step_.is_merged && length_ > 0 && length_ <= tuning::kLongestStretch && !island_.search.has_leapt;
  }

  // The line search lets the energy rise by what round-off might explain. If that was more than the step was
  // to gain, the ties' errors are the step's own, and their forces must not become multipliers.
  YASPS_HD bool has_overshot() const {
    return island_.search.energy - step_.energy.value >
           std::fabs(step_.slope) + step_.slope_noise + tuning::kEnergyRoundOff * step_.energy.magnitude;
  }

  // How far the solution may still be, in tolerances.
  YASPS_HD double remaining_steps() const {
    if (step_.is_round_off()) return 0;
    if (rules_.tolerance > 0) return step_.excess;
    // Lengthened steps make the sizes see-saw, while the slopes, which go as their squares, fall steadily.
    const double by_slope = std::sqrt(std::fabs(step_.slope / step_.path_length / progress_.last_step.slope));
    const double contraction =
        lesser(greater(step_.size / progress_.last_step.size, by_slope), tuning::kSlowestContraction);
    return step_.excess * greater(1.0, progress_.last_step.length / (1 - contraction) - 1);
  }

  YASPS_HD void change_energy() {
    progress_.iterations = 0;
    progress_.energy_before_leap = kInfinity;
  }

  YASPS_HD Outcome tighten() {
    if (++progress_.tightenings > tuning::kMostTightenings) return Outcome::loose_tie;
    const bool is_slow = findings_.tie_excess * tuning::kTieGrowth > progress_.tie_excess;
    // One slow round may only be taking back what the last Newton step's own error put into the multipliers.
    island_.requests.tie_growth = is_slow && progress_.was_tie_slow ? tuning::kTieGrowth : 1;
    progress_.was_tie_slow = is_slow;
    progress_.tie_excess = findings_.tie_excess;
    change_energy();
    return Outcome::iterating;
  }

  // For an island that is near its solution. It is the highest if it has no free body.
  YASPS_HD Scheme fitting_scheme() const {
    const Review& review = findings_.review;
    const Scheme lowest = lesser(findings_.lowest, findings_.highest);
    if (lowest > Scheme::turning_euler)
      return review.has_impact() || review.has_gained() ? Scheme::turning_euler : lowest;
    return rules_.follows_spin && review.has_gained() && review.gain > 0 ? Scheme::euler : lowest;
  }

  // Friction's rows are made for a scheme.
  YASPS_HD void lower_scheme(Scheme scheme) {
    island_.requests.lowers_scheme = island_.requests.lags_friction = true;
    island_.requests.scheme = scheme;
    progress_.has_settled_forces = false;
    progress_.has_early_friction = !is_near_solution();
    change_energy();
  }

  // What even implicit Euler gains is the work of something that is in no energy.
  YASPS_HD void keep_review() {
    const Review& review = findings_.review;
    const bool is_plain = findings_.highest < (rules_.follows_spin ? Scheme::turning_euler : Scheme::bdf2);
    progress_.calming = review.calming;
    progress_.surplus =
        review.mass == 0 || review.is_driven || (is_plain && review.gain > 0)
            ? 0
            : greater(review.surplus + review.gain, -tuning::kDeficit * review.peak) / review.mass;
  }

  YASPS_HD bool may_lag_friction() const {
    if (progress_.friction_lags >= rules_.most_friction_lags) return false;
    if (!rules_.judges_friction) return findings_.touches || findings_.rubs;
    const bool is_smooth = progress_.friction_lags == 0 && findings_.highest >= Scheme::bdf2;
    // Newton's method nears a barrier's force from above. So early friction errs the same way in every step,
    // and the errors add up.
    constexpr double kEarlyExcess = 0.05;
    return findings_.friction_excess > (progress_.has_early_friction ? kEarlyExcess : 1) ||
           (is_smooth && findings_.friction_change > tuning::kSmoothFrictionChange);
  }

  // Friction has settled once a solve with new normal forces ends at its first iteration.
  YASPS_HD bool lags_friction_again() {
    const bool has_settled = progress_.friction_lags > 0 && progress_.iterations == 1;
    if (has_settled || !may_lag_friction()) return false;
    lag_friction(false);
    return true;
  }

  YASPS_HD void lag_friction(bool is_early) {
    progress_.has_early_friction = is_early;
    ++progress_.friction_lags;
    island_.requests.lags_friction = true;
    // The ties' next error is due to the new loads, and is no reason to harden them, unless this goes on.
    if (progress_.friction_lags <= tuning::kFrictionIterations) progress_.tie_excess = kInfinity;
    change_energy();
  }

  // Held DOFs must keep nearing their goals, and free ones must move at all.
  YASPS_HD Outcome check_progress() {
    // A better direction may get further.
    if (length_ == 0 && step_.bound > 0 &&
        (island_.plan.is_rough || island_.plan.reuses_hessian || step_.is_merged ||
         rules_.has_single_hessian(island_)))
      return Outcome::iterating;
    const double distance = findings_.distance;
    const bool advances =
        distance > 0
            ? distance < 0.95 * progress_.nearest
            : !step_.is_cut || length_ * step_.size > tuning::kLeastMove * island_.traits.contact_distance;
    progress_.waited = advances ? 0 : progress_.waited + 1;
    if (advances && distance > 0) progress_.nearest = distance;
    if (progress_.waited >= tuning::kPatience || (length_ == 0 && (distance > 0 || step_.bound == 0)))
      return distance > 0 ? Outcome::goal_blocked : Outcome::blocked;
    if (length_ > 0 || (rules_.is_static && island_.damping.stiffen())) return Outcome::iterating;
    return Outcome::no_descent;
  }

  YASPS_HD Outcome adapt_damping(bool corrects) {
    // A body may travel far within a static step, and the contacts that it began with are then long gone.
    if (length_ * step_.size > island_.traits.contact_distance || (findings_.touches && !findings_.rubs))
      island_.requests.lags_friction = true;
    if (travelled_ || length_ == 0 || (corrects && !island_.search.has_leapt)) return Outcome::iterating;
    const bool backtracked = island_.search.time < step_.bound && !island_.search.has_leapt;
    island_.damping.adapt(step_.size, length_, backtracked, step_.is_small());
    return island_.damping.radius < tuning::kRunaway * findings_.world_extent ? Outcome::iterating
                                                                              : Outcome::unsupported;
  }

  // Projection makes the Hessian too stiff where the energy is not convex, and steps then fall short one
  // after another. Each is lengthened by what would have been best for the one before (Barzilai and Borwein
  // 1988). A much longer step also spoils what the Hessian has right, and plain steps must then mend that. So
  // it pays only in a slow solve, where the energy is nearly straight.
  YASPS_HD double best_stretch(bool is_small) const {
    constexpr int kSlowSolve = 32;
    constexpr double kLeastLong = 16;
    constexpr double kMostLong = 256;
    const double time = island_.search.time;
    const double curvature =
        2 * (island_.search.energy - step_.energy.value + step_.slope * time) / (time * time);
    const double best = step_.path_length * step_.slope;
    if (progress_.iterations >= kSlowSolve && length_ <= tuning::kLongestStretch &&
        best > greater(kLeastLong * curvature, 0.0))
      return best >= kMostLong * curvature ? kMostLong : best / curvature;
    if (is_small) return 1;
    if (best >= tuning::kLongestStretch * curvature) return tuning::kLongestStretch;
    return best > 1.1 * curvature ? best / curvature : 1;
  }

  // Returns whether the next step goes straight. A bend closes gaps that Newton's step does not see, so it is
  // left out after contact has cut a step. But once a straight step has failed by turning, as in a tumbling
  // pile, the bend itself must have been to blame.
  YASPS_HD bool choose_path() {
    const bool was_straight = island_.plan.goes_straight;
    const bool is_cramped = was_straight && (island_.search.is_cramped || island_.search.has_leapt);
    progress_.tumbles = progress_.tumbles || is_cramped;
    const bool is_in_the_way = !progress_.tumbles || step_.is_cut_by_bend || (was_straight && !is_cramped);
    return (step_.is_cut && is_in_the_way) || (findings_.touches && step_.size > island_.traits.size);
  }

  // A barrier's stiffness goes as 1 / gap², so a given error of the linear solve closes a gap by the same
  // multiple of itself, however small that gap has become. Only a better solve stops that, and CCD has just
  // measured how much better it must be.
  YASPS_HD double next_tightening() const {
    const double factor = step_.is_cut_by_crush ? greater(length_, tuning::kQuickestTightening) : 2;
    return lesser(greater(factor * island_.plan.tightening, tuning::kFullTightening), 1.0);
  }

  // A rough solve leaves out the modes in which cloth and rods buckle, and so may lead them to other folds.
  // That is risked only while most of a step is cut off anyway, and only if the island's own coarse level has
  // those modes, or if it is a crowd, whose collisions go on cutting steps for many iterations.
  YASPS_HD bool may_solve_roughly() const {
    constexpr int kCrowd = 16;
    const Traits& traits = island_.traits;
    return !traits.is_thin ||
           (island_.plan.step_remains && (traits.nodes <= kChunkRows || traits.parts >= kCrowd));
  }

  YASPS_HD void plan_next() {
    const Plan used = island_.plan;
    Plan& plan = island_.plan;
    const double excess = step_.is_round_off() ? 0 : step_.excess;
    const bool is_whole = length_ >= 1 && !travelled_ && !step_.is_merged && !island_.search.has_leapt;
    plan.step_remains = length_ < 0.5 && !island_.search.has_leapt;
    plan.is_rough = rules_.accelerates && may_solve_roughly() && length_ > 0 &&
                    excess > (length_ < 0.7 ? 1 : tuning::kFarSteps);
    plan.tightening = next_tightening();
    // With a stated linear tolerance, only once short steps have stopped bringing the forces into balance.
    plan.bounds_force = !plan.is_rough &&
                        (rules_.bounds_force ? excess <= tuning::kNearSteps
                                             : excess <= 1 && findings_.imbalance >
                                                                  greater(1.0, progress_.last_imbalance / 2));
    plan.stretch = rules_.accelerates && is_whole && excess > 0 ? best_stretch(excess <= 1) : 1;
    // A line search that had to backtrack shows that the Hessian no longer fits.
    plan.since_hessian = island_.search.trials > 0 || step_.is_merged
                             ? kInfinity
                             : (used.reuses_hessian ? used.since_hessian : 0) + length_ * excess;
    if (used.reuses_hessian && progress_.corrections < 0 && island_.search.trials > 0)
      progress_.needs_new_hessians = true;
    // An old Hessian cannot end the solve, so the step that may be the last gets a new one.
    const double next_excess =
        excess * (length_ < 1 ? 1 : lesser(step_.size / progress_.last_step.size, 1.0));
    plan.reuses_hessian = island_.traits.nodes >= rules_.reuse_nodes && !progress_.needs_new_hessians &&
                          plan.since_hessian < rules_.hessian_reuse && next_excess > 1;
    progress_.last_step = is_whole && progress_.iterations > 0 && step_.slope > 0
                              ? WholeStep{step_.size, step_.slope / step_.path_length, length_}
                              : WholeStep{};
    progress_.last_imbalance = excess <= 1 ? findings_.imbalance : kInfinity;
  }

  // A stretched body resists turning as a taut string does, so its steps remove the stretch and hardly turn
  // it. But as the stretch goes, each step turns it enough to stretch it again, and it creeps. So the Hessian
  // of the stretched body is kept until its steps stop shrinking. The next new one is then true, and gives a
  // long step.
  YASPS_HD void plan_leaps() {
    Plan& plan = island_.plan;
    const Search& search = island_.search;
    plan.forces_leap = false;
    if (search.has_leapt) {
      progress_.cramped = progress_.corrections = 0;
      progress_.leap_gain = search.time * std::fabs(step_.slope);
      progress_.last_slope = kInfinity;
      plan = {};
    } else if (progress_.corrections >= 0) {
      const bool goes_on = ++progress_.corrections < tuning::kMostCorrections && length_ >= 1 &&
                           !step_.is_merged && step_.slope < tuning::kCorrectionRate * progress_.last_slope &&
                           !step_.is_round_off();
      if (!goes_on) progress_.corrections = -1;
      progress_.last_slope = step_.slope;
      if (!goes_on) plan.reuses_hessian = false;
      if (!goes_on) return;
      plan = {};
      plan.reuses_hessian = step_.slope < tuning::kStretchedHessian * progress_.leap_gain;
    } else if (search.is_cramped && ++progress_.cramped >= tuning::kCrampedSteps) {
      // It creeps, with steps too short for the line search to think of a leap.
      progress_.cramped = 0;
      plan.forces_leap = !island_.travels();
      if (plan.forces_leap) plan.stretch = tuning::kLeapStretch;
    }
  }

  const Rules& rules_;
  const Findings& findings_;
  IslandState& island_;
  const Step& step_;
  Progress& progress_;
  double length_;
  bool travelled_;  // its held values were not at their goals when the step began
};

}  // namespace yasps

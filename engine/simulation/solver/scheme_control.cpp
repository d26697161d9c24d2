// The kernels that choose and review schemes. They judge each instance, and Verdict combines their reviews by
// island.

#include "engine/simulation/solver/scheme_control.h"

#include "engine/minimizer/island_sums.h"
#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/contact/contact_setup.h"

namespace yasps {
namespace {

// Each instance starts with the highest scheme that its past allows. That is implicit Euler while it is
// calming after an impact, and at most BDF2 in the first step after that, or while it rests on something
// hard.
void choose_schemes(const Buffer<Smoothness>& smoothness, const SchemeControl::Nature* natures, double dt,
                    const ClockView& clocks, const SchemeView& view, Scheme ceiling, Scheme* schemes) {
  const Smoothness* last = smoothness.data();
  for_each(smoothness.device(), smoothness.count(), [=] YASPS_HD(int i) {
    if (!clocks.is_stepping(i)) return;
    const Scheme highest =
        clocks.attempt_of(i).is_rough ? Scheme::turning_euler : lesser(view.times_of(i).highest(), ceiling);
    const bool is_resting = last[i].hard_force > 0 &&
                            last[i].peak_speed * dt < tuning::kRestingMove * natures[i].contact_distance;
    const Scheme allowed = last[i].scheme < Scheme::bdf2 || is_resting ? Scheme::bdf2 : Scheme::blend;
    schemes[i] = lesser(last[i].calming.steps > 0 ? Scheme::turning_euler : allowed, highest);
  });
}

void store_potentials(const PartEnergies& energies, Buffer<double>& potentials) {
  double* potential = potentials.data();
  for_each(potentials.device(), potentials.count(),
           [=] YASPS_HD(int p) { potential[p] = energies.of(p).value; });
}

// Looks at one instance's step for a jump in its forces, and measures the energy that it has gained.
struct Reviewer {
  IslandView islands;
  const Vec3* gravity;
  double whole_step;
  const SchemeControl::Nature* natures;
  const Smoothness* before;
  const BulkMotion* start;
  const BulkMotion* end;
  const BodyTouch* touches;  // null without contact
  const TieReading* ties;
  const double* spin_gains;  // of rods about themselves; null if none twists
  const double* start_potentials;
  PartEnergies potentials;
  Smoothness* after;
  Review* reviews;

  // The share of the force that acts on points which were still coming as fast as the body. In an elastic
  // impact that the steps resolve it is small, since the force acts on points that have already stopped. But
  // a limp or thin body lands point by point, and each has an impact while the sum of forces hardly changes.
  //
  // A body that slides along a curve, or that only passes a load on, is not landing.
  // Nor is a solid whose force is just setting in, since every impact starts that way.
  YASPS_HD double landing_share(int p, const BodyTouch& touch) const {
    const Approach& approach = touch.approach;
    const Vec3 slowing = (end[p].velocity - start[p].velocity) / islands.part[p].time_step - gravity[p];
    const bool is_setting_in = natures[p].is_solid && before[p].sets_in(touch.force);
    const bool is_stopping = touch.force > 0 &&
                             approach.center * whole_step > natures[p].contact_distance * touch.force &&
                             approach.center > tuning::kGlancing * approach.speed &&
                             islands.part[p].mass * norm(slowing) > tuning::kLandingShare * touch.force;
    return natures[p].deforms && is_stopping && !is_setting_in
               ? lesser(approach.points / approach.center, 1.0)
               : 0;
  }

  YASPS_HD void operator()(int p) const {
    const double mass = islands.part[p].mass;
    if (islands.awake[p] == 0 || mass == 0 || !islands.rules.needs_forces(islands.state_of(p))) return;
    const Smoothness& was = before[p];
    Smoothness& is = after[p];
    const BodyTouch touch = touches != nullptr ? touches[p] : BodyTouch{};
    const double step = islands.part[p].time_step;
    const double fading = std::exp(-step / (tuning::kPeakSteps * whole_step));
    // In a short step even a gentle force would pass the test of movement below, so a jump of a few times the
    // weight always counts.
    const double least_acceleration = tuning::kImpactWeights * reference_acceleration(gravity[p]);
    const double speed = std::sqrt(greater(start[p].squared_speed, end[p].squared_speed));
    is.force = touch.force;
    is.approach = touch.force > 0 ? touch.approach.points / touch.force : 0;
    is.hard_force = touch.hard_force + ties[p].stop_load;
    is.tie_force = ties[p].hard_load;
    is.tie_jump = std::fabs(is.tie_force - was.tie_force);
    is.potential = potentials.of(p).value;
    is.peak_speed = greater(fading * was.peak_speed, speed);

    // The least change of force that counts as an impact. One that moves the body by only a small part of the
    // contact distance does not.
    const double least =
        mass * lesser(tuning::kLeastImpact * natures[p].contact_distance / (step * step), least_acceleration);
    const bool is_hit = std::fabs(is.hard_force - was.hard_force) >
                        greater(tuning::kForceJump * greater(is.hard_force, was.hard_force), least);
    const double unresolved = greater(tuning::kUnresolvedImpact * mass * is.peak_speed / step, least);
    // A body at rest that is struck has the same impact as one that strikes.
    const double struck_at = touch.force > 0 ? touch.approach.center / touch.force : 0;
    const bool is_unresolved = std::fabs(is.force - was.force) >
                                   greater(unresolved, tuning::kUnresolvedImpact * mass * struck_at / step) ||
                               landing_share(p, touch) > tuning::kUnresolvedLanding;
    // A joint's force may also change quickly because the step is too long, but then it does so in every
    // step, so the jump is compared with the last one. A link also passes on the forces of other links, with
    // the solver's error in them, so the jump must show in its own motion too.
    const Vec3 twist = end[p].spin - start[p].spin;
    const double jolt = std::sqrt(squared_norm(end[p].velocity - start[p].velocity) +
                                  std::fabs(dot(twist, end[p].inertia * twist)));
    const bool is_hard = is_hit || (is.tie_jump > greater(unresolved, 3 * was.tie_jump) &&
                                    2 * mass * jolt / step > unresolved);

    const double slowest = tuning::kTightestTolerance * islands.part[p].traits.size / step;
    const double noise = islands.part[p].energy_noise() + mass * slowest * slowest;
    // The gain is the change of kinetic, gravitational and stored energy. If the energy at the start differs
    // from what the last step ended with, a load or a goal has changed it, and twice that difference is
    // allowed for.
    const double gain = end[p].kinetic_energy() - start[p].kinetic_energy() +
                        (spin_gains != nullptr ? spin_gains[p] : 0) -
                        mass * dot(gravity[p], end[p].center - start[p].center) + is.potential -
                        start_potentials[p] - 2 * std::fabs(start_potentials[p] - was.potential) - noise;
    reviews[p] = {mass,
                  {is_hard || is_unresolved ? tuning::kCalmingSteps : was.calming.steps - 1,
                   is_hard ? tuning::kCalmingSteps : was.calming.hard_steps - 1},
                  is_hit,
                  natures[p].is_driven || touch.is_driven,
                  gain,
                  was.surplus,
                  mass * is.peak_speed * is.peak_speed / 2};
  }
};

void lower_schemes(Device& device, const IslandView& islands, int count, Scheme* schemes) {
  for_each(device, count, [=] YASPS_HD(int p) {
    const Requests& requests = islands.state_of(p).requests;
    if (islands.awake[p] != 0 && islands.part[p].mass > 0 && requests.lowers_scheme)
      schemes[p] = requests.scheme;
  });
}

void conclude_parts(const IslandView& islands, const Scheme* schemes, Buffer<Smoothness>& trial) {
  Smoothness* smoothness = trial.data();
  for_each(trial.device(), trial.count(), [=] YASPS_HD(int p) {
    if (islands.clocks.solving[p] == 0) return;
    const Progress& progress = islands.state_of(p).progress;
    const double mass = islands.part[p].mass;
    Smoothness& own = smoothness[p];
    own.scheme = schemes[p];
    own.calming = mass > 0 ? progress.calming : Calming{};
    if (islands.clocks.attempt_of(p).is_rough) own.calming.steps = tuning::kCalmingSteps;
    own.surplus = mass * progress.surplus;
  });
}

void keep_smoothness(const Smoothness* trial, const std::uint8_t* is_kept, const std::uint8_t* struck,
                     Buffer<Smoothness>& kept) {
  Smoothness* smoothness = kept.data();
  for_each(kept.device(), kept.count(), [=] YASPS_HD(int p) {
    if (is_kept[p] == 0) return;
    smoothness[p] = trial[p];
    if (struck != nullptr && struck[p] != 0)
      smoothness[p].calming = {tuning::kCalmingSteps, tuning::kCalmingSteps};
  });
}

}  // namespace

SchemeControl::SchemeControl(const StepProblem& problem, IslandSet& islands)
    : problem_(problem),
      islands_(&islands),
      natures_(islands.device()),
      smoothness_(islands.device(), std::vector<Smoothness>(problem.bodies->instances().size())),
      trial_(islands.device()),
      start_potentials_(islands.device(), smoothness_.size()),
      reviews_(islands.device()) {
  for (const EnergyTerm& term : problem.context->energies()) {
    if (term.is_potential) potentials_.insert(term.attribute);
  }
  std::vector<Nature> natures;
  for (const Instance& instance : problem.bodies->instances())
    natures.push_back({instance.has_moving_pins(), !instance.uniform_strain, instance.shape->is_solid(),
                       instance.contact_distance});
  natures_.upload(natures);
  problem.context->state().add("integrator/smoothness", smoothness_, problem.context->clocks().instances());
}

void SchemeControl::begin_step() {
  History& history = problem_.bodies->history();
  const TimeSpec& time = problem_.context->spec().time;
  const bool is_automatic = time.integrator == Integrator::automatic;
  const ClockView clocks = problem_.context->clocks().view();
  choose_schemes(smoothness_, natures_.data(), time.dt, clocks, history.view(),
                 is_automatic ? Scheme::blend : Scheme::bdf2, history.schemes());
  // A force that has just ended must not be extrapolated.
  restart_switched(problem_.constraints->switches(), clocks.clocks, history.schemes());
  history.apply_schemes();
  trial_.assign(smoothness_.data(), smoothness_.size());
  reviews_.zero(smoothness_.size());
}

void SchemeControl::measure_start() {
  store_potentials(problem_.minimizer->measure_energies(&potentials_), start_potentials_);
}

void SchemeControl::review(const TieReading* ties) {
  History& history = problem_.bodies->history();
  const IslandView islands = islands_->view();
  const SceneSpec& spec = problem_.context->spec();
  const RodFrames* rods = problem_.bodies->rods();
  const Reviewer reviewer{
      islands,
      problem_.context->gravity(),
      spec.time.dt,
      natures_.data(),
      smoothness_.data(),
      history.start_motions(),
      history.measure_motions(islands.awake),
      problem_.contact != nullptr ? problem_.contact->touches() : nullptr,
      ties,
      rods != nullptr ? problem_.context->evaluator().values(*rods->spin_gain()) : nullptr,
      start_potentials_.data(),
      problem_.minimizer->measure_energies(&potentials_),
      trial_.data(),
      reviews_.data()};
  for_each(islands_->device(), reviews_.count(), reviewer);
}

void SchemeControl::grant_requests() {
  History& history = problem_.bodies->history();
  lower_schemes(islands_->device(), islands_->view(), smoothness_.count(), history.schemes());
  history.apply_schemes();
}

void SchemeControl::conclude() {
  conclude_parts(islands_->view(), problem_.bodies->history().schemes(), trial_);
}

void SchemeControl::accept(const std::uint8_t* struck) {
  keep_smoothness(trial_.data(), problem_.context->clocks().view().kept, struck, smoothness_);
}

}  // namespace yasps

#include "engine/simulation/stepping/newton.h"

#include "engine/simulation/stepping/step_kernels.h"
#include "engine/simulation/stepping/timed_stage.h"

namespace yasps {
namespace {

constexpr int kMostHalvings = 40;
constexpr int kStiffeningInterval = 4;
// Held DOFs are blocked if this many iterations bring them less than a twentieth closer to their goals.
constexpr int kPatience = 25;
// Relative to the sum of the energies' sizes, or to the size of the scene.
constexpr double kRoundOff = 1e-14;
// Of the size of the scene: the energy of a shorter step may be lost in round-off.
constexpr double kNoisyStep = 1e-6;
// After a step that was cut short, or this many times the tolerated one, the linear tolerance is loosened by
// kForcing.
constexpr double kFarSteps = 10;
constexpr double kForcing = 10;

// Cloth and rods buckle in their softest modes. A rough solve leaves those out, and so picks other folds.
bool bends_freely(const Instance& instance) {
  return instance.is_free() && !instance.uniform_strain && !instance.shape->is_solid() &&
         instance.shape->elements != Elements::points;
}

}  // namespace

Newton::Newton(ModelContext& context, BodyModel& bodies, Minimizer& minimizer, ContactModel* contact,
               const Constraints& constraints, StaticDamping* damping, StepStatistics& statistics)
    : context_(&context),
      bodies_(&bodies),
      minimizer_(&minimizer),
      contact_(contact),
      constraints_(&constraints),
      damping_(damping),
      statistics_(&statistics),
      linear_(context.spec().solver.linear),
      start_(context.device()),
      end_(context.device()),
      scene_size_(max_abs(bounds_of(bodies.read_positions()).size())),
      free_targets_(minimizer.targets().begin() + count_of(bodies.targets()), minimizer.targets().end()),
      accelerates_(context.spec().solver.accelerates && damping == nullptr),
      solves_roughly_(accelerates_ && std::ranges::none_of(bodies.instances(), bends_freely)),
      has_springs_(constraints.has_springs() || !context.spec().attachments.empty() ||
                   !context.spec().primitives.empty()) {
  if (contact != nullptr && damping == nullptr && !bodies.has_curved_paths() &&
      context.spec().contact.method == ContactMethod::augmented_lagrangian)
    look_ahead_.emplace(context, bodies, minimizer, *contact, statistics);
}

// The largest move of a coordinate that this share of the step would make. The bodies end where they were.
double Newton::try_step(Minimizer& mover, double share) {
  mover.move(share);
  const double size = record_move(start_, bodies_->positions(), end_);
  mover.move(0);
  return size;
}

double Newton::measure_step(Minimizer& mover) {
  start_.assign(bodies_->positions(), bodies_->points().count());
  return try_step(mover, 1);
}

Newton::Bound Newton::bound_step(Minimizer& mover, double size, double stretch) {
  const double limit =
      damping_ == nullptr || !is_finite(size) ? stretch : std::min(1.0, damping_->radius() / size);
  if (contact_ == nullptr || size == 0) return {limit};
  const TimedStage stage(statistics_->collide);
  const int count = bodies_->points().count();
  double reach = 1;
  const auto shorten = [&](double share) {
    reach *= share;
    if (bodies_->has_curved_paths() || !is_finite(size)) {
      size = try_step(mover, reach);
    } else {
      scale_moves(start_.data(), share, end_);
      size *= share;
    }
  };
  if (limit != 1) shorten(limit);
  // A path that bends further than it goes would make every pair a candidate.
  const double* sway = bodies_->sway(mover, reach);
  for (int halving = 0;
       !is_finite(size) ||
       (sway != nullptr && largest_value(context_->device(), count, sway) > 4 * size + 1e-9 * scene_size_);
       ++halving) {
    if (halving == kMostHalvings)
      throw StepFailure(
          "a position has no bounded derivative along the step; look for a division by zero or a root of "
          "zero in its formula");
    shorten(0.5);
    sway = bodies_->sway(mover, reach);
  }
  NarrowPhase::Impact impact = contact_->sweep({start_.data(), end_.data(), sway});
  Bound bound{reach * impact.time, impact.time < 1 ? std::optional(impact.pair) : std::nullopt};
  // Sway falls with the square of the reach, so on a curved path a shorter try may prove a longer step safe.
  for (int retry = 0; sway != nullptr && retry < 3 && impact.time > 0 && impact.time < 0.5; ++retry) {
    shorten(std::sqrt(impact.time));
    impact = contact_->impact({start_.data(), end_.data(), bodies_->sway(mover, reach)});
    bound.share = std::max(bound.share, reach * impact.time);
  }
  return bound;
}

Minimizer::Total Newton::energy_at(Minimizer& mover, double share) {
  mover.move(share);
  if (contact_ != nullptr) {
    const TimedStage stage(statistics_->collide);
    contact_->update();
  }
  const TimedStage stage(statistics_->line_search);
  return minimizer_->total_energy();
}

// Backtracks from `share` and returns what was accepted. With 0, the bodies are back where they were.
double Newton::search(Minimizer& mover, double share, const Search& rules) {
  double noise = 0;
  for (int trial = 0; trial < rules.trials && share > 0; ++trial, share /= 2) {
    const Minimizer::Total total = energy_at(mover, share);
    if (!is_finite(total.value)) continue;
    const double rise =
        total.value - rules.start_energy - share * rules.allowance - kRoundOff * total.magnitude;
    if (rise <= noise) return share;
    // A stiff body's round-off can hide a light one's change. The trapezoid rule on the slopes at both ends
    // has no large terms to cancel (Hager and Zhang 2005).
    if (rules.may_use_slopes && minimizer_->slope_outweighs(rise) &&
        minimizer_->present_slope() > -0.5 * minimizer_->slope().first)
      return share;
    if (trial > 0 || !rules.may_be_noise) continue;
    // A stiff material's energy is a small difference of large terms, so its round-off is measured: over a
    // tiny part of the step, nothing else changes it.
    for (const double probe : {1e-6, 1e-5, 1e-4})
      noise = std::max(noise, 4 * std::fabs(energy_at(mover, probe * share).value - rules.start_energy));
    if (rise > noise) continue;
    energy_at(mover, share);
    return share;
  }
  energy_at(mover, 0);
  return 0;
}

void Newton::start_from(Minimizer& guess) {
  const double energy = minimizer_->total_energy().value;
  const Evaluator::Freeze freeze(context_->evaluator());
  {
    const TimedStage stage(statistics_->solve);
    guess.assemble();
    guess.solve({1e-10, 100});
  }
  const double size = measure_step(guess);
  if (size > 0)
    search(guess, bound_step(guess, size, 1).share,
           {energy, guess.distance_to_goals() > 0 ? kInfinity : 0, 2, false});
}

bool Newton::has_contacts() const {
  return contact_ != nullptr && contact_->narrow_phase().contacts().size() > 0;
}

void Newton::fail(const std::string& cause, const Bound& bound) const {
  if (bound.pair)
    throw StepFailure(cause + "; the contact of " + contact_->describe(*bound.pair) + " blocks it");
  throw StepFailure(
      cause + (has_contacts() ? "; the tightest contact is between " + contact_->describe_tightest() : ""));
}

LinearReport Newton::find_direction(const Plan& plan, bool reuse_hessian) {
  if (monitor_) monitor_({context_->clock().time, context_->clock().step, statistics_->newton_iterations});
  ++statistics_->newton_iterations;
  if (damping_ != nullptr) damping_->anchor();
  {
    const TimedStage stage(statistics_->assemble);
    reuse_hessian ? minimizer_->reassemble() : minimizer_->assemble();
    minimizer_->total_energy();  // needed later; its launches hide behind the assembly
    context_->device().synchronize();
  }
  const TimedStage stage(statistics_->solve);
  LinearOptions options = linear_;
  if (plan.is_rough)
    options.tolerance = std::max(linear_.tolerance, std::min(kForcing * linear_.tolerance, 0.1));
  const LinearReport linear = minimizer_->solve(options, plan.step_remains);
  statistics_->linear_iterations += linear.iterations;
  return linear;
}

// Projection makes the Hessian too stiff where the energy is not convex, and steps then fall short one after
// another. Each is lengthened by what would have been best for the one before (Barzilai and Borwein 1988).
double Newton::best_stretch(double share, double start_energy) {
  constexpr double kLongest = 1.8;  // at 2, modes that the Hessian has right would no longer shrink
  const double slope = minimizer_->slope().first;
  const double curvature =
      2 * (minimizer_->total_energy().value - start_energy + slope * share) / (share * share);
  if (slope >= kLongest * curvature) return kLongest;
  return slope > 1.1 * curvature ? slope / curvature : 1;
}

// Between iterations; `moved` is how far the last one went.
void Newton::adapt_contact(int iteration, double moved) {
  if (contact_ == nullptr) return;
  // In statics a body may travel far within a step, and the contacts that it began with are then long gone.
  if (damping_ != nullptr && (moved > context_->spec().contact.distance || contact_->lacks_friction()))
    contact_->lag_friction();
  contact_->brake_friction(start_.data(), end_.data());
  if (iteration >= 2 * kStiffeningInterval && iteration % kStiffeningInterval == 0) contact_->stiffen();
}

void Newton::look_ahead(double safe_share) {
  report_move(0);
  const auto next_direction = [&] {
    const LinearReport linear = find_direction({}, false);
    if (!context_->spec().solver.traces) return;
    const double energy = minimizer_->total_energy().value;
    record_direction(energy, measure_step(*minimizer_), linear);
  };
  // The observer is not shown trial states, which may penetrate.
  look_ahead_->run(safe_share, next_direction, [&](double share) {
    if (context_->spec().solver.traces) statistics_->trace.back().share = share;
  });
}

void Newton::record_direction(double energy, double size, const LinearReport& linear) {
  statistics_->trace.push_back({energy, minimizer_->gradient_norm(), size, 0, linear.iterations});
}

void Newton::report_move(double share) {
  if (!context_->spec().solver.traces) return;
  statistics_->trace.back().share = share;
  if (observer_) observer_(statistics_->trace.back());
}

// Held DOFs must keep nearing their goals, and free ones must move at all.
void Newton::require_progress(Progress& progress, double distance, double moved, const Bound& bound,
                              double share) const {
  ++progress.waited;
  if (distance > 0 ? distance < 0.95 * progress.distance
                   : !bound.pair || moved > kNoisyStep * context_->spec().contact.distance)
    progress = {distance > 0 ? distance : kInfinity, 0};
  if (distance > 0 && share < 1 && (share == 0 || progress.waited >= kPatience))
    fail(text(constraints_->describe(), " stays ", distance, " m short of its goal"), bound);
  if (distance == 0 && progress.waited >= kPatience) fail("no step is free of collision", bound);
  if (share > 0 || (damping_ != nullptr && bound.share > 0 && damping_->stiffen())) return;
  const std::string held = constraints_->describe();
  fail(text(bound.share == 0 ? "no step is free of collision"
                             : "no step along Newton's direction lowers the energy",
            held.empty() ? "" : ", under " + held),
       bound);
}

std::optional<int> Newton::minimize(double dt) {
  const SolverSpec& solver = context_->spec().solver;
  const double tolerated = solver.newton_tolerance * dt;
  const bool may_reuse = damping_ == nullptr && free_targets_.empty();
  // A step along a curved path stretches a stiff spring, whose tension then makes the next step short. Only a
  // short step after a whole short one shows that the body has arrived.
  const bool may_stall = bodies_->has_curved_paths() && has_springs_;
  bool may_look_ahead = look_ahead_.has_value();
  bool was_small = false;
  Plan plan;
  Progress progress;
  for (int iteration = 1;; ++iteration) {
    const Plan used = plan;
    const bool reuse_hessian = may_reuse && minimizer_->gains_by_reassembling() &&
                               used.since_hessian < solver.hessian_reuse * tolerated;
    const LinearReport linear = find_direction(used, reuse_hessian);
    minimizer_->require_finite_energy();
    const double energy = minimizer_->total_energy().value;
    std::optional<Evaluator::Freeze> freeze(context_->evaluator());
    const double distance = minimizer_->distance_to_goals();
    const double size = measure_step(*minimizer_);
    const bool small = !used.is_rough && distance == 0 &&
                       std::max(size, minimizer_->largest_step(free_targets_)) <= tolerated;
    if (solver.traces) record_direction(energy, size, linear);
    if (distance == 0 && size < kRoundOff * scene_size_ && free_targets_.empty()) {
      report_move(0);
      return iteration;
    }
    if (small && contact_ != nullptr) contact_->measure_loads();

    const Minimizer::Slope slope = distance > 0 ? minimizer_->slope() : Minimizer::Slope{};
    const Bound bound = bound_step(*minimizer_, size, small || distance > 0 ? 1 : used.stretch);
    if (may_look_ahead && bound.pair && bound.share < 0.5 && distance == 0 &&
        size > context_->spec().contact.distance) {
      freeze.reset();
      plan = {};
      look_ahead(bound.share);
      may_look_ahead = false;
      continue;
    }
    const double share = search(*minimizer_, bound.share,
                                {energy, std::max(0.0, slope.second - slope.first), small ? 8 : kMostHalvings,
                                 size < kNoisyStep * scene_size_, !small && distance == 0});
    plan.step_remains = share < 0.5;
    plan.is_rough = solves_roughly_ && share > 0 && size > (share < 0.7 ? 1 : kFarSteps) * tolerated;
    plan.stretch = accelerates_ && share >= 1 && !small && distance == 0 ? best_stretch(share, energy) : 1;
    // A line search that had to backtrack shows that the Hessian no longer fits.
    plan.since_hessian =
        share < bound.share ? kInfinity : (reuse_hessian ? used.since_hessian : 0) + share * size;
    report_move(share);

    if (share == 0 && (reuse_hessian || used.is_rough) && !small && bound.share > 0) continue;
    const bool is_whole = small && share == bound.share;
    const bool confirmed = (std::exchange(was_small, is_whole) && is_whole) || !may_stall;
    // A small step is not enough: stiff friction or a stiff barrier makes steps small far from equilibrium.
    // One that no energy difference can confirm is round-off.
    if (small &&
        (share == 0 ? bound.share > 0
                    : confirmed && !bound.pair && (contact_ == nullptr || contact_->loads_settled())))
      return iteration;
    adapt_contact(iteration, share * size);
    if (damping_ != nullptr && distance == 0) damping_->adapt(size, bound.share, share);
    require_progress(progress, distance, share * size, bound, share);
    const bool travelling = distance > 0 && share < 1;
    if (!travelling && iteration >= solver.newton_iterations) return std::nullopt;
  }
}

}  // namespace yasps

#include "engine/simulation/time/stepper.h"

#include <algorithm>

#include "engine/base/stopwatch.h"
#include "engine/simulation/contact/start_checks.h"

namespace yasps {
namespace {

// The energy has no least value, so no shorter step would help.
class UnsupportedError : public SolverError {
 public:
  using SolverError::SolverError;
};

std::vector<Attribute*> all_targets(const BodyModel& bodies, const UserPrimitives& primitives) {
  std::vector<Attribute*> targets = bodies.targets();
  std::ranges::copy(primitives.targets(), std::back_inserter(targets));
  return targets;
}

}  // namespace

Stepper::Stepper(ModelContext& context, BodyModel& bodies, BodyEnergies& energies, UserPrimitives& primitives)
    : context_(&context),
      bodies_(&bodies),
      energies_(&energies),
      primitives_(&primitives),
      integrator_(context, bodies),
      constraints_(context, bodies),
      minimizer_(context.evaluator(), all_targets(bodies, primitives)),
      guess_(context.evaluator(), bodies.targets()) {
  if (context.spec().contact.enabled) contact_energies_.emplace(context, bodies);
  for (const EnergyTerm& term : context.energies())
    located(term.where, [&] { minimizer_.add_energy(*term.attribute, term.options); });
  guess_.add_energy(integrator_.guess_energy(), {Projection::clamp});
  for (Minimizer* each : {&minimizer_, &guess_}) {
    constraints_.pins().hold_in(*each);
    bodies.follow_turns(*each);
  }

  for (const BodyGroup& group : bodies.groups()) {
    for (const Attribute* target : group.targets()) {
      std::vector<float> weights;
      for (const int member : group.owners(*target)) {
        const Instance& instance = *group.members()[member].instance;
        weights.push_back(instance.is_free() ? static_cast<float>(1 / instance.mass) : 0);
      }
      minimizer_.weigh_residual(*target, weights);
      if (const Attribute* rest = group.rest_positions(*target)) minimizer_.locate(*target, *rest);
    }
  }

  // Every kernel has been requested by now, so they all compile together.
  integrator_.start();
  if (contact_energies_) {
    contact_.emplace(context, bodies, *contact_energies_);
    part_jointed_scenery(context, bodies, *contact_);
    check_start(context, bodies, *contact_);
  }
  context.evaluator().jit().compile_pending();
  primitives.find_near_pairs();
  try {
    minimizer_.require_finite_energy();
  } catch (const NotFiniteError& error) {
    throw InputError({}, explain(error), " in the initial state");
  }
  // This plans the lasting patterns, from the initial state even if another is restored later.
  const PartList parts = list_parts(problem());
  std::vector<TiedParts> neighbours;
  const std::vector<int> watched = primitives.watched_parts(count_of(parts.parts));
  for (const int part : watched) neighbours.push_back({watched.back(), part});
  islands_.emplace(problem(), parts, neighbours);
  minimizer_.assemble();
  guess_.assemble();
  if (bodies.history().is_multistep()) schemes_.emplace(problem(), *islands_);
  if (context.spec().time.integrator == Integrator::automatic) control_.emplace(problem(), *schemes_);
  if (context.spec().has_restitution()) restitution_.emplace(problem(), *islands_);
  newton_.emplace(problem(), *islands_, schemes_ ? &*schemes_ : nullptr);
}

StepProblem Stepper::problem() {
  return {context_,    bodies_, &constraints_,         contact(),
          &minimizer_, &guess_, integrator_.damping(), integrator_.anchor(),
          &statistics_};
}

void Stepper::monitor(StepMonitor monitor) {
  newton_->pause_with([this, monitor = std::move(monitor)] {
    if (monitor) monitor({context_->clock().time, context_->clock().step, statistics_.newton_iterations});
  });
}

const EnergyTerm* Stepper::term_of(const NotFiniteError& error) const {
  const auto term = std::ranges::find(context_->energies(), error.attribute, &EnergyTerm::attribute);
  return term == context_->energies().end() ? nullptr : &*term;
}

std::string Stepper::explain(const NotFiniteError& error) const {
  const EnergyTerm* term = term_of(error);
  if (term == nullptr) return error.what();
  return text(
      term->where.prefix(), "the energy '", term->name,
      error.in_derivatives ? "' has derivatives that are" : "' is", " NaN or infinite at ",
      term->describe(error.instance),
      error.in_derivatives
          ? " (as norm, sqrt and acos have at the ends of their range)"
          : (term->guarded ? " (it allows no inverted element, or whatever its `positive` forbids)" : ""));
}

StepStatistics Stepper::step(Clock clock, const State::Snapshot& start) {
  const Stopwatch stopwatch;
  statistics_ = {};
  whole_ = clock;
  control_ ? step_adaptively(start) : step_or_halve(clock, start, 0);
  context_->device().synchronize();
  statistics_.simulate = stopwatch.seconds();
  return statistics_;
}

void Stepper::report_failure(Clock clock, const std::string& cause, bool is_final) {
  if (is_final)
    throw SolverError(text("at t = ", clock.time, " s, even with a step of ", clock.step, " s: ", cause));
  if (statistics_.retried_steps++ == 0)
    context_->warn(text("the step to t = ", clock.time, " s is retried in halves: ", cause));
}

void Stepper::step_adaptively(const State::Snapshot& start) {
  State& state = context_->state();
  const State::Snapshot* last = &start;
  for (control_->begin(whole_); !control_->is_finished();) {
    const Clock clock = control_->next();
    if (const std::optional<std::string> cause = attempt(clock, control_->is_rough())) {
      report_failure(clock, *cause, !control_->halve());
      state.restore(*last);
      continue;
    }
    const StepControl::Judgement judgement = control_->judge();
    if (judgement == StepControl::Judgement::jumped) {
      last = &start;
      statistics_.steps = 0;
    }
    if (judgement != StepControl::Judgement::accepted) {
      state.restore(*last);
      continue;
    }
    accept(clock);
    if (!control_->is_finished()) state.copy_to(middle_);
    last = &middle_;
  }
}

void Stepper::step_or_halve(Clock clock, const State::Snapshot& start, int halvings) {
  const std::optional<std::string> cause = attempt(clock, false);
  if (!cause) return accept(clock);
  report_failure(clock, *cause, halvings == tuning::kMostStepHalvings);
  State& state = context_->state();
  state.restore(start);
  step_or_halve({clock.time - clock.step / 2, clock.step / 2}, start, halvings + 1);
  State::Snapshot middle;
  state.copy_to(middle);
  step_or_halve({clock.time, clock.step / 2}, middle, halvings + 1);
}

bool Stepper::can_start() {
  if (contact_) {
    contact_->reset();
    if (!contact_->broad_phase().find_crossings(bodies_->positions()).empty()) return false;
    if (std::ranges::any_of(contact_->narrow_phase().contacts().download(),
                            [](const Contact& c) { return !(c.gap > 0); }))
      return false;
  }
  return is_finite(minimizer_.total_energy().value);
}

std::optional<std::string> Stepper::attempt(Clock clock, bool is_rough) {
  try {
    context_->set_clock(clock);
    bodies_->history().begin_step(clock.step);
    if (schemes_) schemes_->begin_step(is_rough);
    constraints_.begin_step(contact());
    primitives_->find_near_pairs();
    integrator_.guess(contact_ ? &contact_->loads().data()->magnitude : nullptr,
                      sizeof(BodyLoad) / sizeof(double));
    if (contact_) contact_->begin_step();
    if (schemes_) schemes_->measure_start();
    is_unconverged_ = false;
    std::optional<std::string> cause = control_ ? solve() : follow_scripts(clock);
    while (!cause && energies_->grow_parameters()) cause = solve();
    // Newton sees only the energies that something free can change.
    if (!cause) minimizer_.require_finite_energy();
    return cause;
  } catch (const UnsupportedError&) {
    throw;
  } catch (const NotFiniteError& error) {
    return explain(error);
  } catch (const SolverError& error) {
    return error.what();
  }
}

// A step of a stated length is solved with the scripts at one waypoint after another, wherever their chords
// would cut a corner.
std::optional<std::string> Stepper::follow_scripts(Clock clock) {
  constexpr double kShortestLeg = 1.0 / 64;
  Pins& pins = constraints_.pins();
  for (double remaining = clock.step; pins.has_scripts();) {
    double leg = remaining;
    while (leg >= kShortestLeg * clock.step &&
           pins.deviation({clock.time - remaining + leg, leg}, Pins::Measure::in_space) > 1)
      leg /= 2;
    // A script that jumps has no path.
    const bool is_last = leg == remaining || leg < kShortestLeg * clock.step;
    remaining -= leg;
    pins.aim_at(is_last ? clock.time : clock.time - remaining);
    if (is_last) break;
    if (std::optional<std::string> cause = solve()) return cause;
  }
  return solve();
}

std::optional<std::string> Stepper::solve() {
  const Newton::Result result = newton_->minimize();
  if (result.outcome == Outcome::unsupported) throw UnsupportedError(result.cause);
  if (!result.cause.empty()) return result.cause;
  is_unconverged_ = result.outcome == Outcome::out_of_iterations;
  return std::nullopt;
}

void Stepper::accept(Clock clock) {
  if (is_unconverged_) {
    ++statistics_.unconverged_steps;
    const std::string tightest = contact_ ? contact_->describe_tightest() : "";
    context_->warn(text("the step to t = ", clock.time, " s did not converge in ",
                        islands_->view().rules.most_iterations,
                        " Newton iterations; lower `time.dt` or raise `solver.newton.max_iterations`",
                        tightest.empty() ? "" : ". The tightest contact is between " + tightest));
  }
  // An equilibrium has only its own forces.
  const bool is_static = context_->spec().time.is_static();
  const Averaging averaging{is_static ? clock.step : whole_.step, is_static || statistics_.steps == 0};
  ++statistics_.steps;
  const bool rebounds = restitution_ && restitution_->find(integrator_.falling());
  if (contact_) contact_->end_step(averaging, rebounds ? restitution_->forces() : nullptr);
  constraints_.end_step(averaging);
  integrator_.end_step();
  if (schemes_) schemes_->accept(rebounds ? restitution_->struck() : nullptr);
  context_->apply_updates();
  if (rebounds) restitution_->apply();
  bodies_->history().end_step();
}

}  // namespace yasps

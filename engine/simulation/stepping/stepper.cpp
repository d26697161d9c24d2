#include "engine/simulation/stepping/stepper.h"

#include <algorithm>

#include "engine/base/stopwatch.h"
#include "engine/simulation/contact/start_checks.h"

namespace yasps {
namespace {

constexpr int kMostTightenings = 20;

// Stiff ties take up most of a residual, behind which the motion of what they tie together would hide.
constexpr double kLinkedTolerance = 1e-4;

std::vector<Attribute*> all_targets(const BodyModel& bodies, const UserPrimitives& primitives) {
  std::vector<Attribute*> targets = bodies.targets();
  std::ranges::copy(primitives.targets(), std::back_inserter(targets));
  return targets;
}

}  // namespace

Stepper::Stepper(ModelContext& context, BodyModel& bodies, UserPrimitives& primitives)
    : context_(&context),
      bodies_(&bodies),
      primitives_(&primitives),
      integrator_(context, bodies),
      constraints_(context, bodies),
      links_(context, bodies),
      minimizer_(context.evaluator(), all_targets(bodies, primitives)),
      guess_(context.evaluator(), bodies.targets()),
      step_start_(context.device(), minimizer_.targets()) {
  if (context.spec().takes_handles) handles_.emplace(context, bodies);
  if (context.spec().contact.enabled) contact_energies_.emplace(context, bodies);
  for (const EnergyTerm& term : context.energies())
    located(term.where, [&] { minimizer_.add_energy(*term.attribute, term.options); });
  if (!context.spec().time.is_static()) guess_.add_energy(integrator_.guess_energy(), {Projection::clamp});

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
    check_start(context, bodies, *contact_);
  }
  context.evaluator().jit().compile_pending();
  if (context.spec().time.is_static()) damping_.emplace(context, bodies, integrator_);
  newton_.emplace(context, bodies, minimizer_, contact(), constraints_, damping_ ? &*damping_ : nullptr,
                  statistics_);
  if (links_.are_hard()) newton_->limit_linear_tolerance(kLinkedTolerance);
  primitives.find_near_pairs();
  try {
    minimizer_.require_finite_energy();
  } catch (const NotFiniteError& error) {
    throw InputError({}, explain(error), " in the initial state");
  }
  // This plans the lasting patterns, from the initial state even if another is restored later.
  minimizer_.assemble();
  if (!damping_) guess_.assemble();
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

StepStatistics Stepper::step(Clock clock) {
  const Stopwatch stopwatch;
  statistics_ = {};
  step_or_halve(clock, 0);
  context_->device().synchronize();
  statistics_.simulate = stopwatch.seconds();
  return statistics_;
}

void Stepper::step_or_halve(Clock clock, int halvings) {
  step_start_.save();
  std::string cause;
  try {
    return attempt(clock);
  } catch (const UnsupportedError&) {
    throw;
  } catch (const NotFiniteError& error) {
    cause = explain(error);
  } catch (const SolverError& error) {
    cause = error.what();
  }
  step_start_.restore();
  if (contact_) contact_->reset();
  if (halvings == kMostHalvings)
    throw SolverError(text("at t = ", clock.time, " s, even with a step of ", clock.step, " s: ", cause));
  if (halvings == 0) context_->warn(text("the step to t = ", clock.time, " s is retried in halves: ", cause));
  ++statistics_.retried_steps;
  step_or_halve({clock.time - clock.step / 2, clock.step / 2}, halvings + 1);
  step_or_halve({clock.time, clock.step / 2}, halvings + 1);
}

void Stepper::transfer(StateArchive archive) {
  bodies_->transfer(archive.within("bodies"));
  const std::vector<Attribute*> own = primitives_->targets();
  for (int k = 0; k < count_of(own); ++k) own[k]->transfer(archive, text("primitives/", k));
  integrator_.transfer(archive.within("integrator"));
  constraints_.transfer(archive.within("pins"));
  links_.transfer(archive.within("links"));
  if (contact_) contact_->transfer(archive.within("contact"));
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

std::optional<std::string> Stepper::tighten() {
  const std::optional<std::string> link = links_.tighten();
  const std::optional<std::string> pin = constraints_.tighten();
  return pin ? pin : link;
}

void Stepper::report_constraints(Frame& frame) {
  constraints_.report(minimizer_, frame);
  links_.report(frame);
}

std::string Stepper::tightest_contact() const {
  const std::string tightest = contact_ ? contact_->describe_tightest() : "";
  return tightest.empty() ? "" : ". The tightest contact is between " + tightest;
}

void Stepper::attempt(Clock clock) {
  context_->set_clock(clock);
  constraints_.begin_step(clock, std::array{&minimizer_, &guess_});
  links_.begin_step(clock);
  if (handles_) handles_->begin_step(clock, contact());
  primitives_->find_near_pairs();
  const BodyLoad* loads = contact_ ? contact_->loads().data() : nullptr;
  integrator_.begin_step(clock.step, contact_ ? &loads->magnitude : nullptr,
                         sizeof(BodyLoad) / sizeof(double));
  if (contact_) contact_->begin_step();
  if (damping_) {
    damping_->begin_step();
  } else {
    newton_->start_from(guess_);
  }

  std::optional<int> iterations = newton_->minimize(clock.step);
  for (int lag = 1; contact_ && iterations && lag < context_->spec().contact.friction_iterations; ++lag) {
    contact_->lag_friction();
    iterations = newton_->minimize(clock.step);
    if (iterations == 1) break;
  }
  for (int round = 0; const std::optional<std::string> loose = tighten(); ++round) {
    if (round == kMostTightenings) {
      throw StepFailure(*loose + "; the body cannot take that shape, or is blocked" + tightest_contact());
    }
    iterations = newton_->minimize(clock.step);
  }
  if (!iterations) {
    ++statistics_.unconverged_steps;
    context_->warn(text(
        "the step to t = ", clock.time, " s did not converge in ", context_->spec().solver.newton_iterations,
        " Newton iterations; lower `time.dt` or raise `solver.newton.max_iterations`", tightest_contact()));
  }
  if (contact_) contact_->measure_loads();
  links_.end_step(clock);
  integrator_.end_step();
  bodies_->rebase();
}

}  // namespace yasps

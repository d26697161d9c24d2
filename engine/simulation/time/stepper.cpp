#include "engine/simulation/time/stepper.h"

#include <algorithm>

#include "engine/base/stopwatch.h"
#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/contact/start_checks.h"
#include "engine/simulation/solver/diagnosis.h"

namespace yasps {
namespace {

std::vector<Attribute*> all_targets(const BodyModel& bodies, const UserPrimitives& primitives) {
  std::vector<Attribute*> targets = bodies.targets();
  if (bodies.rods() != nullptr) targets.push_back(&bodies.rods()->target());
  std::ranges::copy(primitives.targets(), std::back_inserter(targets));
  return targets;
}

// Of its forces, in the residual of a linear solve.
float weight_of(const Instance& instance) {
  const double mass = instance.is_free() ? instance.mass : instance.nominal_mass;
  return mass > 0 ? static_cast<float>(1 / mass) : 0;
}

void require_valid(ModelContext& context) {
  if (const std::vector<WorldError> errors = context.find_errors(nullptr, false); !errors.empty())
    context.rethrow(errors[0]);
}

}  // namespace

Stepper::Stepper(ModelContext& context, BodyModel& bodies, BodyEnergies& energies, UserPrimitives& primitives,
                 Purpose purpose)
    : context_(&context),
      bodies_(&bodies),
      energies_(&energies),
      primitives_(&primitives),
      carried_(context, bodies),
      integrator_(context, bodies),
      constraints_(context, bodies),
      minimizer_(context.evaluator(), all_targets(bodies, primitives)),
      guess_(context.evaluator(), bodies.targets()),
      all_(context.device(), std::vector<std::uint8_t>(bodies.instances().size(), 1)) {
  if (context.spec().contact.enabled) contact_energies_.emplace(context, bodies);
  if (contact_energies_ && context.spec().time.integrator == Integrator::automatic) {
    WaveCrossing& waves = waves_.emplace(context, bodies);
    for (const BodyEnergies::Term& term : energies.terms()) {
      if (term.solid != nullptr) waves.add(*term.solid, term.is_dissipative);
    }
  }
  set_up_minimizers(purpose);

  // Every kernel has been requested by now, so they all compile together.
  context.start_state(nullptr);
  require_valid(context);
  constraints_.pins().place_scripts(nullptr);
  integrator_.start();
  context.start_elements(nullptr);
  require_valid(context);
  constraints_.take_velocities(nullptr);
  if (contact_energies_) {
    contact_.emplace(context, bodies, *contact_energies_);
    part_jointed_scenery(context, bodies, *contact_);
  }
  context.evaluator().jit().compile_pending();
  primitives.find_near_pairs();
  set_up_solver();
}

void Stepper::set_up_minimizers(Purpose purpose) {
  const ModelContext& context = *context_;
  const BodyModel& bodies = *bodies_;
  const SceneSpec& spec = context.spec();
  if (spec.solver.accelerates && !spec.time.is_static() &&
      spec.linear_options().tolerance >= kTightestCompactTolerance)
    minimizer_.offer_single_precision(tuning::kSingleInstances * context.world_count());
  if (purpose == Purpose::survey) {
    // Its matrix still needs a diagonal.
    minimizer_.add_energy(integrator_.guess_energy(), {Projection::clamp});
  } else {
    for (const EnergyTerm& term : context.energies())
      located(term.where, [&] { minimizer_.add_energy(*term.attribute, term.options); });
  }
  guess_.add_energy(integrator_.guess_energy(), {Projection::clamp});
  for (Minimizer* each : {&minimizer_, &guess_}) {
    constraints_.pins().hold_in(*each);
    bodies.follow_turns(*each);
  }

  for (const BodyGroup& group : bodies.groups()) {
    for (const Attribute* target : group.targets()) {
      std::vector<float> weights;
      for (const int member : group.owners(*target))
        weights.push_back(weight_of(*group.members()[member].instance));
      minimizer_.weigh_residual(*target, weights);
      if (const Attribute* rest = group.rest_positions(*target)) minimizer_.locate(*target, *rest);
    }
  }
  if (const RodFrames* rods = bodies.rods()) {
    std::vector<float> weights;
    for (const int owner : rods->owners()) weights.push_back(weight_of(bodies.instances()[owner]));
    minimizer_.weigh_residual(rods->target(), weights);
    minimizer_.locate(rods->target(), rods->places());
  }
}

void Stepper::set_up_solver() {
  const SceneSpec& spec = context_->spec();
  const PartList parts = list_parts(problem());
  const int instances = count_of(bodies_->instances());
  std::vector<TiedParts> neighbours;
  for (int world = 0; world < context_->world_count(); ++world) {
    std::vector<int> own;
    for (int part = instances + world; part < count_of(parts.parts); part += context_->world_count())
      own.push_back(part);
    const std::vector<int> watched = primitives_->watched_parts(world, own);
    for (const int part : watched) neighbours.push_back({watched.back(), part});
  }
  islands_.emplace(problem(), parts, neighbours);
  // This plans the lasting patterns, from the initial state even if another is restored later.
  minimizer_.assemble();
  guess_.assemble();
  if (minimizer_.has_single_precision()) islands_->allow_single_precision();
  if (bodies_->history().is_multistep()) schemes_.emplace(problem(), *islands_);
  if (waves_ && waves_->has_solids()) bounces_.emplace(problem(), *schemes_, *waves_);
  control_.emplace(problem(), schemes_ ? &*schemes_ : nullptr, bounces_ ? &*bounces_ : nullptr);
  if (ClockGroups::suit(problem())) groups_.emplace(problem());
  if (spec.time.integrator != Integrator::automatic && constraints_.pins().has_scripts())
    legs_.emplace(problem());
  if (StaticNarrowing::suits(problem())) static_narrowing_.emplace(problem());
  if (DynamicNarrowing::suits(problem())) dynamic_narrowing_.emplace(problem(), *islands_);
  if (spec.has_restitution()) {
    std::vector<Role> roles(instances);
    for (int i = 0; i < instances; ++i)
      roles[i] = bodies_->instances()[i].is_free() ? Role::free : Role::fixed;
    restitution_.emplace(problem(), roles);
  }
  newton_.emplace(problem(), *islands_, schemes_ ? &*schemes_ : nullptr,
                  [this](int instance, Outcome outcome, const std::function<std::string()>& describe) {
                    // Where the energy has no least value, no shorter step would help.
                    report_failure(instance, outcome == Outcome::unsupported, describe);
                  });
  has_unseen_energies_ = !spec.primitives.empty() || minimizer_.has_constant_energies();
  for (const Instance& instance : bodies_->instances_in(0)) {
    has_unseen_energies_ = has_unseen_energies_ || (!instance.is_free() && !instance.body->energies.empty());
    for (const Part& part : instance.parts) rebases_ = rebases_ || !part.definition->rebase.empty();
  }
}

StepProblem Stepper::problem() {
  return {context_,    bodies_, &constraints_,         contact(),
          &minimizer_, &guess_, integrator_.damping(), integrator_.anchor(),
          &statistics_};
}

void Stepper::monitor(StepMonitor monitor) {
  newton_->pause_with([this, monitor = std::move(monitor)] {
    if (monitor) monitor({[this] { return context_->clocks().read(0); }, statistics_.newton_iterations});
  });
}

const std::uint8_t* Stepper::unless_all(const std::uint8_t* flags, int clocks) const {
  return clocks == context_->clocks().view().groups.count ? nullptr : flags;
}

std::vector<WorldError> Stepper::step(std::span<const StepControl::Order> orders,
                                      const State::Snapshot& start, std::vector<TapedRound>* tape) {
  tape_ = tape;
  statistics_ = {};
  errors_.clear();
  has_warned_of_retry_ = false;
  before_round_ = &start;
  if (groups_) groups_->divide();
  control_->begin(orders);
  while (true) {
    while (control_->tally().unfinished > 0) take_round(start);
    const std::uint8_t* met = groups_ ? groups_->join_those_that_met() : nullptr;
    if (met == nullptr) break;
    islands_->focus(met, std::exchange(have_moved_, false));
    take_back(start, met, 0);
    erase_from_tape(met);
    before_round_ = &start;
    control_->begin_again(met);
  }
  control_->finish();
  bodies_->history().forget_weights();
  islands_->focus(nullptr, std::exchange(have_moved_, false));
  // What a frame reports must not depend on how many rounds other worlds have taken.
  if (context_->spec().worlds) primitives_->find_near_pairs();
  return std::move(errors_);
}

void Stepper::take_round(const State::Snapshot& start) {
  std::optional<Moment> started;
  if (tape_ != nullptr && primitives_->has_near_pairs()) started.emplace(*context_);
  attempt();
  control_->judge();
  const StepControl::Tally tally = control_->tally();
  if (tally.kept > 0 && tape_ != nullptr) record(std::move(started));
  if (tally.kept > 0) accept();
  if (tally.again > 0) take_back(*before_round_, control_->again(), tally.again);
  if (tally.from_start > 0) {
    take_back(start, control_->from_start(), tally.from_start);
    erase_from_tape(control_->from_start());
  }
  if (tally.unfinished == 0 || tally.kept + tally.from_start == 0) return;
  context_->state().copy_to(middle_, State::Extent::without_caches);
  before_round_ = &middle_;
}

void Stepper::record(std::optional<Moment> started) {
  Device& device = context_->device();
  const ClockView clocks = context_->clocks().view();
  const std::size_t count = all_.size();
  if (started) started->clocks.assign(clocks.clocks, count);
  tape_->push_back({Moment(*context_),
                    std::move(started),
                    download(device, clocks.kept, count),
                    {device, std::span(clocks.groups.root_of, count)},
                    {device, std::span<const Attempt>(clocks.attempts, count)},
                    {device, std::span<const Scheme>(bodies_->history().schemes(), schemes_ ? count : 0)}});
}

void Stepper::erase_from_tape(const std::uint8_t* chosen) {
  if (tape_ == nullptr) return;
  const std::vector<std::uint8_t> instances = download(context_->device(), chosen, all_.size());
  for (TapedRound& round : *tape_) round.leave_out(instances);
}

void Stepper::revisit(const TapedRound& round) {
  Device& device = context_->device();
  Partition& groups = context_->clocks().groups();
  device.copy(groups.joiner().parents, round.clock_of.data(), round.clock_of.size() * sizeof(int));
  groups.relabel();
  const ClockView clocks = context_->clocks().view();
  for (std::uint8_t* flags : {groups.awake(), clocks.solving, clocks.kept})
    device.copy(flags, round.kept.data(), round.kept.size());
  device.copy(clocks.attempts, round.attempts.data(), round.attempts.size() * sizeof(Attempt));

  islands_->wake_all();
  if (round.started) {
    round.started->put_back(*context_);
    primitives_->find_near_pairs();
  }
  round.solved.put_back(*context_);
  if (contact_) contact_->follow_jump(all_.data());
  islands_->focus(clocks.kept, true);
  History& history = bodies_->history();
  history.begin_step();
  if (schemes_) {
    device.copy(history.schemes(), round.schemes.data(), round.schemes.size() * sizeof(Scheme));
    history.apply_schemes();
  }
  constraints_.begin_step(contact());
  if (contact_) contact_->revisit_step();
  newton_->revisit();
}

void Stepper::take_back(const State::Snapshot& snapshot, const std::uint8_t* chosen, int clocks) {
  context_->state().restore(snapshot, State::Extent::without_caches, unless_all(chosen, clocks));
  if (contact_) contact_->follow_jump(chosen);
  have_moved_ = true;
}

void Stepper::attempt() {
  const ClockView clocks = context_->clocks().view();
  const std::uint8_t* stepping = unless_all(clocks.groups.awake, control_->tally().unfinished);
  control_->propose();
  const std::vector<WorldError> errors = context_->find_errors(stepping, true);
  for (const WorldError& error : errors) stop(error);
  const std::uint8_t* solving = errors.empty() ? stepping : clocks.solving;
  islands_->focus(solving, std::exchange(have_moved_, false));

  bodies_->history().begin_step();
  if (schemes_) schemes_->begin_step();
  constraints_.begin_step(contact());
  primitives_->find_near_pairs();
  integrator_.guess(contact_ ? &contact_->loads().data()->magnitude : nullptr,
                    sizeof(BodyLoad) / sizeof(double));
  // What a stiffer barrier adds to the energy is no work of a load, so it must count as the step's own gain.
  if (schemes_) schemes_->measure_start();
  if (contact_) contact_->begin_step();
  if (bounces_) bounces_->foresee();
  if (contact_ && static_narrowing_ && static_narrowing_->begin_step()) contact_->update();

  bool has_more_legs = legs_ && legs_->aim_at_next(true).going_on > 0;
  newton_->minimize();
  while (has_more_legs) {
    has_more_legs = legs_->aim_at_next(false).going_on > 0;
    solve(clocks.solving);
    if (!has_more_legs) legs_->finish();
  }
  while (energies_->grow_parameters()) solve(clocks.solving);
  if (static_narrowing_) narrow_contacts(*static_narrowing_);
  if (context_->spec().time.is_static() && context_->spec().solver.seeks_stability) seek_stability();
  if (context_->is_differentiable()) {
    islands_->focus(control_->solve_all_again(), false);
    newton_->refine();
  }
  islands_->focus(stepping, false);

  for (const Fault& fault :
       has_unseen_energies_ ? find_infinite_energies(clocks.groups.awake) : std::vector<Fault>()) {
    fail(fault.instance, explain(*context_, NotFiniteError(*context_->energies()[fault.attribute].attribute,
                                                           fault.row, false)));
  }
  for (const auto& [instance, cause] : context_->find_failed_updates(clocks.groups.awake))
    fail(instance, cause);
}

void Stepper::fail(int instance, const std::string& cause) {
  if (download(context_->device(), context_->clocks().view().attempts + instance, 1)[0].has_failed != 0)
    return;
  control_->fail(instance);
  report_failure(instance, false, [&] { return cause; });
}

void Stepper::solve(const std::uint8_t* chosen) {
  islands_->focus(chosen, false);
  newton_->minimize();
}

void Stepper::narrow_contacts(StaticNarrowing& narrowing) {
  while (true) {
    const std::uint8_t* solving = control_->solve_all_again();
    islands_->focus(solving, false);
    if (!narrowing.adjust()) return;
    islands_->focus(solving, true);
    newton_->minimize();
  }
}

void Stepper::seek_stability() {
  constexpr int kMostSaddles = 8;
  const std::uint8_t* solving = control_->solve_all_again();
  const std::uint8_t* unsure = solving;
  for (int saddle = 0; saddle < kMostSaddles; ++saddle) {
    islands_->focus(unsure, false);
    const std::uint8_t* moved = newton_->leave_saddles();
    if (moved == nullptr) return;
    solve(moved);
    while (energies_->grow_parameters()) solve(solving);
    unsure = newton_->fallen();
    if (unsure == nullptr) return;
  }
  if (!std::exchange(has_warned_of_saddle_, true))
    context_->warn(text("the equilibrium at t = ", context_->clocks().read(0).time,
                        " s may be unstable, even after ", kMostSaddles,
                        " others were left; take more frames or `substeps`"));
}

std::vector<Fault> Stepper::find_infinite_energies(const std::uint8_t* chosen) {
  std::vector<const Attribute*> attributes;
  for (const EnergyTerm& term : context_->energies()) attributes.push_back(term.attribute);
  return context_->faults().find(attributes, chosen);
}

void Stepper::stop(WorldError error) {
  control_->stop(error.world);
  if (std::ranges::count(errors_, error.world, &WorldError::world) == 0) errors_.push_back(std::move(error));
}

void Stepper::report_failure(int instance, bool is_hopeless, const std::function<std::string()>& describe) {
  const int world = bodies_->instances()[instance].world;
  const Pace pace = control_->pace_of(instance);
  const Clock clock = pace.tried();
  if (is_hopeless) return stop({world, std::make_exception_ptr(SolverError(describe()))});
  if (pace.is_last_try()) {
    return stop(
        {world, std::make_exception_ptr(SolverError(text("at t = ", clock.time, " s, even with a step of ",
                                                         clock.step, " s: ", describe())))});
  }
  if (!std::exchange(has_warned_of_retry_, true))
    context_->warn(text(context_->world_prefix(world), "the step to t = ", clock.time,
                        " s is retried in halves: ", describe()));
}

void Stepper::warn_of_kept_steps() {
  const StepControl::Tally& tally = control_->tally();
  if (tally.turning_too_fast != StepControl::Tally::kNone && !std::exchange(has_warned_of_turn_, true)) {
    const Clock clock = control_->pace_of(tally.turning_too_fast).tried();
    context_->warn(text(context_->world_prefix(bodies_->instances()[tally.turning_too_fast].world),
                        "at t = ", clock.time, " s a body turns too fast even for a step of ", clock.step,
                        " s, so its motion is inexact; lower `time.dt`"));
  }
  if (tally.unconverged == StepControl::Tally::kNone) return;
  const int world = bodies_->instances()[tally.unconverged].world;
  const std::string tightest = contact_ ? contact_->describe_tightest(world) : "";
  context_->warn(text(context_->world_prefix(world),
                      "the step to t = ", control_->pace_of(tally.unconverged).tried().time,
                      " s did not converge in ", islands_->view().rules.most_iterations,
                      " Newton iterations; lower `time.dt` or raise `solver.newton.max_iterations`",
                      tightest.empty() ? "" : ". The tightest contact is between " + tightest));
}

void Stepper::accept() {
  warn_of_kept_steps();
  const bool rebounds = restitution_ && restitution_->find(integrator_.falling());
  if (contact_) contact_->end_step(rebounds ? restitution_->forces() : nullptr);
  if (dynamic_narrowing_ && dynamic_narrowing_->adjust()) have_moved_ = true;
  constraints_.end_step();
  carried_.follow(context_->clocks().view().kept);
  integrator_.end_step();
  if (schemes_) schemes_->accept(rebounds ? restitution_->struck() : nullptr);
  if (groups_) groups_->trace();
  context_->apply_updates(unless_all(context_->clocks().view().kept, control_->tally().kept));
  primitives_->remember_pairs(context_->clocks().view().kept);
  if (rebounds) restitution_->apply();
  bodies_->history().end_step();
  // A `rebase` moves the points by round-off.
  have_moved_ = have_moved_ || rebases_;
}

void Stepper::jump(const std::function<void()>& change, const std::uint8_t* moved) {
  islands_->wake_all();
  change();
  bodies_->history().forget_weights();
  if (contact_) contact_->follow_jump(moved);
  islands_->focus(nullptr, true);
  if (contact_ && moved != nullptr) contact_->excuse_from_impacts(moved);
  have_moved_ = false;
  primitives_->find_near_pairs();
}

bool Stepper::place_scripts(const std::uint8_t* chosen) {
  if (!constraints_.pins().has_live_scripts()) return false;
  if (chosen == nullptr) chosen = all_.data();
  jump([&] { constraints_.pins().place_scripts(chosen); }, chosen);
  bodies_->history().restart(chosen);
  return true;
}

void Stepper::fit(const Vec3* goals, const std::uint8_t* chosen) {
  integrator_.set_guess(goals);
  newton_->fit_guess(chosen);
}

void Stepper::require_start(std::span<const std::uint8_t> worlds) {
  if (contact_) check_start(*context_, *bodies_, *contact_, worlds);
  for (const Fault& fault : find_infinite_energies(nullptr)) {
    if (worlds[fault.world] == 0) continue;
    throw InputError({}, context_->world_prefix(fault.world),
                     explain(*context_, NotFiniteError(*context_->energies()[fault.attribute].attribute,
                                                       fault.row, false)),
                     " in the initial state");
  }
}

}  // namespace yasps

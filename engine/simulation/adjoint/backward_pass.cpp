#include "engine/simulation/adjoint/backward_pass.h"

#include <algorithm>

#include "engine/minimizer/matrix_kernels.h"
#include "engine/minimizer/node_kernels.h"

namespace yasps {
namespace {

constexpr const char* kFrictionForces = "friction forces";

}  // namespace

BackwardPass::BackwardPass(Stepper& stepper, Readings& readings, Extras extras)
    : stepper_(&stepper),
      problem_(stepper.problem()),
      readings_(&readings),
      extras_(extras),
      tangents_(problem_.minimizer->targets()),
      motions_(*problem_.context, *problem_.bodies, explanations_),
      carried_(stepper.carried().as_update()),
      solve_(problem_, stepper.islands(), stepper.direction()),
      running_(problem_.context->device()),
      right_side_(running_.device()),
      residual_(running_.device()),
      solution_(running_.device()),
      product_(running_.device()) {
  ModelContext& context = *problem_.context;
  if (problem_.contact != nullptr)
    contact_.emplace(context, *problem_.bodies, *problem_.contact, explanations_);
  reading_formulas_.emplace(context, *problem_.bodies, readings, motions_, contact_ ? &*contact_ : nullptr,
                            explanations_);
  if (stepper.restitution() != nullptr && contact_)
    rebounds_.emplace(problem_, *stepper.restitution(), motions_, *contact_);
  explain_ties();
}

// See spring_of. The stiffness of a hard tie moves no solution.
void BackwardPass::explain_ties() {
  for (const Ties* ties : problem_.constraints->ties()) {
    std::vector<Expr> springs;
    for (int k = 0; k < ties->width(); ++k) {
      const auto setting = [&](std::size_t offset) {
        return member_at(ties->settings().stored(), k * sizeof(TieSettings) + offset);
      };
      const Expr stiffness =
          select(setting(offsetof(TieSettings, tolerance)), 0, setting(offsetof(TieSettings, stiffness)));
      springs.insert(springs.end(),
                     {setting(offsetof(TieSettings, goal)), stiffness, setting(offsetof(TieSettings, least)),
                      setting(offsetof(TieSettings, most)), 0, 0});
    }
    explanations_.formulas[&ties->springs()] = Matrix::vector(springs);
    multipliers_.emplace_back(running_.device());
  }
}

void BackwardPass::watch(const Attribute& attribute) {
  if (std::ranges::count(watched_, &attribute) > 0) return;
  watched_.push_back(&attribute);
  sweep_->add_input(attribute);
}

void BackwardPass::choose(const Sought& wanted) {
  if (sweep_ && wanted == wanted_) return;
  wanted_ = wanted;
  ModelContext& context = *problem_.context;
  const std::vector<Attribute*>& targets = problem_.minimizer->targets();
  std::set<const Attribute*> unknowns(targets.begin(), targets.end());
  for (const Ties* ties : problem_.constraints->ties()) unknowns.insert(&ties->springs());
  sweep_.emplace(context.evaluator(), tangents_, explanations_, std::move(unknowns));

  watched_.clear();
  for (const Attribute* attribute : context.state().attributes()) watch(*attribute);
  for (const Attribute* attribute : context.updates().targets) watch(*attribute);
  for (const Attribute* attribute : reading_formulas_->ledgers().targets) watch(*attribute);
  for (const Ties* ties : problem_.constraints->ties()) watch(ties->springs());
  for (const PairMemory* memory : stepper_->primitives().pair_memories()) {
    for (const PairMemory::Entry& entry : memory->entries()) watch(*entry.state);
  }
  if (contact_ && contact_->earlier_force() != nullptr) watch(*contact_->earlier_force());
  if (rebounds_) watch(rebounds_->changes());
  for (const Attribute* attribute : context.scene().fixed_arrays()) {
    if (wanted.constants.contains(attribute->path()) && !explanations_.formulas.contains(attribute))
      watch(*attribute);
  }
  Parameters& parameters = context.parameters();
  for (const std::string& name : wanted.parameters) {
    if (parameters.is_table(name)) sweep_->add_input(parameters.looked_up(name));
    watch(parameters.given(name));
    if (const Attribute* list = parameters.find_listed(name)) watch(*list);
  }

  for (const EnergyTerm& term : context.energies())
    located(term.where, [&] { sweep_->prepare({term.attribute, true}); });
  for (const Updates* updates :
       {&context.updates(), extras_.after_step, extras_.after_frame, &reading_formulas_->ledgers()}) {
    for (const Attribute* values : updates->values) sweep_->prepare({values, false});
  }
  for (const Ties* ties : problem_.constraints->ties()) sweep_->prepare({&ties->tied_values(), false});
  for (const HeldGoals& held : problem_.constraints->pins().held_goals())
    sweep_->prepare({held.goals, false});
  if (contact_ && contact_->earlier_force() != nullptr)
    sweep_->prepare({problem_.contact->energies().friction_force, false});
  if (extras_.loss != nullptr) sweep_->prepare({extras_.loss, false});
}

void BackwardPass::collect(Costate& costate) {
  ModelContext& context = *problem_.context;
  sweep_->run(ReverseSweep::Reach::inputs);
  for (const Attribute* attribute : watched_) {
    if (const double* adjoints = sweep_->adjoints(*attribute))
      add_scaled(context.device(), attribute->size(), 1, adjoints, costate.of(*attribute));
  }
  Parameters& parameters = context.parameters();
  for (const std::string& name : wanted_.parameters) {
    const double* adjoints =
        parameters.is_table(name) ? sweep_->adjoints(parameters.looked_up(name)) : nullptr;
    if (adjoints == nullptr) continue;
    const TableView table = parameters.table(name);
    const auto [entry, is_new] = costate.tables.try_emplace(name, context.device());
    if (is_new) entry->second.zero(static_cast<std::size_t>(table.rows) * table.width);
    add_to_table(context.clocks(), table, adjoints, entry->second.data());
  }
  sweep_->clear();
}

void BackwardPass::seed(const TapedFrame* frame, const ArrayName& name, const double* adjoints,
                        Costate& costate) {
  ModelContext& context = *problem_.context;
  const Attribute& attribute = name.of == ArrayName::Of::loss ? *extras_.loss : reading_formulas_->of(name);
  for (const Attribute* ledger : reading_formulas_->ledgers().targets) watch(*ledger);
  if (frame != nullptr) {
    context.parameters().set_values(frame->parameters);
    frame->end.value().put_back(context);
  }
  readings_->answer_requests();
  sweep_->clear();
  add_scaled(context.device(), attribute.size(), 1, adjoints, sweep_->seed(attribute));
  collect(costate);
}

void BackwardPass::seed_updates(const Updates& updates, const std::uint8_t* chosen, Costate& costate) {
  for (std::size_t k = 0; k < updates.targets.size(); ++k) {
    if (double* adjoints = costate.find(*updates.targets[k]))
      move_chosen_rows(*updates.targets[k], problem_.context->clocks().instances(), chosen, adjoints,
                       sweep_->seed(*updates.values[k]));
  }
}

void BackwardPass::undo_updates(const Moment& before, const Updates& updates, Costate& costate) {
  if (std::ranges::none_of(updates.targets,
                           [&](const Attribute* target) { return costate.find(*target) != nullptr; }))
    return;
  before.put_back(*problem_.context);
  readings_->answer_requests();
  seed_updates(updates, running_.data(), costate);
  collect(costate);
}

void BackwardPass::step_back(const TapedFrame& frame, Costate& costate) {
  problem_.context->parameters().set_values(frame.parameters);
  running_.upload(frame.running);
  sweep_->clear();
  undo_updates(frame.end.value(), *extras_.after_frame, costate);
  for (auto step = frame.steps.rbegin(); step != frame.steps.rend(); ++step) {
    if (step->end) undo_updates(*step->end, *extras_.after_step, costate);
    for (auto round = step->rounds.rbegin(); round != step->rounds.rend(); ++round) {
      if (std::ranges::count(round->kept, 1) > 0) undo_round(*round, costate);
    }
  }
}

void BackwardPass::undo_round(const TapedRound& round, Costate& costate) {
  Device& device = running_.device();
  stepper_->revisit(round);
  motions_.refresh(stepper_->integrator().falling());
  if (contact_) contact_->refresh();
  const std::uint8_t* kept = problem_.context->clocks().view().kept;
  const Attribute* earlier_force = contact_ ? contact_->earlier_force() : nullptr;
  Buffer<Word>& forces = costate.keyed.try_emplace(kFrictionForces, device).first->second;
  for (const PairMemory* memory : stepper_->primitives().pair_memories()) {
    for (const PairMemory::Entry& entry : memory->entries())
      memory->look_up(entry, costate.keyed.try_emplace(entry.state->path(), device).first->second,
                      costate.of(*entry.state));
  }
  if (earlier_force != nullptr) {
    recall_force_adjoints(
        *problem_.contact, forces, kept,
        reinterpret_cast<Vec3*>(sweep_->seed(*problem_.contact->energies().friction_force)));
  }
  undo_acceptance(costate);
  undo_solve(costate);
  if (earlier_force != nullptr) {
    list_force_adjoints(*problem_.contact, reinterpret_cast<const Vec3*>(costate.of(*earlier_force)), kept,
                        forces);
    costate.forget(*earlier_force);
  }
  for (const Ties* ties : problem_.constraints->ties()) costate.forget(ties->springs());
  undo_memories(round, costate);
}

void BackwardPass::undo_acceptance(Costate& costate) {
  const std::uint8_t* kept = problem_.context->clocks().view().kept;
  const bool rebounds =
      rebounds_ && rebounds_->seed_effects(stepper_->integrator().falling(),
                                           costate.find(problem_.bodies->velocity()), *sweep_);
  seed_updates(problem_.context->updates(), kept, costate);
  seed_updates(reading_formulas_->ledgers(), kept, costate);
  collect(costate);
  if (rebounds) {
    rebounds_->seed_causes(costate.of(rebounds_->changes()), *sweep_);
    costate.forget(rebounds_->changes());
    collect(costate);
  }
  if (carried_.targets.empty()) return;
  seed_updates(carried_, kept, costate);
  collect(costate);
}

// A pair that was new took its state from a formula, at the start of the step.
void BackwardPass::undo_memories(const TapedRound& round, Costate& costate) {
  const std::vector<PairMemory*> memories = stepper_->primitives().pair_memories();
  if (memories.empty()) return;
  round.started.value().put_back(*problem_.context);
  for (const PairMemory* memory : memories) {
    for (auto entry = memory->entries().rbegin(); entry != memory->entries().rend(); ++entry) {
      double* adjoints = costate.of(*entry->state);
      const std::uint8_t* kept = problem_.context->clocks().view().kept;
      memory->list(*entry, adjoints, kept, costate.keyed.at(entry->state->path()));
      memory->clear_known(*entry, adjoints);
      move_chosen_rows(*entry->state, problem_.context->clocks().instances(), kept, adjoints,
                       sweep_->seed(*entry->initial));
      collect(costate);
      costate.forget(*entry->state);
    }
  }
}

TargetLayout BackwardPass::layout_of(const Attribute& target) const {
  TargetLayout layout;
  layout.device = &running_.device();
  layout.place = problem_.minimizer->placement(target);
  layout.count = target.domain().count();
  layout.width = target.shape().size();
  return layout;
}

void BackwardPass::seed_direction(const Vec3* direction) {
  for (const Attribute* target : problem_.minimizer->targets())
    copy_from_nodes(layout_of(*target), direction, tangents_.direction_of(*target).overwrite());
  for (const EnergyTerm& term : problem_.context->energies()) sweep_->seed_slope(*term.attribute);
}

void BackwardPass::seed_multipliers() {
  for (std::size_t k = 0; k < multipliers_.size(); ++k) {
    const Ties& ties = *problem_.constraints->ties()[k];
    seed_constraints(running_.device(), multipliers_[k].count(), multipliers_[k].data(),
                     sweep_->seed(ties.tied_values()),
                     reinterpret_cast<TieSpring*>(sweep_->seed(ties.springs())));
  }
}

// The sweep keeps its adjoints.
void BackwardPass::sweep_to_nodes(Vec3* nodes) {
  sweep_->run(ReverseSweep::Reach::unknowns);
  running_.device().fill(nodes, 0, solve_.nodes() * sizeof(Vec3));
  for (const Attribute* target : problem_.minimizer->targets()) {
    if (const double* adjoints = sweep_->adjoints(*target))
      copy_to_nodes(layout_of(*target), adjoints, nodes);
  }
}

// Hard ties make this a saddle point. It is found as the step found theirs, by an augmented Lagrangian: Φ's
// derivative by a spring's goal is what that tie's ν still lacks.
void BackwardPass::find_multipliers(Costate& costate) {
  constexpr int kMostRuns = 30;
  // Round-off may keep a stiff island from the tolerance.
  constexpr double kWorstError = 100 * tuning::kAdjointTolerance;
  Device& device = running_.device();
  const int nodes = static_cast<int>(solve_.nodes());
  const auto multiply = [this](const Vec3* direction, Vec3* product) {
    sweep_->clear();
    seed_direction(direction);
    sweep_to_nodes(product);
  };
  residual_.assign(right_side_.data(), nodes);
  double error = 0;
  for (int run = 0; run < kMostRuns; ++run) {
    solve_.keep(true, residual_.data());
    const AdjointSolve::Outcome outcome = solve_.run(multiply, run == 0, residual_.data(), solution_.data());
    error = outcome.error;
    if (!is_finite(error) || outcome.directions == 0 ||
        (multipliers_.empty() && error <= tuning::kAdjointTolerance))
      break;
    // What the multipliers lack shows only at the start of a run.
    if (!multipliers_.empty()) error = std::max(error, outcome.error_before);
    multiply(solution_.data(), product_.resize(nodes));
    add_nodes(device, nodes, right_side_.data(), -1, product_.data(), residual_.data());
    for (std::size_t k = 0; k < multipliers_.size(); ++k) {
      Ties& ties = *problem_.constraints->ties()[k];
      for (const double* springs :
           {sweep_->adjoints(ties.springs()), static_cast<const double*>(costate.find(ties.springs()))})
        update_multiplier_adjoints(device, ties.arrays(), reinterpret_cast<const TieSpring*>(springs),
                                   multipliers_[k].data());
    }
    sweep_->clear();
    seed_multipliers();
    sweep_to_nodes(product_.data());
    add_nodes(device, nodes, residual_.data(), -1, product_.data(), residual_.data());
  }
  sweep_->clear();
  if (error <= kWorstError) return;
  throw SolverError(text(
      "the step to t = ", problem_.context->clocks().read(0).time, " s has no gradient: ",
      is_finite(error) ? "its solution is not isolated, as at the onset of buckling or of a slide"
                       : "a derivative is not finite; look for a root, a norm or a logarithm of zero in the "
                         "loss, an update or an energy"));
}

void BackwardPass::undo_solve(Costate& costate) {
  Device& device = running_.device();
  const std::vector<Attribute*>& targets = problem_.minimizer->targets();
  const int nodes = static_cast<int>(solve_.nodes());
  const auto costate_to_nodes = [&](Vec3* vector) {
    for (const Attribute* target : targets) copy_to_nodes(layout_of(*target), costate.of(*target), vector);
  };
  costate_to_nodes(product_.zero(nodes));
  add_nodes(device, nodes, solution_.zero(nodes), -1, product_.data(), right_side_.resize(nodes));
  for (std::size_t k = 0; k < multipliers_.size(); ++k)
    multipliers_[k].zero(problem_.constraints->ties()[k]->tied_values().size());
  find_multipliers(costate);
  seed_direction(solution_.data());
  seed_multipliers();
  collect(costate);

  // A free DOF does not depend on where it started.
  costate_to_nodes(product_.zero(nodes));
  solve_.keep(false, product_.data());
  for (const Attribute* target : targets)
    copy_from_nodes(layout_of(*target), product_.data(), costate.of(*target));
  for (const HeldGoals& held : problem_.constraints->pins().held_goals()) {
    move_to_goals(held, problem_.context->clocks().view().kept, costate.of(*held.target),
                  reinterpret_cast<Vec3*>(sweep_->seed(*held.goals)));
  }
  collect(costate);
}

}  // namespace yasps

#include "engine/simulation/constraints/driven_set.h"

#include <algorithm>

#include "engine/device/array_scans.h"

namespace yasps {

void DrivenSet::add_history(const BodyModel& bodies, std::vector<Driven> driven,
                            std::span<const TiedParts> parts) {
  driven_ = std::move(driven);
  std::vector<double> motions;
  for (const Driven& link : driven_) {
    motions.insert(motions.end(), {link.start, 0, link.start});
    has_spring_ = has_spring_ || link.spec->spring.may_be_positive();
    has_armature_ = has_armature_ || link.spec->armature.may_be_positive();
  }
  motions_ = &primitive_->add_constant("motions", {kMotions, 1}, motions);
  context_->state().add(state_name_ + "/motions", *motions_);

  const History& history = bodies.history();
  std::vector<int> slots;
  for (const TiedParts& pair : parts) slots.push_back(bodies.instances()[pair.first].slots[0]);
  const Connectivity& point = primitive_->add_connectivity("free point", bodies.points(), 1, slots);
  primitive_->belong_to(point);
  step_ = history.step(point);
  base_ = last_coordinate();
  velocity_base_ = velocity();
  if (!history.is_multistep()) return;
  moves_ = &primitive_->add_constant("moves", {2, 1});
  context_->state().add(state_name_ + "/moves", *moves_);
  const Expr before = base_ - moves_->value()[0];
  base_ = history.base(point, {base_, before, before - moves_->value()[1]});
  if (!has_armature_) return;
  older_velocities_ = &primitive_->add_constant("older velocities", {2, 1});
  context_->state().add(state_name_ + "/older velocities", *older_velocities_);
  const Matrix older = *older_velocities_;
  context_->add_update(*older_velocities_, Matrix::vector({velocity(), older[0]}));
  velocity_base_ = history.base(point, {velocity(), older[0], older[1]});
}

Expr DrivenSet::add_drive_setting(const std::string& name, Setting DriveSpec::*setting) {
  return add_setting(name, [&](int j) { return &(driven_[j].spec->*setting); });
}

std::vector<Tie> DrivenSet::drive(Expr coordinate, const Tie& hard, Expr holds) {
  coordinate_ = coordinate;
  lowest_ = add_drive_setting("lowest", &DriveSpec::lowest);
  highest_ = add_drive_setting("highest", &DriveSpec::highest);
  const auto bounded = [&](Expr goal, Expr least, Expr most) {
    return Tie{goal, hard.stiffness, least, most, hard.tolerance};
  };
  const Expr friction = add_drive_setting("friction", &DriveSpec::friction);
  const Expr damping =
      add_drive_setting("damping", &DriveSpec::damping) * context_->scope(true).value_of("inertial")[0];
  // A limit stands back by the tolerance, so that it is never passed.
  const Expr margin = min(hard.tolerance, (highest_ - lowest_) / 2);
  std::vector<Tie> ties(kUsualDrives);
  ties[kLowest] = select(less(-kInfinity, lowest_), bounded(lowest_ + margin, -kInfinity, 0), {});
  ties[kHighest] = select(less(highest_, kInfinity), bounded(highest_ - margin, 0, kInfinity), {});
  ties[kMotor] = motor_tie(hard, holds);
  ties[kFriction] = select(friction, bounded(base_, -friction, friction), {});
  ties[kDamping] = select(damping, Tie::drag(base_, damping / step_), {});
  if (has_spring_) {
    const Expr stiffness = add_drive_setting("spring", &DriveSpec::spring);
    ties.push_back(
        select(stiffness, Tie::spring(add_drive_setting("rest", &DriveSpec::rest), stiffness), {}));
  }
  if (has_armature_) ties.push_back(armature_tie());
  for (Tie& tie : ties) {
    tie = select(holds, tie, {});
    tie.lever = hard.lever;
  }
  context_->add_update(*motions_,
                       Matrix::vector({coordinate, (coordinate - base_) / step_, ties[kMotor].goal}));
  if (moves_ != nullptr)
    context_->add_update(*moves_, Matrix::vector({coordinate - last_coordinate(), moves_->value()[0]}));
  return ties;
}

// Inertia I is the energy I (q - q* - h v*)² / 2h² in a step of length h from the base (q*, v*).
Tie DrivenSet::armature_tie() {
  const Expr armature =
      add_drive_setting("armature", &DriveSpec::armature) * context_->scope(true).value_of("inertial")[0];
  armatures_ = &primitive_->add_computed("present armature", armature);
  context_->evaluator().prepare(*armatures_);
  return select(armature, Tie::drag(base_ + step_ * velocity_base_, armature / (step_ * step_), armature),
                {});
}

void DrivenSet::set_rate(Expr rate) {
  const auto restart = [&](Attribute& target, const Matrix& values) {
    restarted_.push_back(&target);
    restarts_.push_back(&primitive_->add_computed(target.name() + " anew", values));
    context_->evaluator().prepare(*restarts_.back());
  };
  restart(*motions_, Matrix::vector({last_coordinate(), rate, motions_->value()[kMotorGoal]}));
  if (older_velocities_ != nullptr) restart(*older_velocities_, Matrix::vector({rate, rate}));
}

void DrivenSet::take_velocities(const std::uint8_t* chosen) {
  if (!restarted_.empty()) context_->assign_together(restarted_, restarts_, chosen);
}

bool DrivenSet::any_motor(const std::function<bool(const MotorSpec&)>& has) const {
  return std::ranges::any_of(driven_,
                             [&](const Driven& link) { return link.spec->motor && has(*link.spec->motor); });
}

// As it is written, and zero for a motor without it.
Expr DrivenSet::add_motor_formula(const std::string& name, std::optional<Formula> MotorSpec::*formula,
                                  Expr holds) {
  if (!any_motor([&](const MotorSpec& motor) { return (motor.*formula).has_value(); })) return 0;
  const HostScope& host = context_->host();
  std::vector<FormulaRun> runs;
  const int in_world = count_of(driven_) / context_->world_count();
  bool is_live = false;
  bool is_timed = false;
  for (const Driven& link : std::span(driven_).first(in_world)) {
    const std::optional<MotorSpec>& motor = link.spec->motor;
    const Formula* given = motor && *motor.*formula ? &*(*motor.*formula) : nullptr;
    if (given != nullptr && host.varies_in_space(host.scope().evaluate_as(*given, kScalar)))
      throw InputError(given->where, "a motor's ", name, " may depend on t, but not on X");
    Matrix value = given != nullptr ? host.evaluate_live(*given) : Matrix();
    // The speed in the middle of a step gives its move to second order.
    if (given != nullptr && formula == &MotorSpec::velocity && motor->is_exact() && moves_ != nullptr)
      value = host.in_middle_of_step(value);
    runs.push_back(uniform_run(host, value));
    is_live = is_live || host.is_live(value) || !is_finite(value[0].value());
    is_timed = is_timed || host.varies_in_time(value);
  }
  while (runs.size() < driven_.size()) runs.push_back(runs[runs.size() - in_world]);
  const Expr value = add_live(*context_, *primitive_, "motor " + name, runs).stored()[0];
  if (!is_live) return value;
  context_->require_finite(
      primitive_->add_computed("check of the motor's " + name, select(holds, value, 0)), is_timed,
      [this, formula](const HostScope& /*host*/, Clock clock, int /*world*/, int j) {
        throw InputError((driven_[j].spec->motor.value().*formula).value().where, "the motor's ",
                         formula == &MotorSpec::force ? "force" : "target",
                         " is not finite at t = ", clock.time);
      });
  return value;
}

Tie DrivenSet::motor_tie(const Tie& hard, Expr holds) {
  if (!any_motor([](const MotorSpec& /*motor*/) { return true; })) return {};
  const auto flag = [&](const std::string& name, const std::function<bool(const MotorSpec&)>& is_set) {
    return add_number(name, [&](int j) { return driven_[j].spec->motor && is_set(*driven_[j].spec->motor); });
  };
  const auto setting = [&](const std::string& name, const auto& member, double fallback) {
    return add_setting(
        name,
        [&](int j) { return driven_[j].spec->motor ? setting_in(*driven_[j].spec->motor.*member) : nullptr; },
        fallback);
  };
  const Expr highest_force = setting("max force", &MotorSpec::max_force, kInfinity);
  const Expr lowest_force =
      max(setting("min force", &MotorSpec::min_force, -kInfinity),
          select(flag("is lopsided", [](const MotorSpec& motor) { return motor.min_force.has_value(); }),
                 -kInfinity, -highest_force));
  // A tie's force is what the coordinate exerts on it.
  const Expr least = -highest_force;
  const Expr most = -lowest_force;
  motor_position_ = unit() * add_motor_formula("position", &MotorSpec::position, holds);
  const Expr velocity = unit() * add_motor_formula("velocity", &MotorSpec::velocity, holds);

  Tie tie;
  if (any_motor([](const MotorSpec& motor) { return !motor.is_exact(); })) {
    // u + k (p - q) + d (v - (q - q*) / h) is one spring, of stiffness k + d / h, so one bound holds for the
    // sum.
    const Expr force = add_motor_formula("force", &MotorSpec::force, holds);
    const Expr stiffness = setting("motor stiffness", &MotorSpec::stiffness, 0);
    const Expr damping =
        setting("motor damping", &MotorSpec::damping, 0) * context_->scope(true).value_of("inertial")[0];
    const Expr total = stiffness + damping / step_;
    const Expr goal = base_ + (force + stiffness * (motor_position_ - base_) + damping * velocity) / total;
    const Expr steady = min(max(-force, least), most);
    tie = select(total, {goal, total, least, most, 0, 1, stiffness},
                 {last_coordinate(), hard.stiffness, steady, steady});
  }
  if (any_motor(&MotorSpec::is_exact)) {
    const Expr is_exact = flag("is exact", &MotorSpec::is_exact);
    // In dynamics, a motor with a bounded force is expected to lag.
    const Expr is_prompt =
        context_->spec().time.is_static() ? Expr(1) : compare(Op::equal, highest_force, kInfinity);
    const Expr must_keep_up = both(both(is_exact, is_prompt), holds);
    tie =
        select(is_exact,
               {exact_goal(hard, velocity, must_keep_up), hard.stiffness, least, most, hard.tolerance}, tie);
  }
  return select(flag("has motor", [](const MotorSpec& /*motor*/) { return true; }), tie, {});
}

Expr DrivenSet::exact_goal(const Tie& hard, Expr velocity, Expr must_keep_up) {
  const Expr has_position = add_number("has position", [&](int j) {
    return driven_[j].spec->motor && driven_[j].spec->motor->position.has_value();
  });
  const Expr last = last_coordinate();
  const Expr last_goal = motions_->value()[kMotorGoal];
  // A motor that kept up goes on from its goal, so that errors do not add; one that slipped makes nothing up.
  const Expr from = select(less(abs(last_goal - last), 10 * hard.tolerance), last_goal, last);
  const Expr goal =
      select(has_position, motor_position_, from + velocity * context_->scope(true).value_of("dt")[0]);
  const Expr floor = lowest_ + hard.tolerance;
  const Expr reachable = min(max(goal, floor), max(floor, highest_ - hard.tolerance));
  if (!is_angular()) return reachable;
  motor_turns_ = &primitive_->add_computed("motor turn", select(must_keep_up, abs(reachable - last), 0));
  context_->evaluator().prepare(*motor_turns_);
  const Expr lags = less(1.001 * kLargestTurn, abs(reachable - last));
  return select(lags, last + select(less(reachable, last), -kLargestTurn, kLargestTurn), reachable);
}

void DrivenSet::report_wrenches(const BodyModel& bodies, std::vector<Expr> wrench,
                                std::span<const TiedParts> parts) {
  wrench.resize(6);
  wrench.push_back(has_coordinate() ? motor_force() : Expr());
  wrench.resize(12);
  std::vector<ImpulseLedger::Label> labels;
  for (int r = 0; r < 2 * count_of(driven_); ++r)
    labels.push_back({static_cast<Key>(r), parts[r / 2].first, r});
  report_forces(bodies.history(), Matrix::vector(wrench), labels);
}

DrivenSet::Readout DrivenSet::readout() const {
  return {ties_->first_of(1), ties_->values(), ties_->width(),          held_,
          motions_->values(), unit(),          LedgerView::of(ledger())};
}

void DrivenSet::warn_of_lag() {
  if (warned_of_speed_ || motor_turns_ == nullptr ||
      greatest(context_->device(), context_->evaluator().values(*motor_turns_), primitive_->count()) <=
          1.001 * kLargestTurn)
    return;
  warned_of_speed_ = true;
  const std::vector<double> turns = context_->evaluator().read(*motor_turns_);
  const Driven& link = driven_[std::ranges::max_element(turns) - turns.begin()];
  const MotorSpec& motor = link.spec->motor.value();
  context_->warn(text((motor.position ? motor.position : motor.velocity).value().where.prefix(),
                      context_->world_prefix(link.world), "the motor of '", *link.name, "' lags at t = ",
                      context_->clocks().read(link.world * context_->clocks().in_world()).time,
                      " s, since it turns at most 90° in a step of this integrator; take more `substeps`"));
}

void DrivenSet::report_states(Segment worlds, std::span<Frame> frames,
                              const std::function<JointState*(Frame& frame, int link)>& place) const {
  const std::vector<Wrench> forces = read_forces(worlds);
  const int count = count_of(forces) / 2;
  const std::size_t first = ties_->first_of(worlds.begin);
  const std::vector<double> motions =
      download(context_->device(), motions_->values() + kMotions * first, std::size_t{kMotions} * count);
  const std::vector<double> armatures =
      armatures_ == nullptr
          ? std::vector<double>(count)
          : download(context_->device(), context_->evaluator().values(*armatures_) + first, count);
  const std::vector<Ties::Reading> readings = ties_->read(worlds);
  for (int j = 0; j < count; ++j) {
    Frame& frame = frames[j / ties_->first_of(1)];
    JointState* state = place(frame, j % ties_->first_of(1));
    if (state == nullptr) continue;
    const Wrench* own = &forces[2 * static_cast<std::size_t>(j)];
    *state = {*driven_[j].name, 0, own[0]};
    const Ties::Reading* ties = &readings[static_cast<std::size_t>(j) * ties_->width()];
    for (int k = 0; k < held_; ++k) {
      state->residual = std::max(state->residual, std::fabs(ties[k].value));
      frame.energies["joints"] += ties[k].elastic_energy;
    }
    if (!has_coordinate()) continue;
    const double velocity = motions[kMotions * j + kVelocity];
    state->coordinate = ties[held_].value / unit();
    state->velocity = velocity / unit();
    frame.energies["kinetic"] += armatures[j] * velocity * velocity / 2;
    frame.energies["joints"] += has_spring_ ? ties[held_ + kUsualDrives].elastic_energy : 0;
    const std::optional<MotorSpec>& motor = driven_[j].spec->motor;
    if (motor) state->motor_force = own[1].force.x;
    if (motor && !motor->damping && !motor->force)
      frame.energies["joints"] += ties[held_ + kMotor].elastic_energy;
  }
}

}  // namespace yasps

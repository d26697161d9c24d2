#include "engine/simulation/constraints/joint_set.h"

#include <algorithm>

#include "engine/base/disjoint_sets.h"
#include "engine/device/array_scans.h"
#include "engine/simulation/context/tuning.h"
#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

const Instance* side_named(const NameAt& name, const BodyModel& bodies, int world) {
  if (name.name.empty() || (name.name == "world" && bodies.find(name.name, world).empty())) return nullptr;
  const std::span<const Instance> found = bodies.named(name, world);
  if (found.size() > 1)
    throw InputError(name.where, "'", name.name, "' has ", found.size(), " instances; name one, as in '",
                     found[0].spec->name, "'");
  if (found[0].is_dynamic() && !found[0].uniform_strain)
    throw InputError(name.where,
                     "a joint needs a body that moves as a whole, such as an affine or rigid one, and '",
                     name.name, "' deforms; bond it to one with `attachments`");
  return found.data();
}

Vec3 point_of(const Joint& joint) { return joint.spec->point.value_or(joint.sides[1]->center); }

// The radius of gyration.
double size_of(const Instance* instance) {
  if (instance == nullptr || !instance->is_free()) return 0;
  return norm(instance->points[instance->proxy_tets[0][1]] - instance->points[instance->proxy_tets[0][0]]);
}

double size_of(const Joint& joint) { return std::max(size_of(joint.sides[0]), size_of(joint.sides[1])); }

// Points whose motion gives the whole instance's. Of a scripted body, those that span the most.
Tet frame_points(const Instance& instance, const SourceLocation& where) {
  if (instance.uniform_strain) return instance.proxy_tets[0];
  const std::vector<Vec3>& x = instance.points;
  Tet points{};
  Mat3 across = Mat3::identity();
  for (int k = 1; k <= instance.shape->dimension; ++k) {
    const auto furthest = std::ranges::max_element(x, {}, [&](Vec3 p) { return norm(across * (p - x[0])); });
    const Vec3 direction = across * (*furthest - x[0]);
    if (norm(direction) <= 1e-9 * norm(x[points[1]] - x[0]))
      throw InputError(where, "'", instance.spec->name,
                       "' is flat, so its motion cannot carry a joint; give it a solid mesh");
    across = across - outer(normalized(direction), normalized(direction));
    std::fill(points.begin() + k, points.end(), furthest - x.begin());
  }
  return points;
}

// What an energy of `any_frame` exerts on that frame where it is `frame`. Its point takes the force, and its
// axes the torque.
std::vector<Expr> wrench_of(Expr energy, const Matrix& any_frame, const Matrix& frame) {
  const Matrix forces =
      -Matrix(frame.shape(), substitute(jacobian({&energy, 1}, any_frame.entries()).entries(),
                                        any_frame.entries(), frame.entries()));
  std::vector<Expr> wrench = row(forces, 0).entries();
  wrench.resize(6);
  for (int k = 1; k < frame.rows(); ++k) {
    const Matrix torque = cross(row(frame, k), row(forces, k));
    for (int axis = 0; axis < torque.size(); ++axis) wrench[6 - torque.size() + axis] += torque[axis];
  }
  return wrench;
}

}  // namespace

std::vector<Joint> find_joints(const ModelContext& context, const BodyModel& bodies, int world) {
  const std::span<const Instance> instances = bodies.instances_in(world);
  const auto is_free = [](const Instance* side) { return side != nullptr && side->is_free(); };
  DisjointSets mechanisms(instances.size());
  const auto root = [&](const Instance* side) {
    return mechanisms.find(static_cast<int>(side - instances.data()));
  };
  std::vector<Joint> joints;
  for (const JointSpec& joint : context.worlds()[world].layout->joints()) {
    std::array sides{side_named(joint.first, bodies, world), side_named(joint.second, bodies, world)};
    if (sides[1] == nullptr) std::swap(sides[0], sides[1]);
    if (sides[0] == sides[1] || std::ranges::none_of(sides, is_free))
      throw InputError(joint.where, "joint '", joint.name,
                       "' needs two different sides, at least one of them free to move");
    if (std::ranges::all_of(sides, is_free)) mechanisms.unite(root(sides[0]), root(sides[1]));
    joints.push_back({&joint, sides, count_of(joints)});
  }
  std::vector<double> masses(instances.size());
  for (const Instance& instance : instances) masses[root(&instance)] += instance.mass;
  for (Joint& joint : joints) joint.mass = masses[root(joint.sides[is_free(joint.sides[1]) ? 1 : 0])];
  return joints;
}

JointSet::JointSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
                   std::vector<Joint> joints, std::string state_name)
    : LinkSet(context, definition, std::move(state_name)), joints_(std::move(joints)) {
  std::vector<TiedParts> parts;
  for (const Joint& joint : joints_) {
    add_sites(*joint.spec, count_of(joints_) / context.world_count(), {point_of(joint)});
    const int free = joint.sides[1]->is_free() ? 1 : 0;
    const Instance* other = joint.sides[1 - free] != nullptr ? joint.sides[1 - free] : joint.sides[free];
    parts.push_back({bodies.index_of(*joint.sides[free]), bodies.index_of(*other)});
  }
  primitive_ = &context.new_mesh("joints").add_primitive(definition.name, count_of(joints_));
  size_ = add_number("size", [&](int j) { return size_of(joints_[j]); });
  motions_ = &primitive_->add_constant("motions", {kMotions, 1});
  context.state().add(state_name_ + "/motions", *motions_);
  add_history(bodies, parts);
  const Matrix first = add_frames(bodies, 0);
  const Matrix second = add_frames(bodies, 1);
  const Matrix values = values_of(first, second);
  held_ = values.size() - (definition.coordinate ? kDrives : 0);

  const Expr mass = add_number("mass", [&](int j) { return joints_[j].mass; });
  const auto [hold, holds] = holding([&](int j) -> const LinkSpec& { return *joints_[j].spec; }, mass, size_);
  holds_ = holds;
  std::vector<Tie> ties(held_, hold);
  if (definition.coordinate) {
    const Expr lowest = add_joint_setting("lowest", &JointSpec::lowest);
    const Expr highest = add_joint_setting("highest", &JointSpec::highest);
    add_placings(first, lowest, highest);
    for (const Tie& drive : drives(mass, lowest, highest)) ties.push_back(select(holds, drive, {}));
    const Expr now = values[held_];
    context.add_update(*motions_, Matrix::vector({now, (now - base_) / step_, ties[held_ + kMotor].goal}));
    if (moves_ != nullptr)
      context.add_update(*moves_, Matrix::vector({now - motions_->value()[kCoordinate], moves_->value()[0]}));
  }
  tie(values, ties, parts, "joints");

  const Matrix any_frame = primitive_->add_constant("frame", second.shape());
  const Matrix any_values = values_of(first, any_frame);
  if (context.spec().has_restitution()) {
    std::vector<Expr> axes = row(second, 0).entries();
    axes.resize(3);
    for (int k = 0; k < held_; ++k) {
      for (const Expr entry : wrench_of(any_values[k], any_frame, second))
        axes.push_back(select(hold.tolerance, entry, 0));
    }
    axes_ = &primitive_->add_computed("axes", Matrix::vector(axes));
    context.evaluator().prepare(*axes_);
  }
  std::vector<Expr> wrench = wrench_of(ties_->energy(any_values), any_frame, second);
  if (axes_ != nullptr) {
    rebounds_ = &primitive_->add_constant("rebound", {6, 1});
    const Expr side = add_number("free side", [&](int j) { return joints_[j].sides[1]->is_free() ? 1 : -1; });
    for (int k = 0; k < 6; ++k) wrench[k] += side * rebounds_->value()[k];
  }
  wrench.push_back(definition.coordinate ? ties_->force(held_ + kMotor) : Expr());
  wrench.resize(12);
  std::vector<ImpulseLedger::Label> labels;
  for (int r = 0; r < 2 * count_of(joints_); ++r)
    labels.push_back({static_cast<Key>(r), parts[r / 2].first, r});
  report_forces(bodies.history(), Matrix::vector(wrench), labels);
}

void JointSet::add_history(const BodyModel& bodies, std::span<const TiedParts> parts) {
  const History& history = bodies.history();
  std::vector<int> slots;
  for (const TiedParts& pair : parts) slots.push_back(bodies.instances()[pair.first].slots[0]);
  const Connectivity& point = primitive_->add_connectivity("free point", bodies.points(), 1, slots);
  primitive_->belong_to(point);
  step_ = history.step(point);
  base_ = motions_->value()[kCoordinate];
  if (!history.is_multistep()) return;
  moves_ = &primitive_->add_constant("moves", {2, 1});
  context_->state().add(state_name_ + "/moves", *moves_);
  const Expr before = base_ - moves_->value()[0];
  base_ = history.base(point, {base_, before, before - moves_->value()[1]});
}

// The rows are the joint's point and its axes, as one side carries them.
Matrix JointSet::add_frames(const BodyModel& bodies, int side) {
  const int rows = context_->dimension() + 1;
  std::vector<int> slots;
  std::vector<double> weights;
  std::vector<Vec3> fixed;
  for (const Joint& joint : joints_) {
    const Vec3 axis = joint.spec->axis;
    const Vec3 across = rows == 3 ? Vec3{-axis.y, axis.x, 0} : perpendicular(axis);
    const std::array frame{point_of(joint), axis, across, cross(axis, across)};
    const auto moves = [](const Instance* instance) {
      return instance != nullptr && (instance->is_free() || instance->body->motion);
    };
    // The world borrows the other side's points, with no weight.
    const bool carried = moves(joint.sides[side]);
    const Instance& carrier = *joint.sides[carried ? side : 1 - side];
    const Tet points = frame_points(carrier, joint.spec->where);
    const std::array<Vec3, 4> corners = carrier.rest_tet(points);
    for (int r = 0; r < rows; ++r) {
      slots.push_back(carrier.slots[points[r]]);
      fixed.push_back(carried ? Vec3{} : frame[r]);
      std::array<double, 4> row = barycentric(corners, r == 0 ? frame[0] : corners[0] + frame[r]);
      row[0] -= r == 0 ? 0 : 1;
      for (int k = 0; k < rows; ++k) weights.push_back(carried ? row[k] : 0);
    }
  }
  const Connectivity& corners =
      primitive_->add_connectivity(text("corners ", side), bodies.points(), rows, slots);
  return primitive_->add_constant(text("weights ", side), {rows, rows}, weights).value() *
             join(corners, bodies.position()) +
         context_->spatial(primitive_->add_constant(text("fixed ", side), {rows, 3}, flat(fixed)));
}

Matrix JointSet::values_of(const Matrix& first, const Matrix& second) {
  const auto axes = [n = context_->dimension()](const Matrix& frame) {
    return transpose(Matrix({n, n}, {frame.entries().begin() + n, frame.entries().end()}));
  };
  Scope names(&context_->scope(definition_->built_in));
  names.define("p", row(first, 0));
  names.define("q", row(second, 0));
  names.define("A", axes(first));
  names.define("B", axes(second));
  names.define("size", size_);
  std::vector<Expr> values = evaluate(definition_->hold, names).entries();
  if (const std::optional<Formula>& formula = definition_->coordinate) {
    Expr coordinate = located(formula->where, [&] { return evaluate(*formula, names).scalar(); });
    const Expr last = motions_->value()[kCoordinate];
    if (definition_->angular) coordinate = last + context_->call("wrapped_angle", {coordinate - last})[0];
    values.insert(values.end(), kDrives, coordinate);
  }
  return Matrix::vector(values);
}

Expr JointSet::add_joint_setting(const std::string& name, Setting JointSpec::*setting) {
  return add_setting(name, [&](int j) { return &(joints_[j].spec->*setting); });
}

void JointSet::add_placings(const Matrix& frame, Expr lowest, Expr highest) {
  std::vector<Expr> entries(6);
  for (int k = 0; k < 2 * frame.cols(); ++k) entries[k / frame.cols() * 3 + k % frame.cols()] = frame[k];
  if (frame.cols() == 2 && is_angular()) entries = {entries[0], entries[1], 0, 0, 0, 1};
  entries.insert(entries.end(), {lowest, highest});
  placings_ = &primitive_->add_computed("placing", Matrix::vector(entries));
}

std::array<Tie, JointSet::kDrives> JointSet::drives(Expr mass, Expr lowest, Expr highest) {
  Tie hard = Tie::hard(*context_, mass, tuning::kTiedWithin * size_);
  if (definition_->angular) {
    const Expr arm = add_number("arm", [&](int j) {
      return size_of(joints_[j]) + norm(point_of(joints_[j]) - joints_[j].sides[1]->center);
    });
    hard = Tie::hard(*context_, mass * arm * arm, tuning::kTiedWithin);
    hard.lever = arm;
  }
  const auto bounded = [&](Expr goal, Expr least, Expr most) {
    return Tie{goal, hard.stiffness, least, most, hard.tolerance, hard.lever};
  };
  const Expr friction = add_joint_setting("friction", &JointSpec::friction);
  const Expr damping =
      add_joint_setting("damping", &JointSpec::damping) * context_->scope(true).value_of("inertial")[0];
  // A limit stands back by the tolerance, so that it is never passed.
  const Expr margin = min(hard.tolerance, (highest - lowest) / 2);
  std::array<Tie, kDrives> ties;
  ties[kLowest] = select(less(-kInfinity, lowest), bounded(lowest + margin, -kInfinity, 0), {});
  ties[kHighest] = select(less(highest, kInfinity), bounded(highest - margin, 0, kInfinity), {});
  ties[kMotor] = motor_tie(hard, lowest, highest);
  ties[kFriction] = select(friction, bounded(base_, -friction, friction), {});
  ties[kDamping] = select(damping, Tie::spring(base_, damping / step_), {});
  ties[kDamping].lever = hard.lever;
  return ties;
}

// In the scene's units.
Expr JointSet::add_motor_target() {
  const HostScope& host = context_->host();
  std::vector<FormulaRun> runs;
  const int in_world = count_of(joints_) / context_->world_count();
  bool is_live = false;
  bool is_timed = false;
  for (const Joint& joint : std::span(joints_).first(in_world)) {
    const std::optional<MotorSpec>& motor = joint.spec->motor;
    if (motor && host.varies_in_space(host.scope().evaluate_as(motor->target, kScalar)))
      throw InputError(motor->target.where, "a motor's target may depend on t, but not on X");
    Matrix target = motor ? host.evaluate_live(motor->target) : Matrix();
    // The speed in the middle of a step gives its move to second order.
    if (motor && motor->is_velocity && !motor->stiffness && moves_ != nullptr)
      target = host.in_middle_of_step(target);
    runs.push_back(uniform_run(host, target));
    is_live = is_live || host.is_live(target) || !is_finite(target[0].value());
    is_timed = is_timed || host.varies_in_time(target);
  }
  while (runs.size() < joints_.size()) runs.push_back(runs[runs.size() - in_world]);
  const Expr target = add_live(*context_, *primitive_, "motor target", runs).stored()[0];
  if (is_live) {
    context_->require_finite(primitive_->add_computed("check of the motor", select(holds_, target, 0)),
                             is_timed, [this](const HostScope& /*host*/, Clock clock, int /*world*/, int j) {
                               throw InputError(joints_[j].spec->motor.value().target.where,
                                                "the motor's target is not finite at t = ", clock.time);
                             });
  }
  return target;
}

Tie JointSet::motor_tie(const Tie& hard, Expr lowest, Expr highest) {
  if (std::ranges::none_of(joints_, [](const Joint& joint) { return joint.spec->motor.has_value(); }))
    return {};
  const auto motor_of = [this](int j) { return joints_[j].spec->motor ? &*joints_[j].spec->motor : nullptr; };
  const Expr has_motor = add_number("has motor", [&](int j) { return motor_of(j) != nullptr; });
  const Expr is_velocity =
      add_number("is velocity", [&](int j) { return motor_of(j) != nullptr && motor_of(j)->is_velocity; });
  const Expr most = add_setting(
      "max force", [&](int j) { return motor_of(j) != nullptr ? &motor_of(j)->max_force : nullptr; });
  const Expr stiffness = add_setting("motor stiffness", [&](int j) {
    return motor_of(j) != nullptr ? setting_in(motor_of(j)->stiffness) : nullptr;
  });
  const Expr last = motions_->value()[kCoordinate];
  const Expr last_goal = motions_->value()[kMotorGoal];
  const Expr target = unit() * add_motor_target();
  // A motor that kept up goes on from its goal, so that errors do not add; one that slipped makes nothing up.
  const Expr from = select(less(abs(last_goal - last), 10 * hard.tolerance), last_goal, last);
  const Expr goal = select(is_velocity, from + target * context_->scope(true).value_of("dt")[0], target);

  const Expr floor = lowest + hard.tolerance;
  Expr reachable = min(max(goal, floor), max(floor, highest - hard.tolerance));
  if (definition_->angular) {
    const Expr is_exact =
        both(both(compare(Op::equal, most, kInfinity), compare(Op::equal, stiffness, 0)), holds_);
    motor_turns_ = &primitive_->add_computed("motor turn", select(is_exact, abs(reachable - last), 0));
    context_->evaluator().prepare(*motor_turns_);
    const Expr lags = less(1.001 * kLargestTurn, abs(reachable - last));
    reachable = select(lags, last + select(less(reachable, last), -kLargestTurn, kLargestTurn), reachable);
  }
  Tie spring{goal, stiffness, -most, most, 0, hard.lever};
  // On a velocity, a spring is a damper, of its stiffness times the scene's step.
  if (moves_ != nullptr) {
    const Expr whole_step = add_number("whole step", [this](int /*j*/) { return context_->spec().time.dt; });
    spring =
        select(is_velocity,
               {base_ + target * step_, stiffness * whole_step / step_, -most, most, 0, hard.lever}, spring);
  }
  return select(
      has_motor,
      select(stiffness, spring, {reachable, hard.stiffness, -most, most, hard.tolerance, hard.lever}), {});
}

JointSet::Axes JointSet::axes() const {
  return {primitive_->count(), held_, ties_->parts(), context_->evaluator().values_as<Vec3>(*axes_)};
}

JointSet::Readout JointSet::readout() const {
  return {ties_->first_of(1), ties_->values(), ties_->width(),          held_,
          motions_->values(), unit(),          LedgerView::of(ledger())};
}

void JointSet::warn_of_lag() {
  if (warned_of_speed_ || motor_turns_ == nullptr ||
      greatest(context_->device(), context_->evaluator().values(*motor_turns_), primitive_->count()) <=
          1.001 * kLargestTurn)
    return;
  warned_of_speed_ = true;
  const std::vector<double> turns = context_->evaluator().read(*motor_turns_);
  const Joint& joint = joints_[std::ranges::max_element(turns) - turns.begin()];
  const JointSpec& spec = *joint.spec;
  const int world = joint.sides[1]->world;
  context_->warn(text(spec.motor.value().target.where.prefix(), context_->world_prefix(world),
                      "the motor of '", spec.name,
                      "' lags at t = ", context_->clocks().read(world * context_->clocks().in_world()).time,
                      " s, since it turns at most 90° in a step of this integrator; take more `substeps`"));
}

std::string JointSet::describe(int instance, int tie) const {
  const std::string name = "joint '" + joints_[instance].spec->name + "'";
  if (tie == held_ + kMotor)
    return "the motor of " + name + ", which has no `max_force` low enough to stall it,";
  return tie < held_ ? name : "the limit of " + name;
}

void JointSet::report(Segment worlds, std::span<Frame> frames) const {
  const std::vector<Wrench> forces = read_forces(worlds);
  const int count = count_of(forces) / 2;
  const std::vector<double> motions =
      download(context_->device(), motions_->values() + std::size_t{kMotions} * ties_->first_of(worlds.begin),
               std::size_t{kMotions} * count);
  const std::vector<Ties::Reading> readings = ties_->read(worlds);
  for (int j = 0; j < count; ++j) {
    Frame& frame = frames[j / ties_->first_of(1)];
    frame.joints.resize(context_->spec().joints.size());
    const JointSpec& spec = *joints_[j].spec;
    const Wrench* own = &forces[2 * static_cast<std::size_t>(j)];
    JointState& state = frame.joints[joints_[j].place] = {spec.name, 0, own[0]};
    const Ties::Reading* ties = &readings[static_cast<std::size_t>(j) * ties_->width()];
    for (int k = 0; k < held_; ++k) {
      state.residual = std::max(state.residual, std::fabs(ties[k].value));
      frame.energies["joints"] += ties[k].elastic_energy;
    }
    if (!definition_->coordinate) continue;
    state.coordinate = ties[held_].value / unit();
    state.velocity = motions[kMotions * j + kVelocity] / unit();
    if (spec.motor) state.motor_force = own[1].force.x;
    frame.energies["joints"] += ties[held_ + kMotor].elastic_energy;
  }
}

}  // namespace yasps

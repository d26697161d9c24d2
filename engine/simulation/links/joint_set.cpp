#include "engine/simulation/links/joint_set.h"

#include <algorithm>

#include "engine/base/disjoint_sets.h"

#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// An angle is told from its whole turns by being within half a turn of the last step's.
constexpr double kLargestTurn = kPi / 2;

const Instance* side_named(const NameAt& name, const BodyModel& bodies) {
  if (name.name.empty() || (name.name == "world" && bodies.find(name.name).empty())) return nullptr;
  const std::span<const Instance> found = bodies.named(name);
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

}  // namespace

std::vector<Joint> find_joints(const SceneSpec& spec, const BodyModel& bodies) {
  const auto is_free = [](const Instance* side) { return side != nullptr && side->is_free(); };
  DisjointSets mechanisms(bodies.instances().size());
  const auto root = [&](const Instance* side) { return mechanisms.find(bodies.index_of(*side)); };
  std::vector<Joint> joints;
  for (const JointSpec& joint : spec.joints) {
    std::array sides{side_named(joint.first, bodies), side_named(joint.second, bodies)};
    if (sides[1] == nullptr) std::swap(sides[0], sides[1]);
    if (sides[0] == sides[1] || std::ranges::none_of(sides, is_free))
      throw InputError(joint.where, "joint '", joint.name,
                       "' needs two different sides, at least one of them free to move");
    if (std::ranges::all_of(sides, is_free)) mechanisms.unite(root(sides[0]), root(sides[1]));
    joints.push_back({&joint, sides});
  }
  std::vector<double> masses(bodies.instances().size());
  for (const Instance& instance : bodies.instances()) masses[root(&instance)] += instance.mass;
  for (Joint& joint : joints) joint.mass = masses[root(joint.sides[is_free(joint.sides[1]) ? 1 : 0])];
  return joints;
}

JointSet::JointSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
                   std::vector<Joint> joints)
    : LinkSet(context, definition), joints_(std::move(joints)), motions_(joints_.size()) {
  for (const Joint& joint : joints_) {
    add_sites(*joint.spec, {point_of(joint)});
    sizes_.push_back(std::max(size_of(joint.sides[0]), size_of(joint.sides[1])));
    const std::optional<MotorSpec>& motor = joint.spec->motor;
    motor_targets_.push_back(motor ? context.host().scope().evaluate_as(motor->target, kScalar) : Matrix());
    if (motor && context.host().varies_in_space(motor_targets_.back()))
      throw InputError(motor->target.where, "a motor's target may depend on t, but not on X");
  }
  primitive_ = &context.new_mesh("joints").add_primitive(definition.name, count_of(joints_));
  size_ = &primitive_->add_constant("size", kScalar, sizes_);
  last_coordinate_ = &primitive_->add_constant("last coordinate", kScalar);
  const Matrix first = add_frames(bodies, 0);
  const Matrix second = add_frames(bodies, 1);
  tie(values_of(first, second), "joints");
  held_ = ties_->width() - (definition.coordinate ? kDrives : 0);

  // The second frame's point takes the force, and its axes the torque.
  const Matrix any_frame = primitive_->add_constant("frame", second.shape());
  const Expr energy = ties_->energy(values_of(first, any_frame));
  const Matrix forces =
      -Matrix(second.shape(), substitute(jacobian({&energy, 1}, any_frame.entries()).entries(),
                                         any_frame.entries(), second.entries()));
  std::vector<Expr> wrench = row(forces, 0).entries();
  wrench.resize(6);
  for (int k = 1; k < second.rows(); ++k) {
    const Matrix torque = cross(row(second, k), row(forces, k));
    for (int axis = 0; axis < torque.size(); ++axis) wrench[6 - torque.size() + axis] += torque[axis];
  }
  reaction_ = &primitive_->add_computed("reaction", Matrix::vector(wrench));
  context.evaluator().prepare(*reaction_);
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
  names.define("size", *size_);
  std::vector<Expr> values = evaluate(definition_->hold, names).entries();
  if (const std::optional<Formula>& formula = definition_->coordinate) {
    Expr coordinate = located(formula->where, [&] { return evaluate(*formula, names).scalar(); });
    const Expr last = last_coordinate_->value()[0];
    if (definition_->angular) coordinate = last + context_->call("wrapped_angle", {coordinate - last})[0];
    values.insert(values.end(), kDrives, coordinate);
  }
  return Matrix::vector(values);
}

Tie JointSet::motor_tie(int joint, Clock clock, Tie hard_tie) {
  const JointSpec& spec = *joints_[joint].spec;
  const MotorSpec& motor = spec.motor.value();
  const Motion& last = motions_[joint];
  double goal = unit() * context_->host().evaluate(motor_targets_[joint], clock)[0];
  if (!is_finite(goal))
    throw InputError(motor.target.where, "the motor's target is not finite at t = ", clock.time);
  // A motor that kept up goes on from its goal, so that errors do not add; one that slipped makes nothing up.
  if (motor.is_velocity)
    goal = goal * clock.step + (std::fabs(last.motor_goal - last.coordinate) < 10 * hard_tie.tolerance
                                    ? last.motor_goal
                                    : last.coordinate);
  if (motor.stiffness) return {goal, *motor.stiffness, -motor.max_force, motor.max_force};
  goal = std::clamp(goal, spec.lowest + hard_tie.tolerance,
                    std::max(spec.lowest + hard_tie.tolerance, spec.highest - hard_tie.tolerance));
  if (definition_->angular && std::fabs(goal - last.coordinate) > 1.001 * kLargestTurn) {
    goal = last.coordinate + std::copysign(kLargestTurn, goal - last.coordinate);
    if (motor.max_force == kInfinity && !std::exchange(warned_of_speed_, true))
      context_->warn(text(motor.target.where.prefix(), "the motor of '", spec.name, "' lags at t = ",
                          clock.time, " s, since it turns at most 90° in a step; take more `substeps`"));
  }
  return {goal, hard_tie.stiffness, -motor.max_force, motor.max_force, hard_tie.tolerance};
}

void JointSet::aim(Clock clock) {
  for (int j = 0; j < count_of(joints_); ++j) {
    const JointSpec& spec = *joints_[j].spec;
    const std::span<Tie> ties = ties_->row(j);
    std::ranges::fill(ties, Tie{});
    const Tie hold = holding(spec, clock, joints_[j].mass, sizes_[j]);
    std::ranges::fill(ties.first(held_), hold);
    if (!definition_->coordinate || hold.most == 0) continue;

    const double arm = sizes_[j] + norm(point_of(joints_[j]) - joints_[j].sides[1]->center);
    const Tie tie = definition_->angular ? hard(clock, joints_[j].mass * arm * arm, 1)
                                         : hard(clock, joints_[j].mass, sizes_[j]);
    const std::span<Tie> drives = ties.subspan(held_);
    const double last = motions_[j].coordinate;
    // A limit stands back by the tolerance, so that it is never passed.
    const double margin = std::min(tie.tolerance, (spec.highest - spec.lowest) / 2);
    if (is_finite(spec.lowest))
      drives[kLowest] = {spec.lowest + margin, tie.stiffness, -kInfinity, 0, tie.tolerance};
    if (is_finite(spec.highest))
      drives[kHighest] = {spec.highest - margin, tie.stiffness, 0, kInfinity, tie.tolerance};
    if (spec.motor) drives[kMotor] = motor_tie(j, clock, tie);
    if (spec.friction > 0)
      drives[kFriction] = {last, tie.stiffness, -spec.friction, spec.friction, tie.tolerance};
    if (spec.damping > 0 && !context_->spec().time.is_static())
      drives[kDamping] = {last, spec.damping / clock.step, -kInfinity, kInfinity};
  }
}

void JointSet::end_step(Clock clock) {
  LinkSet::end_step(clock);
  if (!definition_->coordinate) return;
  ties_->measure();
  std::vector<double> coordinates;
  for (int j = 0; j < count_of(joints_); ++j) {
    const double now = coordinates.emplace_back(ties_->value(j, held_));
    motions_[j] = {now, (now - motions_[j].coordinate) / clock.step, ties_->row(j)[held_ + kMotor].goal};
  }
  last_coordinate_->set(coordinates);
}

void JointSet::transfer(StateArchive archive) {
  LinkSet::transfer(archive);
  archive.transfer("motions", motions_);
  last_coordinate_->transfer(archive, "coordinates");
}

std::string JointSet::describe(int instance, int tie) const {
  const std::string name = "joint '" + joints_[instance].spec->name + "'";
  if (tie == held_ + kMotor)
    return "the motor of " + name + ", which has no `max_force` low enough to stall it,";
  return tie < held_ ? name : "the limit of " + name;
}

void JointSet::report(Frame& frame) const {
  const std::vector<double> reactions = context_->evaluator().read(*reaction_);
  frame.joints.resize(context_->spec().joints.size());
  for (int j = 0; j < count_of(joints_); ++j) {
    const JointSpec& spec = *joints_[j].spec;
    const double* r = &reactions[6 * static_cast<std::size_t>(j)];
    JointState& state = frame.joints[&spec - context_->spec().joints.data()] = {
        spec.name, 0, {{r[0], r[1], r[2]}, {r[3], r[4], r[5]}}};
    for (int k = 0; k < held_; ++k) {
      state.residual = std::max(state.residual, std::fabs(ties_->value(j, k)));
      frame.energies["joints"] += ties_->elastic_energy(j, k);
    }
    if (!definition_->coordinate) continue;
    state.coordinate = ties_->value(j, held_) / unit();
    state.velocity = motions_[j].velocity / unit();
    if (spec.motor) state.motor_force = -ties_->force(j, held_ + kMotor);
    frame.energies["joints"] += ties_->elastic_energy(j, held_ + kMotor);
  }
}

}  // namespace yasps

#include "engine/simulation/constraints/joint_set.h"

#include <algorithm>

#include "engine/base/disjoint_sets.h"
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
double joined_size(const Instance* instance) {
  if (instance == nullptr || !instance->is_free()) return 0;
  return norm(instance->points[instance->proxy_tets[0][1]] - instance->points[instance->proxy_tets[0][0]]);
}

double joined_size(const Joint& joint) {
  return joint.spec->reach > 0 ? joint.spec->reach
                               : std::max(joined_size(joint.sides[0]), joined_size(joint.sides[1]));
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
  for (Joint& joint : joints) joint.mass = masses[root(&joint.free_side())];
  return joints;
}

JointSet::JointSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
                   std::vector<Joint> joints, std::string state_name)
    : DrivenSet(context, definition, std::move(state_name)), joints_(std::move(joints)) {
  std::vector<TiedParts> parts;
  std::vector<Driven> driven;
  for (const Joint& joint : joints_) {
    add_sites(*joint.spec, count_of(joints_) / context.world_count(), {point_of(joint)});
    const Instance* free = &joint.free_side();
    const Instance* other = joint.sides[free == joint.sides[1] ? 0 : 1];
    parts.push_back({bodies.index_of(*free), bodies.index_of(other != nullptr ? *other : *free)});
    driven.push_back({&joint.spec->name, joint.spec, free->world, joint.spec->start});
  }
  primitive_ = &context.new_mesh("joints").add_primitive(definition.name, count_of(joints_));
  size_ = add_number("size", [&](int j) { return joined_size(joints_[j]); });
  start_ = add_number("start", [&](int j) { return joints_[j].spec->start; });
  add_history(bodies, std::move(driven), parts);
  carriers_ = {add_carrier(bodies, 0), add_carrier(bodies, 1)};
  const Matrix first = frame_of(0, bodies.position());
  const Matrix values = values_of(bodies, first, frame_of(1, bodies.position()));
  held_ = values.size() - (has_coordinate() ? drive_count() : 0);

  const Expr mass = add_number("mass", [&](int j) { return joints_[j].mass; });
  const auto [hold, holds] = holding([&](int j) -> const LinkSpec& { return *joints_[j].spec; }, mass, size_);
  std::vector<Tie> ties(held_, hold);
  const Matrix any_frame = primitive_->add_constant("frame", first.shape());
  if (has_coordinate()) {
    Tie hard = Tie::hard(context, add_number("inertia", [&](int j) { return scale_of(joints_[j]).inertia; }),
                         add_number("tolerance", [&](int j) { return scale_of(joints_[j]).tolerance; }));
    hard.lever = add_number("lever", [&](int j) { return scale_of(joints_[j]).lever; });
    std::ranges::copy(drive(values[held_], hard, holds), std::back_inserter(ties));
    add_placings(first);
    if (context.spec().has_armature()) set_rate(rate_of_coordinate(bodies, any_frame));
  }
  tie(values, ties, parts, "joints");
  add_reactions(bodies, any_frame, hold.tolerance, parts);
}

JointSet::Scale JointSet::scale_of(const Joint& joint) const {
  const double armature = joint.spec->armature;
  if (!is_angular()) return {joint.mass + armature, tuning::kTiedWithin * joined_size(joint), 1};
  const double arm = joined_size(joint) + norm(point_of(joint) - joint.sides[1]->center);
  return {joint.mass * arm * arm + armature, tuning::kTiedWithin, arm};
}

void JointSet::add_reactions(const BodyModel& bodies, const Matrix& any_frame, Expr is_hard,
                             std::span<const TiedParts> parts) {
  const Matrix second = frame_of(1, bodies.position());
  const Matrix any_values = values_of(bodies, frame_of(0, bodies.position()), any_frame);
  std::vector<Expr> wrench = wrench_of(ties_->energy(any_values), any_frame, second);
  if (context_->spec().has_restitution()) {
    std::vector<Expr> axes = row(second, 0).entries();
    axes.resize(3);
    for (int k = 0; k < held_; ++k) {
      for (const Expr entry : wrench_of(any_values[k], any_frame, second))
        axes.push_back(select(is_hard, entry, 0));
    }
    axes_ = &primitive_->add_computed("axes", Matrix::vector(axes));
    context_->evaluator().prepare(*axes_);
    rebounds_ = &primitive_->add_constant("rebound", {6, 1});
    const Expr side = add_number("free side", [&](int j) { return joints_[j].sides[1]->is_free() ? 1 : -1; });
    for (int k = 0; k < 6; ++k) wrench[k] += side * rebounds_->value()[k];
  }
  report_wrenches(bodies, std::move(wrench), parts);
}

JointSet::Carrier JointSet::add_carrier(const BodyModel& bodies, int side) {
  const int rows = context_->dimension() + 1;
  std::vector<int> slots;
  std::vector<double> weights;
  std::vector<Vec3> fixed;
  for (const Joint& joint : joints_) {
    const Vec3 axis = joint.spec->axis;
    const Vec3 across = rows == 3 ? Vec3{-axis.y, axis.x, 0} : perpendicular(axis);
    std::array frame{point_of(joint), axis, across, cross(axis, across)};
    if (side == 0) {
      frame[0] -= joint.spec->offset;
      for (int r = 1; r < 4; ++r) frame[r] = transposed_times(joint.spec->turn, frame[r]);
    }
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
  return {&primitive_->add_connectivity(text("corners ", side), bodies.points(), rows, slots),
          primitive_->add_constant(text("weights ", side), {rows, rows}, weights),
          context_->spatial(primitive_->add_constant(text("fixed ", side), {rows, 3}, flat(fixed)))};
}

Matrix JointSet::moving_part(int side, const Attribute& points) const {
  return carriers_[side].weights * context_->spatial(join(*carriers_[side].corners, points));
}

Matrix JointSet::frame_of(int side, const Attribute& points) const {
  return moving_part(side, points) + carriers_[side].fixed;
}

Matrix JointSet::values_of(const BodyModel& bodies, const Matrix& first, const Matrix& second) {
  const auto axes = [n = context_->dimension()](const Matrix& frame) {
    return transpose(Matrix({n, n}, {frame.entries().begin() + n, frame.entries().end()}));
  };
  Scope names(&context_->scope(definition_->built_in));
  names.define("p", row(first, 0));
  names.define("q", row(second, 0));
  names.define("A", axes(first));
  names.define("B", axes(second));
  names.define("size", size_);
  if (definition_->built_in) {
    names.define("coordinate_previous", last_coordinate() - start_);
    names.define("A_previous", axes(frame_of(0, bodies.previous())));
    names.define("B_previous", axes(frame_of(1, bodies.previous())));
  }
  const Formula& hold = definition_->hold;
  std::vector<Expr> values;
  if (hold.kind != Formula::Kind::list || !hold.arguments.empty() || !has_coordinate())
    values = evaluate(hold, names).entries();
  if (const std::optional<Formula>& formula = definition_->coordinate) {
    Expr coordinate = start_ + located(formula->where, [&] { return evaluate(*formula, names).scalar(); });
    const Expr last = last_coordinate();
    if (is_angular()) coordinate = last + context_->call("wrapped_angle", {coordinate - last})[0];
    values.insert(values.end(), drive_count(), coordinate);
  }
  return Matrix::vector(values);
}

Expr JointSet::rate_of_coordinate(const BodyModel& bodies, const Matrix& any_frame) {
  const Matrix any_first = primitive_->add_constant("first frame", any_frame.shape());
  const auto both_sides = [](const Matrix& first, const Matrix& second) {
    std::vector<Expr> entries = first.entries();
    std::ranges::copy(second.entries(), std::back_inserter(entries));
    return entries;
  };
  const std::vector<Expr> variables = both_sides(any_first, any_frame);
  const Expr coordinate = values_of(bodies, any_first, any_frame)[held_];
  const std::vector<Expr> rate = directional_derivative(
      {&coordinate, 1}, variables,
      both_sides(moving_part(0, bodies.velocity()), moving_part(1, bodies.velocity())));
  return substitute(rate, variables,
                    both_sides(frame_of(0, bodies.position()), frame_of(1, bodies.position())))[0];
}

void JointSet::add_placings(const Matrix& frame) {
  std::vector<Expr> entries(6);
  for (int k = 0; k < 2 * frame.cols(); ++k) entries[k / frame.cols() * 3 + k % frame.cols()] = frame[k];
  if (frame.cols() == 2 && is_angular()) entries = {entries[0], entries[1], 0, 0, 0, 1};
  entries.insert(entries.end(), {lowest_, highest_});
  placings_ = &primitive_->add_computed("placing", Matrix::vector(entries));
}

JointSet::Axes JointSet::axes() const {
  return {primitive_->count(), held_, ties_->parts(), context_->evaluator().values_as<Vec3>(*axes_)};
}

std::string JointSet::describe(int instance, int tie) const {
  const std::string name = "joint '" + joints_[instance].spec->name + "'";
  if (tie == held_ + kMotor)
    return "the motor of " + name + ", which has no `max_force` low enough to stall it,";
  return tie < held_ ? name : "the limit of " + name;
}

void JointSet::report(Segment worlds, std::span<Frame> frames) const {
  report_states(worlds, frames, [&](Frame& frame, int j) {
    frame.joints.resize(context_->spec().joints.size());
    return &frame.joints[joints_[j].place];
  });
}

}  // namespace yasps

#include "engine/simulation/edit/state_editor.h"

#include <algorithm>

#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/constraints/coupling_set.h"

namespace yasps {
namespace {

// Of a body's size.
constexpr double kSettledWithin = 1e-13;
constexpr double kReachedWithin = 1e-5;

}  // namespace

StateEditor::StateEditor(ModelContext& context, const BodyModel& bodies, Stepper& stepper, Readings& readings)
    : context_(&context),
      bodies_(&bodies),
      stepper_(&stepper),
      readings_(&readings),
      present_(context.device()),
      differs_(context.device(), context.world_count()),
      own_(context.device()),
      chosen_(context.device(), bodies.instances().size()),
      unsettled_(context.device()),
      next_unsettled_(context.device()),
      sizes_(context.device()),
      moves_(context.device(), context.world_count()),
      staying_(context.device()),
      changes_(context.device()),
      turns_(context.device(), bodies.instances().size()),
      positions_(context.device()),
      velocities_(context.device()),
      halfway_(context.device()),
      before_(context.device()) {
  std::vector<double> sizes;
  for (const Instance& instance : bodies.instances()) sizes.push_back(instance.size());
  sizes_.upload(sizes);
}

void StateEditor::write(const ArrayName& name, const double* values) {
  if (name.quantity.ends_with("force") || name.quantity.ends_with("forces") || name.quantity == "yielded")
    throw ModelError("`", name.quantity, "` follows from the motion, and cannot be set");
  const auto width = static_cast<int>(size_of(readings_->shape(name)));
  readings_->read(name, present_.resize(differs_.size() * width));
  if (!find_changes(context_->device(), differs_.count(), width, present_.data(), values, differs_.data()))
    return;
  if (context_->spec().time.is_static() && name.quantity.find("velocit") != std::string::npos)
    throw ModelError("a static scene has no velocities");
  name.of == ArrayName::Of::joint ? write_joint(name, values) : write_body(name, values);
}

void StateEditor::put(std::span<const Vec3> positions, std::span<const std::uint8_t> chosen) {
  differs_.zero(differs_.size());
  const PointGoals goals = begin(std::vector<std::uint8_t>(context_->clocks().in_world()));
  chosen_.upload(chosen);
  positions_.upload(positions);
  turns_.upload(std::vector<Quaternion>(turns_.size()));
  apply(goals, true);
  stepper_->carried().follow(chosen_.data());
  bodies_->history().restart(chosen_.data());
  restart_links();
}

PointGoals StateEditor::begin(const std::vector<std::uint8_t>& own) {
  own_.upload(own);
  choose_instances(differs_.data(), own_, chosen_);
  const int count = bodies_->points().count();
  const Vec3* velocities = context_->evaluator().values_as<Vec3>(bodies_->velocity());
  positions_.assign(bodies_->positions(), count);
  velocities_.assign(velocities, count);
  return {count,
          chosen_.count(),
          bodies_->history().instance_of(),
          chosen_.data(),
          bodies_->positions(),
          velocities,
          positions_.data(),
          velocities_.data(),
          turns_.data()};
}

void StateEditor::write_body(const ArrayName& name, const double* values) {
  const Segment instances = readings_->instances_named(name.owner);
  std::vector<std::uint8_t> own(context_->clocks().in_world());
  for (int i = instances.begin; i < instances.end; ++i) {
    own[i] = 1;
    if (bodies_->instances()[i].is_free()) continue;
    throw ModelError(
        "'", bodies_->instances()[i].spec->name,
        "' is not free to move, so its state cannot be set; give it a `motion` that reads a parameter");
  }
  const PointGoals goals = begin(own);
  const std::string& quantity = name.quantity;
  const bool moves = quantity == "positions" || quantity == "center_of_mass" || quantity == "orientation";
  if (quantity == "positions" || quantity == "velocities") {
    const PointList vertices = readings_->vertices_of(name.owner);
    aim_by_vertices(goals, vertices, vertices.count / (instances.end - instances.begin),
                    reinterpret_cast<const Vec3*>(values), !moves, changes_);
  } else {
    const BodyQuantity kind = quantity == "center_of_mass" ? BodyQuantity::center_of_mass
                              : quantity == "orientation"  ? BodyQuantity::orientation
                              : quantity == "velocity"     ? BodyQuantity::velocity
                                                           : BodyQuantity::angular_velocity;
    const int world =
        find_body_moves(readings_->read_body(name.owner), kind, values, context_->spec(), moves_);
    if (world < moves_.count()) {
      throw ModelError(context_->world_prefix(world), "the `", quantity, "` of '", name.owner, "' must ",
                       kind == BodyQuantity::orientation ? "be a rotation matrix" : "",
                       kind == BodyQuantity::orientation && context_->dimension() == 2 ? ", and " : "",
                       context_->dimension() == 2 ? "keep it in the plane z = 0" : "");
    }
    aim_by_moves(context_->device(), goals, moves_.data(), count_of(own));
  }
  apply(goals, moves);
  restart_links();
  if (moves) require_start();
}

std::vector<std::uint8_t> StateEditor::carried_by(const Joint& joint, int side) const {
  std::multimap<const Instance*, const Instance*> neighbours;
  for (const JointSet* set : stepper_->constraints().joints()) {
    for (const Joint& other :
         std::span(set->joints()).first(set->joints().size() / context_->world_count())) {
      for (int k = 0; &other != &joint && set->holds_anything() && k < 2; ++k)
        neighbours.emplace(other.sides[k], other.sides[1 - k]);
    }
  }
  std::vector<std::uint8_t> flags(context_->clocks().in_world());
  for (std::vector pending{joint.sides[side]}; !pending.empty();) {
    const Instance* instance = pending.back();
    pending.pop_back();
    if (instance == nullptr || !instance->is_free() || instance == joint.sides[1 - side]) return {};
    if (std::exchange(flags[bodies_->index_of(*instance)], 1) != 0) continue;
    for (auto next = neighbours.lower_bound(instance); next != neighbours.upper_bound(instance); ++next)
      pending.push_back(next->second);
  }
  return flags;
}

void StateEditor::write_joint(const ArrayName& name, const double* values) {
  if (readings_->joint_named(name.owner).joints == nullptr)
    throw ModelError("tendon '", name.owner, "' follows from its joints, so set those");
  const bool is_velocity = name.quantity == "velocity";
  if (!move_joint(name.owner, is_velocity, values))
    throw ModelError("joint '", name.owner,
                     "' is part of a closed loop, so it cannot move alone; set the state of the bodies");
  // Those that mimic it go along, and so do those that mimic them.
  const std::vector<CouplingSpec>& couplings = context_->spec().couplings;
  Buffer<double> wanted(context_->device(), context_->world_count());
  std::vector<std::string> moved{name.owner};
  for (std::size_t next = 0; next < moved.size(); ++next) {
    for (int k = 0; k < count_of(couplings); ++k) {
      const std::vector<CouplingSpec::Term>& terms = couplings[k].terms;
      if (!couplings[k].is_mimic() || terms[1].joint.name != moved[next] ||
          std::ranges::count(moved, terms[0].joint.name) > 0)
        continue;
      copy_columns(context_->device(),
                   stepper_->constraints().couplings()->followers() + 2 * k + (is_velocity ? 1 : 0),
                   2 * count_of(couplings), wanted.count(), 1, wanted.data());
      if (move_joint(terms[0].joint.name, is_velocity, wanted.data())) moved.push_back(terms[0].joint.name);
    }
  }
  if (!is_velocity) require_start();
}

bool StateEditor::move_joint(const std::string& name, bool is_velocity, const double* values) {
  const Readings::JointPlace place = readings_->joint_named(name);
  const Joint& joint = place.joints->joints()[place.joint];
  const int side = carried_by(joint, 1).empty() ? 0 : 1;
  const std::vector<std::uint8_t> own = carried_by(joint, side);
  if (own.empty()) return false;
  Device& device = context_->device();
  const Instance* staying = joint.sides[1 - side];
  if (staying != nullptr) staying_.assign(readings_->read_body(staying->spec->name), moves_.size());
  JointChange change{place.set->readout(),
                     place.joints->placings(),
                     place.joint,
                     place.set->is_angular(),
                     side == 1 ? 1.0 : -1.0,
                     is_velocity,
                     values,
                     readings_->read_body(joint.sides[side]->spec->name),
                     staying == nullptr ? nullptr : staying_.data()};
  if (const int world = find_joint_moves(change, differs_.data(), moves_); world < moves_.count())
    throw ModelError(context_->world_prefix(world), download(device, values + world, 1)[0],
                     " is beyond the limits of joint '", name, "'");
  const PointGoals goals = begin(own);
  aim_by_moves(device, goals, moves_.data(), count_of(own));
  remember_joints(device, change, differs_.data(), place.set->overwrite_past());
  apply(goals, !change.is_velocity);
  change.readout = place.set->readout();
  if (!change.is_velocity && check_joints(device, change, differs_.data(), moves_.count()) < moves_.count())
    throw ModelError("the coordinate of joint '", name,
                     "' is no plain turn about its axis or slide along it; set the state of the bodies");
  restart_links();
  return true;
}

void StateEditor::apply(PointGoals goals, bool moves) {
  if (moves) stepper_->jump([&] { place(goals); }, chosen_.data());
  if (moves && bodies_->rods() != nullptr) bodies_->rods()->follow(turns_.data(), chosen_.data());
  Attribute& velocity = bodies_->velocity();
  context_->device().copy(velocity.overwrite(), velocities_.data(), velocity.size() * sizeof(double));
  bodies_->history().restart(chosen_.data());
}

void StateEditor::place(PointGoals goals) {
  Device& device = context_->device();
  const auto write_direct_targets = [&] {
    stepper_->carried().put(positions_.data(), chosen_.data());
    for (const BodyGroup& group : bodies_->groups()) {
      Attribute* target = group.direct_target();
      if (target == nullptr) continue;
      write_positions(device, goals, {group.first_slot(), group.first_slot() + target->domain().count()},
                      context_->dimension(), target->overwrite());
    }
  };
  const auto first_astray = [&](double share) {
    return find_apart(goals, bodies_->positions(), positions_.data(), sizes_.data(), share, unsettled_);
  };
  write_direct_targets();
  if (first_astray(0) == goals.instances) return;
  // At half a turn, Gauss and Newton's method would not know which way to go.
  goals.positions = bodies_->positions();
  aim_halfway(device, goals, halfway_.resize(goals.count));
  fit(goals, halfway_.data(), 4);
  first_astray(0);
  fit(goals, positions_.data(), 40);
  write_direct_targets();
  if (const int astray = first_astray(kReachedWithin); astray < goals.instances) {
    const Instance& instance = bodies_->instances()[astray];
    throw ModelError(context_->world_prefix(instance.world), "'", instance.spec->name,
                     "' cannot take those positions, since '", instance.parts[0].definition->name,
                     "' does not let it move so");
  }
}

// For the instances that are `unsettled_`. Each stops by itself, so that no world depends on another.
void StateEditor::fit(PointGoals goals, const Vec3* places, int iterations) {
  for (int k = 0; k < iterations; ++k) {
    goals.chosen = unsettled_.data();
    before_.assign(bodies_->positions(), goals.count);
    stepper_->fit(places, goals.chosen);
    for (const BodyGroup& group : bodies_->groups()) group.rebase(goals.chosen);
    const int first = find_apart(goals, bodies_->positions(), before_.data(), sizes_.data(), kSettledWithin,
                                 next_unsettled_);
    unsettled_.swap(next_unsettled_);
    if (first == goals.instances) return;
  }
}

void StateEditor::restart_links() {
  Constraints& constraints = stepper_->constraints();
  std::vector<DrivenSet*> sets(constraints.joints().begin(), constraints.joints().end());
  if (constraints.couplings() != nullptr) sets.push_back(constraints.couplings());
  for (DrivenSet* set : sets) {
    if (!set->has_coordinate()) continue;
    const DrivenSet::Readout readout = set->readout();
    restart_joints(context_->device(), readout, chosen_.data(), set->overwrite_past());
  }
  constraints.take_velocities(chosen_.data());
}

void StateEditor::require_start() {
  try {
    stepper_->require_start(differs_.download());
  } catch (const InputError& error) {
    throw ModelError("no step could start from this state, so nothing was changed: ", error.cause());
  }
}

}  // namespace yasps

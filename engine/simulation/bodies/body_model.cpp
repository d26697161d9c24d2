#include "engine/simulation/bodies/body_model.h"

#include <algorithm>

namespace yasps {

BodyModel::BodyModel(ModelContext& context)
    : context_(&context),
      instances_(make_instances(context)),
      reach_(&context.scene().add_constant("reach", kScalar)) {
  std::map<std::string, int> group_of;
  std::vector<std::vector<BodyGroup::Member>> members;
  for (Instance& instance : instances_) {
    for (Part& part : instance.parts) {
      part.group = group_of.try_emplace(BodyGroup::key_of(part), count_of(members)).first->second;
      members.resize(group_of.size());
      members[part.group].push_back({&instance, &part});
    }
  }
  std::vector<Domain*> primitives;
  std::vector<Matrix> positions;
  std::vector<Matrix> worlds;
  std::vector<Matrix> sways;
  int count = 0;
  for (auto& list : members) {
    BodyGroup& group = groups_.emplace_back(context, std::move(list), *reach_);
    group.assign_slots(count);
    for (const BodyGroup::Points& points : group.points()) {
      primitives.push_back(points.primitive);
      positions.push_back(points.position);
      worlds.push_back(points.world);
      sways.push_back(points.sway);
      count += points.primitive->count();
    }
  }
  points_ = &context.new_mesh("bodies").add_union("points", primitives);
  position_ = &points_->stack("x", positions);
  world_ = context.dimension() == 3 ? position_ : &points_->stack("world", worlds);
  context.evaluator().prepare(*world_);
  if (!std::ranges::all_of(sways, &Matrix::is_constant)) {
    sway_ = &points_->stack("sway", sways);
    context.evaluator().prepare(*sway_);
  }

  rest_points_.resize(count);
  instance_of_.resize(count);
  for (int i = 0; i < count_of(instances_); ++i) {
    by_name_[instances_[i].spec->name] = {&instances_[i], 1};
    if (instances_[i].number == 0) by_name_[instances_[i].body->name] = instances_of(*instances_[i].body);
    for (std::size_t point = 0; point < instances_[i].points.size(); ++point) {
      rest_points_[instances_[i].slots[point]] = instances_[i].points[point];
      instance_of_[instances_[i].slots[point]] = i;
    }
  }
  rest_ = &points_->add_constant("X", kVector3, flat(rest_points_));
  previous_ = &points_->add_constant("previous", kVector3);
  velocity_ = &points_->add_constant("velocity", kVector3);
}

std::span<const Instance> BodyModel::instances_of(const BodySpec& body) const {
  return {std::ranges::lower_bound(instances_, &body, {}, &Instance::body), body.instances.size()};
}

std::span<const Instance> BodyModel::find(const std::string& name) const {
  return by_name_.contains(name) ? by_name_.at(name) : std::span<const Instance>();
}

std::span<const Instance> BodyModel::named(const NameAt& name) const {
  if (!by_name_.contains(name.name))
    throw InputError(name.where, "there is no body or instance '", name.name, "'; ",
                     suggestion(name.name, names_of(by_name_)));
  return by_name_.at(name.name);
}

std::vector<Attribute*> BodyModel::targets() const {
  std::vector<Attribute*> targets;
  for (const BodyGroup& group : groups_) std::ranges::copy(group.targets(), std::back_inserter(targets));
  return targets;
}

std::string BodyModel::describe_point(int slot) const {
  const Instance& instance = instances_[instance_of_[slot]];
  const auto point = std::ranges::find(instance.slots, slot) - instance.slots.begin();
  return text(point < instance.vertex_count() ? text("vertex ", point, " of '") : "'", instance.spec->name,
              "'");
}

const double* BodyModel::sway(const Minimizer& minimizer, double share) {
  if (sway_ == nullptr) return nullptr;
  for (const BodyGroup& group : groups_) {
    for (const auto& [target, step] : group.steps()) minimizer.copy_step(*target, step->overwrite());
  }
  reach_->set(share);
  return context_->evaluator().values(*sway_);
}

void BodyModel::transfer(StateArchive archive) {
  std::vector<int> slots;
  for (const Instance& instance : instances_) std::ranges::copy(instance.slots, std::back_inserter(slots));
  std::vector<int> saved_slots = slots;
  archive.transfer("slots", saved_slots);
  if (saved_slots != slots) throw ModelError("its vertices are in another order");
  for (int g = 0; g < count_of(groups_); ++g) groups_[g].transfer(archive.within(text("group ", g)));
  previous_->transfer(archive, "previous");
  velocity_->transfer(archive, "velocity");
}

void BodyModel::rebase() {
  for (BodyGroup& group : groups_) group.rebase();
}

}  // namespace yasps

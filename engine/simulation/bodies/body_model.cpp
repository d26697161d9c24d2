#include "engine/simulation/bodies/body_model.h"

#include <algorithm>

#include "engine/simulation/bodies/rod_frames.h"

namespace yasps {

BodyModel::BodyModel(ModelContext& context)
    : context_(&context), instances_(make_instances(context)), device_slots_(context.device()) {
  const int in_world = context.clocks().in_world();
  std::map<std::string, int> group_of;
  std::vector<std::vector<BodyGroup::Member>> members;
  for (Instance& instance : instances_) {
    for (Part& part : instance.parts) {
      part.group = instance.world > 0
                       ? instances_[index_of(instance) % in_world].parts[&part - instance.parts.data()].group
                       : group_of.try_emplace(BodyGroup::key_of(part), count_of(members)).first->second;
      members.resize(group_of.size());
      members[part.group].push_back({&instance, &part, index_of(instance)});
    }
  }
  std::vector<Domain*> primitives;
  std::vector<Matrix> positions;
  std::vector<Matrix> worlds;
  std::vector<Matrix> sways;
  int count = 0;
  for (auto& list : members) {
    BodyGroup& group = groups_.emplace_back(context, std::move(list), text("bodies/group ", groups_.size()));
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
    for (std::size_t point = 0; point < instances_[i].points.size(); ++point) {
      rest_points_[instances_[i].slots[point]] = instances_[i].points[point];
      instance_of_[instances_[i].slots[point]] = i;
    }
  }
  points_->belong_to(points_->add_connectivity("instance", context.clocks().instances(), 1, instance_of_));
  for (const BodySpec& body : context.spec().bodies) {
    int next = body_starts_.back();
    for (const InstanceSpec& instance : body.instances) {
      by_name_[instance.name] = {next, next + 1};
      ++next;
    }
    by_name_[body.name] = {body_starts_.back(), next};
    body_starts_.push_back(next);
  }
  point_rows_.emplace(*points_, context.world_count());
  for (int world = 0; world < context.world_count(); ++world) {
    for (const Segment rows : point_rows_->rows_of({world, world + 1})) {
      for (int slot = rows.begin; slot < rows.end; ++slot) slots_.push_back(slot);
    }
  }
  device_slots_.upload(slots_);
  rest_ = &points_->add_constant("X", kVector3, flat(rest_points_));
  history_ = std::make_unique<History>(context, *points_, *world_, instances_, instance_of_);
  if (std::ranges::any_of(instances_in(0), std::bind_front(RodFrames::twists, std::cref(context.spec()))))
    rods_ = std::make_unique<RodFrames>(context, instances_, *position_, *rest_, *history_);

  std::vector<int> slots;
  for (const Instance& instance : instances_in(0)) {
    for (const int slot : instance.slots) slots.push_back(point_rows_->own(slot));
  }
  context.state().require_same("bodies/slots", std::as_bytes(std::span(slots)),
                               "its vertices are in another order");
}

BodyModel::~BodyModel() = default;

std::span<const Instance> BodyModel::instances_in(int world) const {
  const std::size_t each = body_starts_.back();
  return std::span(instances_).subspan(world * each, each);
}

std::span<const Instance> BodyModel::instances_of(int body, int world) const {
  return instances_in(world).subspan(body_starts_[body], body_starts_[body + 1] - body_starts_[body]);
}

std::span<const Instance> BodyModel::find(const std::string& name, int world) const {
  const Segment found = by_name_.contains(name) ? by_name_.at(name) : Segment{};
  return instances_in(world).subspan(found.begin, found.end - found.begin);
}

std::span<const Instance> BodyModel::named(const NameAt& name, int world) const {
  if (!by_name_.contains(name.name))
    throw InputError(name.where, "there is no body or instance '", name.name, "'; ",
                     suggestion(name.name, names_of(by_name_)));
  return find(name.name, world);
}

std::vector<Vec3> BodyModel::read_points(const Vec3* values, Segment worlds) const {
  const std::size_t count = worlds.end - worlds.begin;
  const std::size_t each = point_rows_->in_world();
  std::vector<Vec3> result(count * each);
  std::size_t first = 0;
  for (const Segment rows : point_rows_->rows_of(worlds)) {
    const std::vector<Vec3> member = download(context_->device(), values + rows.begin, rows.end - rows.begin);
    const std::size_t own = member.size() / count;
    for (std::size_t world = 0; world < count; ++world)
      std::copy_n(member.data() + world * own, own, result.data() + world * each + first);
    first += own;
  }
  return result;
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

std::map<const Attribute*, std::vector<int>> BodyModel::owners() const {
  std::map<const Attribute*, std::vector<int>> owners;
  for (const BodyGroup& group : groups_) {
    for (const Attribute* target : group.targets()) {
      for (int& owner : owners[target] = group.owners(*target))
        owner = index_of(*group.members()[owner].instance);
    }
  }
  return owners;
}

void BodyModel::follow_turns(Minimizer& minimizer) const {
  for (const BodyGroup& group : groups_) {
    const std::vector<const Attribute*>& turning = group.turning();
    if (!turning.empty()) minimizer.follow_turns(*turning[0], {turning.begin() + 1, turning.end()});
  }
}

const Sway* BodyModel::sway(const Minimizer& minimizer, StepLengths lengths) {
  if (sway_ == nullptr) return nullptr;
  for (const BodyGroup& group : groups_) {
    for (const auto& [target, step] : group.steps()) {
      group.is_curved() ? minimizer.copy_step(*target, lengths, step->overwrite())
                        : minimizer.copy_bend(*target, lengths, step->overwrite());
    }
  }
  return context_->evaluator().values_as<Sway>(*sway_);
}

}  // namespace yasps

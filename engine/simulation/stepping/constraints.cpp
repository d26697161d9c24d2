#include "engine/simulation/stepping/constraints.h"

#include <algorithm>
#include <numeric>

namespace yasps {
namespace {

// A hard pin's spring, in units of mass / dt². Each shift of its anchor divides its error by about this.
// A stiffer one would cramp every step that turns a rigid body about it.
constexpr double kHardness = 1e3;
constexpr double kMostHardening = 1e8;
// Of the body's size.
constexpr double kHeldWithin = 1e-8;

}  // namespace

// A window's ends count as inside it, however the steps' times were rounded.
bool Constraints::Pin::is_active(Clock clock) const {
  const double slack = 1e-6 * clock.step;
  return spec == nullptr || (clock.time >= spec->begin - slack && clock.time <= spec->end + slack);
}

Constraints::Constraints(ModelContext& context, const BodyModel& bodies)
    : context_(&context), bodies_(&bodies) {
  for (const BodyGroup& group : bodies.groups()) {
    for (const Attribute* target : group.targets()) {
      holds_.emplace(target, Hold{group.fixed_rows(*target), {}, {}, Buffer<double>(context.device())});
    }
  }
  for (const BodySpec& body : context.spec().bodies) {
    const std::span<const Instance> instances = bodies.instances_of(body);
    for (const Instance& instance : body.motion ? instances : instances.first(0)) {
      std::vector<int> all(instance.points.size());
      std::iota(all.begin(), all.end(), 0);
      if (!instance.spec->fixed) add_pin(nullptr, *body.motion, instance, all);
    }
    for (const PinSpec& pin : body.pins) {
      const std::vector<std::vector<int>> selected =
          select_vertices(context.host(), pin.selection, instances);
      for (const Instance& instance : instances) {
        if (instance.is_free()) add_pin(&pin, pin.motion, instance, selected[instance.number]);
      }
    }
  }
  if (springs_.empty()) return;

  std::vector<int> slots;
  for (const Spring& spring : springs_) slots.push_back(spring.slot);
  Primitive& springs = context.new_mesh("pins").add_primitive("springs", count_of(slots));
  anchors_ = &springs.add_constant("anchor", kVector3);
  stiffnesses_ = &springs.add_constant("stiffness", kScalar);
  const Matrix x = gather(springs.add_connectivity("point", bodies.points(), 1, slots), bodies.position());
  context.add_energy({"pins",
                      {},
                      &springs.add_computed(
                          "energy", context.call("half_mass_norm",
                                                 {transpose(x - context.spatial(*anchors_)), *stiffnesses_})),
                      {Projection::none},
                      [this](int spring) { return bodies_->describe_point(springs_[spring].slot); }});
}

const BodyGroup& Constraints::group_of(int slot) const {
  return *(std::ranges::upper_bound(bodies_->groups(), slot, {}, &BodyGroup::first_slot) - 1);
}

void Constraints::add_pin(const PinSpec* spec, const MotionSpec& motion, const Instance& instance,
                          const std::vector<int>& vertices) {
  Pin& pin = pins_.emplace_back(
      Pin{spec, &instance, Script(context_->host(), motion, instance, instance.sites(vertices).points)});
  for (const int vertex : vertices) {
    const int slot = instance.slots[vertex];
    const Attribute* target = spec != nullptr && spec->stiffness ? nullptr : group_of(slot).direct_target();
    pin.slots.push_back(slot);
    pin.springs.push_back(target == nullptr ? count_of(springs_) : -1);
    if (target == nullptr) {
      springs_.push_back({slot, &pin});
    } else if (holds_.at(target).goals.empty()) {
      holds_.at(target).goals = context_->evaluator().read(*target);
    }
  }
}

void Constraints::begin_step(Clock clock, std::span<Minimizer* const> minimizers) {
  std::map<const Attribute*, std::vector<std::uint8_t>> held;
  for (const auto& [target, hold] : holds_) {
    if (hold.held.empty() || !hold.goals.empty()) held[target] = hold.fixed;
  }
  last_error_ = kInfinity;
  if (std::exchange(rounds_, 0) <= 2) hardness_ = std::max(1.0, hardness_ / 2);
  for (Pin& pin : pins_) {
    const bool active = pin.is_active(clock);
    pin.goals = active ? pin.script.at(clock) : std::vector<Vec3>();
    const std::vector<Vec3> goals = active ? pin.goals : std::vector<Vec3>(pin.slots.size());
    for (std::size_t k = 0; k < pin.slots.size(); ++k) {
      if (pin.springs[k] >= 0) {
        Spring& spring = springs_[pin.springs[k]];
        const double stiffness =
            active ? pin.spec->stiffness.value_or(hardness_ * kHardness * pin.instance->mass /
                                                  (clock.step * clock.step))
                   : 0;
        // The pin keeps its force from step to step.
        spring = {spring.slot, &pin, goals[k], active ? spring.stiffness / stiffness * spring.shift : Vec3{},
                  stiffness};
      } else if (active) {
        const BodyGroup& group = group_of(pin.slots[k]);
        const std::size_t row = pin.slots[k] - group.first_slot();
        held[group.direct_target()][row] = 1;
        const int width = group.direct_target()->shape().size();
        for (int axis = 0; axis < width; ++axis)
          holds_.at(group.direct_target()).goals[width * row + axis] = goals[k][axis];
      }
    }
  }
  for (auto& [target, now] : held) {
    Hold& hold = holds_.at(target);
    hold.device_goals.upload(hold.goals);
    if (now == hold.held) continue;
    hold.held = std::move(now);
    for (Minimizer* minimizer : minimizers)
      minimizer->hold(*target, hold.held, hold.goals.empty() ? nullptr : hold.device_goals.data());
  }
  upload_springs();
}

void Constraints::upload_springs() {
  if (springs_.empty()) return;
  std::vector<Vec3> anchors;
  std::vector<double> stiffnesses;
  for (const Spring& spring : springs_) {
    anchors.push_back(spring.goal + spring.shift);
    stiffnesses.push_back(spring.stiffness);
  }
  anchors_->set(flat(anchors));
  stiffnesses_->set(stiffnesses);
}

std::optional<std::string> Constraints::tighten() {
  const auto is_hard = [](const Spring& spring) {
    return spring.stiffness > 0 && !spring.pin->spec->stiffness;
  };
  if (std::ranges::none_of(springs_, is_hard)) return std::nullopt;
  const std::vector<Vec3> positions = bodies_->read_positions();
  const Spring* worst = nullptr;
  double worst_error = 0;
  for (const Spring& spring : springs_) {
    const double error = norm(spring.goal - positions[spring.slot]);
    if (!is_hard(spring) ||
        error <= std::max(worst_error,
                          kHeldWithin * std::pow(spring.pin->instance->volume, 1.0 / context_->dimension())))
      continue;
    worst = &spring;
    worst_error = error;
  }
  if (worst == nullptr) return std::nullopt;
  // What resists the pin is stiffer than its spring, as it can be where no inertia sets the scale.
  const double growth =
      worst_error > 0.1 * std::exchange(last_error_, worst_error) && hardness_ < kMostHardening ? 30 : 1;
  hardness_ *= growth;
  ++rounds_;
  for (Spring& spring : springs_) {
    if (!is_hard(spring)) continue;
    spring.shift = (spring.shift + spring.goal - positions[spring.slot]) / growth;
    spring.stiffness *= growth;
  }
  upload_springs();
  return text("pin '", worst->pin->spec->name, "' leaves ", bodies_->describe_point(worst->slot), " ",
              worst_error, " m from its goal");
}

void Constraints::report(const Minimizer& minimizer, Frame& frame) const {
  std::map<const Attribute*, std::vector<double>> gradients;
  for (const Pin& pin : pins_) {
    if (pin.spec == nullptr || pin.slots.empty()) continue;
    PinState& state = frame.bodies[bodies_->index_of(*pin.instance)].pins[pin.spec->name];
    for (std::size_t k = 0; k < pin.goals.size(); ++k) {
      const Vec3 error = pin.goals[k] - frame.positions[pin.slots[k]];
      state.residual = std::max(state.residual, norm(error));
      if (pin.springs[k] >= 0) {
        state.force += springs_[pin.springs[k]].stiffness * (error + springs_[pin.springs[k]].shift);
        continue;
      }
      const BodyGroup& group = group_of(pin.slots[k]);
      const Attribute& target = *group.direct_target();
      if (!gradients.contains(&target)) gradients[&target] = minimizer.moved_gradient(target);
      const std::size_t width = target.shape().size();
      for (int axis = 0; axis < context_->dimension(); ++axis)
        state.force[axis] += gradients[&target][width * (pin.slots[k] - group.first_slot()) + axis];
    }
  }
}

std::vector<Markers::Arrow> Constraints::markers(std::span<const Vec3> positions) const {
  std::vector<Markers::Arrow> arrows;
  for (const Pin& pin : pins_) {
    if (pin.spec == nullptr || !pin.is_active(context_->clock())) continue;
    for (std::size_t k = 0; k < pin.slots.size(); ++k) {
      const Vec3 point = positions[pin.slots[k]];
      arrows.push_back({point, pin.goals.empty() ? Vec3{} : pin.goals[k] - point});
    }
  }
  return arrows;
}

void Constraints::transfer(StateArchive archive) {
  archive.transfer("hardness", hardness_);
  archive.transfer("rounds", rounds_);
  archive.transfer_member("shifts", springs_, &Spring::shift);
  archive.transfer_member("stiffnesses", springs_, &Spring::stiffness);
}

std::string Constraints::describe() const {
  std::vector<std::string> names;
  for (const Pin& pin : pins_) {
    if (pin.spec != nullptr && pin.spec->stiffness) continue;
    const std::string name = text(pin.spec == nullptr ? "the motion" : "pin '" + pin.spec->name + "'",
                                  " of '", pin.instance->body->name, "'");
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return joined(names, " or ");
}

}  // namespace yasps

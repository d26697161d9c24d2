#include "engine/simulation/constraints/handles.h"

#include <algorithm>

#include "engine/simulation/contact/contact_setup.h"

namespace yasps {
namespace {

// In units of the body's size.
constexpr double kPatchRadius = 0.12;
constexpr double kTolerableLag = 0.05;
// A spring's frequency times the step: it follows within a few steps, and implicit Euler damps it.
constexpr double kBriskness = 0.5;
constexpr double kLongestStep = 0.02;
// The pull stays below this many times the body's weight, so that one cannot crush it against a wall.
constexpr double kMostWeights = 20;

}  // namespace

Handles::Handles(ModelContext& context, const BodyModel& bodies)
    : context_(&context),
      bodies_(&bodies),
      primitive_(&context.new_mesh("handles").add_dynamic_primitive("springs")),
      corners_(&primitive_->add_connectivity("corners", bodies.points(), 3)),
      weights_(&primitive_->add_constant("weights", kVector3)),
      anchors_(&primitive_->add_constant("anchor", kVector3)),
      stiffnesses_(&primitive_->add_constant("stiffness", kScalar)) {
  primitive_->belong_to(*corners_);
  const Matrix lag = transpose(join(*corners_, bodies.position())) * *weights_ - context.spatial(*anchors_);
  ties_.emplace(context, *primitive_, lag, std::vector(lag.size(), Tie::spring(0, stiffnesses_->value()[0])),
                "");
  context.add_energy({"handles",
                      {},
                      &primitive_->add_computed("energy", ties_->energy(lag)),
                      {Projection::none},
                      [this](int spring) { return describe(spring, 0); },
                      false});
}

Vec3 Handles::read_point(const Handle& handle) const {
  Vec3 point;
  for (int k = 0; k < 3; ++k)
    point += handle.weights[k] * download(context_->device(), bodies_->positions() + handle.slots[k], 1)[0];
  return point;
}

Handles::Grip Handles::take_hold(const Handle& handle, const Instance& instance) const {
  Grip grip{&instance,
            std::max(max_abs(bounds_of(instance.points).size()), instance.body->thickness),
            handle.target,
            {{handle, {}}}};
  // Particles are not tied to their neighbours.
  if (instance.uniform_strain || instance.shape->elements == Elements::points) return grip;
  const std::vector<Vec3> positions = bodies_->read_positions();
  const Vec3 rest = handle.point(bodies_->rest_points());
  for (int v = 0; v < instance.vertex_count(); ++v) {
    const int slot = instance.slots[v];
    if (instance.shares[v] > 0 &&
        norm(instance.points[v] - rest) <
            kPatchRadius * std::min(grip.size, 3 * std::pow(instance.volume, 1.0 / context_->dimension())))
      grip.springs.push_back({{0, {slot, slot, slot}, {1, 0, 0}}, positions[slot] - handle.point(positions)});
  }
  return grip;
}

void Handles::set(const std::vector<Handle>& handles) {
  std::map<int, Grip> grips;
  for (Handle handle : handles) {
    if (std::ranges::min(handle.slots) < 0 ||
        std::ranges::max(handle.slots) >= bodies_->point_rows().in_world() || !is_finite(handle.target))
      throw ModelError("a handle needs three slots of the scene, and a finite target");
    for (int& slot : handle.slots) slot = bodies_->point_rows().row(handle.world, slot);
    const Instance& instance = bodies_->instances()[bodies_->instance_of()[handle.slots[0]]];
    if (!instance.is_free()) continue;
    for (int& slot : handle.slots) {
      const auto point = static_cast<int>(std::ranges::find(instance.slots, slot) - instance.slots.begin());
      if (point < instance.vertex_count()) slot = instance.slots[instance.shape->stand_in(point)];
    }
    grips.emplace(handle.id, grips_.contains(handle.id) ? grips_.at(handle.id) : take_hold(handle, instance))
        .first->second.target = handle.target;
  }
  grips_ = std::move(grips);
}

void Handles::begin_step(const ContactModel* contact) {
  if (grips_.empty() && primitive_->count() == 0) return;
  const bool posing = context_->spec().time.is_static();

  std::vector<int> slots;
  std::vector<Vec3> weights;
  std::vector<Vec3> anchors;
  std::vector<double> stiffnesses;
  std::vector<TiedParts> parts;
  for (auto& [id, grip] : grips_) {
    const int instance = bodies_->index_of(*grip.instance);
    const double step = context_->clocks().read(instance).step;
    const double rate = std::pow(kBriskness / (posing ? kLongestStep : std::min(step, kLongestStep)), 2);
    const Vec3 gravity = download(context_->device(), context_->gravity() + instance, 1)[0];
    const Vec3 point = read_point(grip.springs[0].point);
    Vec3 lag = grip.target - point;
    const double distance = norm(lag);
    const double reach =
        posing ? grip.size / 2
               : std::max(kMostWeights * reference_acceleration(gravity) / rate, 0.1 * grip.size);
    if (distance > reach) lag = reach / distance * lag;

    // Mass says nothing of a pinned body's stiffness, so the spring grows while the material holds it back.
    const Vec3 pull = grip.boost * rate * grip.instance->mass * lag;
    const bool blocked =
        contact != nullptr && -dot(contact->loads().read(instance).force, pull) > 0.5 * squared_norm(pull);
    const bool is_held = !grip.instance->uniform_strain && (posing || !grip.instance->body->pins.empty());
    if (is_held && !blocked && distance > kTolerableLag * grip.size)
      grip.boost = std::min(grip.boost * (posing ? 4 : 1.3), posing ? 1e6 : 100);
    if (blocked) grip.boost = std::max(grip.boost / 2, 1.0);

    for (const Spring& spring : grip.springs) {
      std::ranges::copy(spring.point.slots, std::back_inserter(slots));
      parts.push_back({instance, instance});
      weights.push_back(spring.point.weights);
      anchors.push_back(point + lag + spring.offset);
      stiffnesses.push_back(grip.boost * rate * grip.instance->mass / count_of(grip.springs));
    }
  }
  primitive_->resize(count_of(anchors));
  corners_->set(slots);
  weights_->set(flat(weights));
  anchors_->set(flat(anchors));
  stiffnesses_->set(stiffnesses);
  ties_->set_parts(parts);
}

std::vector<int> Handles::held_worlds() const {
  std::vector<int> worlds;
  for (const auto& entry : grips_) worlds.push_back(entry.second.instance->world);
  return worlds;
}

}  // namespace yasps

#include "app/viewer/joint_drives.h"

#include <algorithm>

#include "engine/base/disjoint_sets.h"

namespace yasps {
namespace {

// A servo closes the gap to its target as exp(-t / kServoLag), in seconds.
constexpr double kServoLag = 0.1;
// A servo's usual load bends it by this many radians, or by this fraction of the mechanism's extent.
constexpr double kServoSag = 1e-3;
// Its greatest force, in multiples of that load.
constexpr double kServoStrength = 5;

// No scene can have a name like this.
std::string target_parameter(int joint) { return text("target of joint #", joint); }

const LinkDefinition& definition_of(const SceneSpec& spec, int joint) {
  return spec.definitions.joints.at(spec.joints[joint].type);
}

// The free bodies that joints connect to each other.
struct Mechanism {
  double mass = 0;
  Bounds bounds;

  double extent() const { return norm(bounds.size()); }
};

// The mechanism of each joint.
std::vector<Mechanism> find_mechanisms(Simulation& simulation) {
  const SceneSpec& spec = simulation.spec();
  if (spec.joints.empty()) return {};
  const Frame frame = simulation.frame();
  std::map<std::string, int> free_bodies;
  int instance = 0;
  for (const BodySpec& body : spec.bodies) {
    const bool has_dofs = spec.definitions.parameterizations.at(body.parameterization.type).has_dofs();
    for (const InstanceSpec& each : body.instances) {
      if (has_dofs && !each.fixed) free_bodies[each.name] = free_bodies[body.name] = instance;
      ++instance;
    }
  }
  DisjointSets connected(frame.bodies.size());
  std::vector<int> members;  // one of each joint's free sides
  for (const JointSpec& joint : spec.joints) {
    const bool second_is_free = free_bodies.contains(joint.second.name);
    members.push_back(free_bodies.at((second_is_free ? joint.second : joint.first).name));
    if (free_bodies.contains(joint.first.name))
      connected.unite(free_bodies.at(joint.first.name), members.back());
  }
  std::vector<Mechanism> by_root(frame.bodies.size());
  const auto include = [&](int body, Vec3 point) {
    Bounds& bounds = by_root[connected.find(body)].bounds;
    bounds = bounds + Bounds{point, point};
  };
  for (int body = 0; body < count_of(frame.bodies); ++body) {
    by_root[connected.find(body)].mass += frame.bodies[body].mass;
    include(body, frame.bodies[body].center_of_mass);
  }
  for (const Surface& surface : simulation.surfaces()) {
    for (const int slot : surface.slots) include(surface.instance, frame.positions[slot]);
  }
  std::vector<Mechanism> mechanisms;
  for (std::size_t j = 0; j < members.size(); ++j) {
    const JointSpec& joint = spec.joints[j];
    // A bob may hang far from its pivot on the world.
    const bool is_anchored =
        !free_bodies.contains(joint.first.name) || !free_bodies.contains(joint.second.name);
    if (is_anchored && joint.point) include(members[j], *joint.point);
    Mechanism& mechanism = mechanisms.emplace_back(by_root[connected.find(members[j])]);
    // A body with no mesh has no extent, so it is taken to be as large as a metre.
    if (mechanism.extent() == 0) mechanism.bounds.high += Vec3{1, 0, 0};
  }
  return mechanisms;
}

// A joint that has a servo keeps it. Any other gets one that is strong enough for its whole mechanism, within
// the bounds of its own motor's force.
MotorSpec servo_for(const SceneSpec& spec, int joint, const Mechanism& mechanism) {
  MotorSpec servo = spec.joints[joint].motor.value_or(MotorSpec());
  const bool has_gains = servo.position && servo.stiffness;
  servo.position = Formula::named(target_parameter(joint));
  servo.velocity.reset();
  // With no inertia, a motor at the bound of its force leaves nothing to say how far its joint turns.
  const bool is_bounded = !spec.time.is_static();
  if (!is_bounded) servo.max_force = servo.min_force = std::nullopt;
  if (has_gains) return servo;
  // The usual load is the mechanism's weight, and the force that moves it by its own extent within a second.
  const double extent = mechanism.extent();
  const double force = mechanism.mass * (norm(spec.gravity) + 2 * extent);
  const bool turns = definition_of(spec, joint).angular;
  const double load = turns ? force * extent + 2 * spec.joints[joint].armature : force;
  const double stiffness = load / (turns ? kServoSag : kServoSag * extent);
  servo.force.reset();
  servo.stiffness = stiffness;
  servo.damping = stiffness * kServoLag;
  if (is_bounded && !(servo.max_force && is_finite(servo.max_force->value))) {
    servo.max_force = kServoStrength * load;
    servo.min_force.reset();
  }
  return servo;
}

bool follows_another(const SceneSpec& spec, const JointSpec& joint) {
  return std::ranges::any_of(spec.couplings, [&](const CouplingSpec& coupling) {
    return coupling.is_mimic() && coupling.terms[0].joint.name == joint.name;
  });
}

}  // namespace

std::vector<JointSlider> find_joint_sliders(Simulation& simulation) {
  const SceneSpec& spec = simulation.spec();
  const std::vector<Mechanism> mechanisms = find_mechanisms(simulation);
  std::vector<JointSlider> sliders;
  for (int j = 0; j < count_of(spec.joints); ++j) {
    const JointSpec& joint = spec.joints[j];
    if (!definition_of(spec, j).coordinate || follows_another(spec, joint)) continue;
    // With no limit, it goes half a turn, or twice its mechanism's extent, from where it starts.
    const bool turns = definition_of(spec, j).angular;
    const double travel = turns ? kPi : 2 * mechanisms[j].extent();
    const double unit = turns ? spec.angle_unit() : 1;
    sliders.push_back({joint.name, j, turns ? (spec.angles == Angles::degrees ? "°" : " rad") : " m",
                       (is_finite(joint.lowest.value) ? joint.lowest.value : joint.start - travel) / unit,
                       (is_finite(joint.highest.value) ? joint.highest.value : joint.start + travel) / unit});
  }
  return sliders;
}

JointDrives::JointDrives(Simulation& simulation, const JointTargets& targets) {
  if (targets.empty()) return;
  const std::vector<Mechanism> mechanisms = find_mechanisms(simulation);
  for (const auto& entry : targets)
    motors_[entry.first] = servo_for(simulation.spec(), entry.first, mechanisms.at(entry.first));
}

bool JointDrives::serves(const JointTargets& targets) const {
  return std::ranges::equal(
      motors_, targets, [](const auto& motor, const auto& target) { return motor.first == target.first; });
}

void JointDrives::install(SceneSpec& spec) const {
  if (motors_.empty()) return;
  const auto replace = [motors = motors_](std::vector<JointSpec>& joints) {
    for (const auto& [joint, motor] : motors) {
      if (joint < count_of(joints)) joints[joint].motor = motor;
    }
  };
  replace(spec.joints);
  for (const auto& entry : motors_)
    spec.parameters.emplace_back(target_parameter(entry.first), Formula::of(0));
  if (!spec.lay_out) return;
  // Worlds that are placed differently read their joints from the file again.
  spec.lay_out = [replace, lay_out = spec.lay_out](const SceneSpec& scene,
                                                   std::shared_ptr<const HostScope> values) {
    LayoutSpec layout = lay_out(scene, std::move(values));
    replace(layout.joints);
    return layout;
  };
}

void JointDrives::aim(Simulation& simulation, const JointTargets& targets) const {
  const SceneSpec& spec = simulation.spec();
  for (const auto& [joint, target] : targets) {
    if (!motors_.contains(joint) || joint >= count_of(spec.joints)) continue;
    // A step tells angles apart only within half a turn, so a far target is approached in quarter turns. A
    // static solve has no inertia to keep it near its start, and needs shorter strides still.
    const double turn = spec.time.is_static() ? 2 * kPi / kStaticStrides : kPi / 2;
    const double stride = definition_of(spec, joint).angular ? turn / spec.angle_unit() : kInfinity;
    std::vector<double> goals =
        simulation.read({ArrayName::Of::joint, spec.joints[joint].name, "coordinate"});
    for (double& goal : goals) goal = std::clamp(target, goal - stride, goal + stride);
    simulation.write({ArrayName::Of::parameter, target_parameter(joint)}, goals);
  }
}

}  // namespace yasps

#include "engine/simulation/constraints/constraints.h"

#include "engine/base/disjoint_sets.h"
#include "engine/geometry/topology.h"
#include "engine/simulation/constraints/attachment_set.h"
#include "engine/simulation/constraints/coupling_set.h"

namespace yasps {

Constraints::Constraints(ModelContext& context, const BodyModel& bodies)
    : context_(&context), bodies_(&bodies), switches_(context.device()) {
  const auto add = [&]<class Set>(std::unique_ptr<Set> set) {
    if (set->ties() != nullptr) ties_.push_back(set->ties());
    return static_cast<Set*>(sets_.emplace_back(std::move(set)).get());
  };
  pins_ = add(std::make_unique<Pins>(context, bodies));
  const SceneSpec& spec = context.spec();
  const auto next_name = [&] { return text("links/set ", sets_.size() - 1); };
  std::map<std::string, std::vector<Joint>> joints;
  for (int world = 0; world < context.world_count(); ++world) {
    for (const Joint& joint : find_joints(context, bodies, world)) joints[joint.spec->type].push_back(joint);
  }
  for (auto& [type, list] : joints)
    joints_.push_back(add(std::make_unique<JointSet>(context, bodies, spec.definitions.joints.at(type),
                                                     std::move(list), next_name())));
  if (!spec.couplings.empty())
    couplings_ = add(std::make_unique<CouplingSet>(context, bodies, joints_, next_name()));
  std::map<std::string, std::vector<int>> attachments;
  for (int k = 0; k < count_of(spec.attachments); ++k) attachments[spec.attachments[k].type].push_back(k);
  for (const auto& [type, list] : attachments)
    add(std::make_unique<AttachmentSet>(context, bodies, spec.definitions.attachments.at(type), list,
                                        next_name()));
  if (spec.takes_handles) handles_ = add(std::make_unique<Handles>(context, bodies));
  list_switches(bodies);
}

void Constraints::list_switches(const BodyModel& bodies) {
  std::vector<Switch> switches;
  const auto add = [&](double time, std::span<const Instance> instances, bool lets_go) {
    for (const Instance& instance : is_finite(time) ? instances : instances.first(0))
      switches.push_back({time, bodies.index_of(instance), lets_go});
  };
  for (int world = 0; world < context_->world_count(); ++world) {
    const Layout& layout = *context_->worlds()[world].layout;
    for (int b = 0; b < count_of(layout.bodies()); ++b) {
      for (const PinSpec& pin : layout.bodies()[b].pins) {
        add(pin.begin, bodies.instances_of(b, world), false);
        add(pin.end, bodies.instances_of(b, world), true);
      }
    }
    const auto add_link = [&](const LinkSpec& link) {
      for (const NameAt* side : {&link.first, &link.second})
        add(link.end, bodies.find(side->name, world), true);
    };
    std::ranges::for_each(layout.joints(), add_link);
    std::ranges::for_each(layout.attachments(), add_link);
  }
  switches_.upload(switches);
}

std::span<const TiedParts> Constraints::coupled_parts() const {
  return couplings_ != nullptr ? std::span(couplings_->links()) : std::span<const TiedParts>();
}

std::vector<int> Constraints::forced_links() const {
  std::vector<int> instances;
  for (const JointSet* set : joints_) {
    for (const Joint& joint : set->joints()) {
      const std::optional<MotorSpec>& motor = joint.spec->motor;
      if (!motor || !motor->is_exact() || motor->max_force) continue;
      for (const Instance* side : joint.sides) {
        if (side != nullptr && side->is_free()) instances.push_back(bodies_->index_of(*side));
      }
    }
  }
  return instances;
}

std::vector<int> Constraints::anchored_instances() const {
  const std::span<const Instance> all = bodies_->instances();
  // The last member stands for the ground, which is a tie's other side if it names only one.
  const int ground = count_of(all);
  DisjointSets mechanisms(all.size() + 1);
  for (const int link : forced_links()) mechanisms.unite(link, ground);
  for (int i = 0; i < ground; ++i) {
    if (!all[i].is_free() || !all[i].body->pins.empty()) mechanisms.unite(i, ground);
  }
  for (Ties* ties : ties_) {
    if (handles_ != nullptr && ties == handles_->ties()) continue;
    const TieArrays arrays = ties->arrays();
    for (const TiedParts& parts : download(context_->device(), arrays.parts, arrays.count / arrays.width))
      mechanisms.unite(parts.first, parts.second == parts.first ? ground : parts.second);
  }
  std::vector<int> instances;
  for (int i = 0; i < ground; ++i) {
    if (all[i].is_free() && mechanisms.find(i) == mechanisms.find(ground)) instances.push_back(i);
  }
  return instances;
}

std::vector<int> Constraints::limp_links() const {
  const auto is_servo = [](const DriveSpec& drive) {
    const std::optional<MotorSpec>& motor = drive.motor;
    return motor && (motor->is_exact() || motor->stiffness.value_or(0).may_be_positive() ||
                     motor->damping.value_or(0).may_be_positive());
  };
  std::set<std::string> guided;
  for (const CouplingSpec& coupling : context_->spec().couplings) {
    for (const CouplingSpec::Term& term :
         std::span(coupling.terms).first(coupling.is_mimic() ? 1 : coupling.terms.size())) {
      if (is_servo(coupling)) guided.insert(term.joint.name);
    }
  }
  std::vector<int> instances;
  for (const JointSet* set : joints_) {
    for (const Joint& joint : set->joints()) {
      const auto [first, second] = joint.sides;
      if (set->lets_turn() && first != nullptr && first->is_free() && second->is_free() &&
          !is_servo(*joint.spec) && !guided.contains(joint.spec->name))
        instances.insert(instances.end(), {bodies_->index_of(*first), bodies_->index_of(*second)});
    }
  }
  return instances;
}

// Couplings read the joints' velocities.
void Constraints::take_velocities(const std::uint8_t* chosen) {
  for (JointSet* joints : joints_) joints->take_velocities(chosen);
  if (couplings_ != nullptr) couplings_->take_velocities(chosen);
}

void Constraints::begin_step(const ContactModel* contact) {
  pins_->aim();
  // The automatic integrator shortens its steps instead.
  if (context_->spec().time.integrator != Integrator::automatic)
    std::ranges::for_each(joints_, &JointSet::warn_of_lag);
  if (handles_ != nullptr) handles_->begin_step(contact);
  for (Ties* ties : ties_) ties->begin_step();
}

void Constraints::prepare_vibration() {
  pins_->aim();
  refresh(Buffer<std::uint8_t>(context_->device(), std::vector<std::uint8_t>(bodies_->instances().size(), 1))
              .data());
}

void Constraints::refresh(const std::uint8_t* chosen) {
  for (Ties* ties : ties_) ties->refresh(chosen);
}

void Constraints::follow(const TieMove& move) {
  for (Ties* ties : ties_) ties->follow(move);
}

void Constraints::tighten(const double* growth) {
  for (Ties* ties : ties_) ties->tighten(growth);
}

void Constraints::end_step() {
  for (const auto& set : sets_) set->record_forces();
  for (Ties* ties : ties_) ties->end_step();
}

bool Constraints::has_turning_motors() const {
  return std::ranges::any_of(joints_,
                             [](const JointSet* joints) { return joints->motor_turns() != nullptr; });
}

void Constraints::raise_motor_turns(double* turns) {
  Clocks& clocks = context_->clocks();
  for (const JointSet* joints : joints_) {
    const Attribute* own = joints->motor_turns();
    if (own == nullptr) continue;
    raise_by_clock(context_->device(), own->domain().count(), context_->evaluator().values(*own),
                   owners_of(own->domain(), clocks.instances()), clocks.view().groups.root_of, turns);
  }
}

std::string Constraints::describe_loosest(int world) const {
  std::string loosest;
  double worst = 0;
  for (const auto& set : sets_) {
    const std::vector<Ties::Reading> readings =
        set->ties() != nullptr ? set->ties()->read({world, world + 1}) : std::vector<Ties::Reading>();
    const auto found = std::ranges::max_element(readings, {}, &Ties::Reading::excess);
    if (found == readings.end() || found->excess <= worst) continue;
    worst = found->excess;
    const auto index = static_cast<int>(found - readings.begin());
    loosest = set->describe(set->ties()->first_of(world) + index / set->ties()->width(),
                            index % set->ties()->width());
  }
  return loosest;
}

void Constraints::report(Segment worlds, std::span<Frame> frames) const {
  for (const auto& set : sets_) set->report(worlds, frames);
}

}  // namespace yasps

#include "engine/simulation/constraints/constraints.h"

#include "engine/geometry/topology.h"
#include "engine/simulation/constraints/attachment_set.h"
#include "engine/simulation/constraints/joint_set.h"

namespace yasps {

Constraints::Constraints(ModelContext& context, const BodyModel& bodies) : context_(&context) {
  const auto add = [&]<class Set>(std::unique_ptr<Set> set) {
    if (set->ties() != nullptr) ties_.push_back(set->ties());
    return static_cast<Set*>(sets_.emplace_back(std::move(set)).get());
  };
  pins_ = add(std::make_unique<Pins>(context, bodies));
  const SceneSpec& spec = context.spec();
  const auto next_name = [&] { return text("links/set ", sets_.size() - 1); };
  std::map<std::string, std::vector<Joint>> joints;
  for (const Joint& joint : find_joints(spec, bodies)) joints[joint.spec->type].push_back(joint);
  for (auto& [type, list] : joints)
    joints_.push_back(add(std::make_unique<JointSet>(context, bodies, spec.definitions.joints.at(type),
                                                     std::move(list), next_name())));
  std::map<std::string, std::vector<const AttachmentSpec*>> attachments;
  for (const AttachmentSpec& attachment : spec.attachments)
    attachments[attachment.type].push_back(&attachment);
  for (const auto& [type, list] : attachments)
    add(std::make_unique<AttachmentSet>(context, bodies, spec.definitions.attachments.at(type), list,
                                        next_name()));
  if (spec.takes_handles) handles_ = add(std::make_unique<Handles>(context, bodies));
  list_switches(bodies);
}

void Constraints::list_switches(const BodyModel& bodies) {
  const auto add = [&](double time, std::span<const Instance> instances, bool lets_go) {
    for (const Instance& instance : is_finite(time) ? instances : instances.first(0))
      switches_.insert({time, {bodies.index_of(instance), lets_go}});
  };
  const SceneSpec& spec = context_->spec();
  for (const BodySpec& body : spec.bodies) {
    for (const PinSpec& pin : body.pins) {
      add(pin.begin, bodies.instances_of(body), false);
      add(pin.end, bodies.instances_of(body), true);
    }
  }
  const auto add_link = [&](const LinkSpec& link) {
    for (const NameAt* side : {&link.first, &link.second}) add(link.end, bodies.find(side->name), true);
  };
  std::ranges::for_each(spec.joints, add_link);
  std::ranges::for_each(spec.attachments, add_link);
}

std::vector<int> Constraints::switching(Clock clock) const {
  std::vector<int> instances;
  const double slack = kWindowSlack * clock.step;
  const auto end = switches_.upper_bound(clock.time + slack);
  for (auto entry = switches_.lower_bound(clock.time - clock.step - slack); entry != end; ++entry) {
    // A window's ends are within it.
    const auto [instance, lets_go] = entry->second;
    if (lets_go ? entry->first < clock.time - slack : entry->first > clock.time - clock.step + slack)
      instances.push_back(instance);
  }
  sort_unique(instances);
  return instances;
}

void Constraints::begin_step(const ContactModel* contact) {
  pins_->aim_at(context_->clock().time);
  // The automatic integrator shortens its steps instead.
  if (context_->spec().time.integrator != Integrator::automatic)
    std::ranges::for_each(joints_, &JointSet::warn_of_lag);
  if (handles_ != nullptr) handles_->begin_step(contact);
  for (Ties* ties : ties_) ties->begin_step();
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

void Constraints::end_step(Averaging averaging) {
  for (const auto& set : sets_) set->record_forces(averaging);
  for (Ties* ties : ties_) ties->end_step();
}

double Constraints::largest_motor_turn(Clock clock) {
  if (!joints_.empty()) context_->set_clock(clock);
  double turn = 0;
  for (const JointSet* joints : joints_) turn = std::max(turn, joints->largest_motor_turn());
  return turn;
}

std::string Constraints::describe_loosest() const {
  std::string loosest;
  double worst = 0;
  for (const auto& set : sets_) {
    const std::vector<Ties::Reading> readings =
        set->ties() != nullptr ? set->ties()->read() : std::vector<Ties::Reading>();
    const auto found = std::ranges::max_element(readings, {}, &Ties::Reading::excess);
    if (found == readings.end() || found->excess <= worst) continue;
    worst = found->excess;
    const auto index = static_cast<int>(found - readings.begin());
    loosest = set->describe(index / set->ties()->width(), index % set->ties()->width());
  }
  return loosest;
}

void Constraints::report(Frame& frame) const {
  for (const auto& set : sets_) set->report(frame);
}

}  // namespace yasps

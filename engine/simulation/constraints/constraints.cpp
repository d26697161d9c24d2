#include "engine/simulation/constraints/constraints.h"

#include "engine/simulation/constraints/attachment_set.h"
#include "engine/simulation/constraints/joint_set.h"

namespace yasps {

Constraints::Constraints(ModelContext& context, const BodyModel& bodies) {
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
    add(std::make_unique<JointSet>(context, bodies, spec.definitions.joints.at(type), std::move(list),
                                   next_name()));
  std::map<std::string, std::vector<const AttachmentSpec*>> attachments;
  for (const AttachmentSpec& attachment : spec.attachments)
    attachments[attachment.type].push_back(&attachment);
  for (const auto& [type, list] : attachments)
    add(std::make_unique<AttachmentSet>(context, bodies, spec.definitions.attachments.at(type), list,
                                        next_name()));
  if (spec.takes_handles) handles_ = add(std::make_unique<Handles>(context, bodies));
}

void Constraints::begin_step(const ContactModel* contact) {
  pins_->begin_step();
  if (handles_ != nullptr) handles_->begin_step(contact);
  for (Ties* ties : ties_) ties->begin_step();
}

void Constraints::follow(const TieMove& move) {
  for (Ties* ties : ties_) ties->follow(move);
}

void Constraints::tighten(const double* growth) {
  for (Ties* ties : ties_) ties->tighten(growth);
}

void Constraints::end_step() {
  for (Ties* ties : ties_) ties->end_step();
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

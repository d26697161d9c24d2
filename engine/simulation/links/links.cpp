#include "engine/simulation/links/links.h"

#include <algorithm>

#include "engine/simulation/links/attachment_set.h"
#include "engine/simulation/links/joint_set.h"

namespace yasps {
namespace {

constexpr double kMostTieHardening = 1e8;

}  // namespace

Links::Links(ModelContext& context, const BodyModel& bodies) {
  const SceneSpec& spec = context.spec();
  std::map<std::string, std::vector<Joint>> joints;
  for (const Joint& joint : find_joints(spec, bodies)) joints[joint.spec->type].push_back(joint);
  for (auto& [type, list] : joints)
    sets_.push_back(
        std::make_unique<JointSet>(context, bodies, spec.definitions.joints.at(type), std::move(list)));
  std::map<std::string, std::vector<const AttachmentSpec*>> attachments;
  for (const AttachmentSpec& attachment : spec.attachments)
    attachments[attachment.type].push_back(&attachment);
  for (const auto& [type, list] : attachments)
    sets_.push_back(
        std::make_unique<AttachmentSet>(context, bodies, spec.definitions.attachments.at(type), list));
  are_hard_ = !spec.joints.empty() ||
              std::ranges::any_of(spec.attachments, [](const AttachmentSpec& a) { return !a.stiffness; });
}

void Links::begin_step(Clock clock) {
  rounds_ = 0;
  last_excess_ = kInfinity;
  for (const auto& set : sets_) {
    set->aim(clock);
    set->ties().begin_step();
    set->ties().upload(hardness_);
  }
}

std::optional<std::string> Links::tighten() {
  if (!are_hard_) return std::nullopt;
  Ties::Worst worst;
  const LinkSet* owner = sets_[0].get();
  for (const auto& set : sets_) {
    const Ties::Worst found = set->ties().update_multipliers();
    if (found.excess <= worst.excess) continue;
    worst = found;
    owner = set.get();
  }
  // A first solve may have done little but close the stiff springs, so there is always a second.
  if (++rounds_ > 1 && worst.excess <= 1) return std::nullopt;
  if (worst.excess > std::max(1.0, 0.1 * last_excess_))
    hardness_ = std::min(10 * hardness_, kMostTieHardening);
  last_excess_ = worst.excess;
  for (const auto& set : sets_) set->ties().upload(hardness_);
  return owner->describe(worst.instance, worst.tie) + " does not hold";
}

void Links::end_step(Clock clock) {
  for (const auto& set : sets_) set->end_step(clock);
  if (rounds_ <= 2) hardness_ = std::max(1.0, hardness_ / 2);
}

void Links::transfer(StateArchive archive) {
  archive.transfer("hardness", hardness_);
  for (int k = 0; k < count_of(sets_); ++k) sets_[k]->transfer(archive.within(text("set ", k)));
}

void Links::report(Frame& frame) {
  for (const auto& set : sets_) {
    set->ties().measure();
    set->report(frame);
  }
}

}  // namespace yasps

#include "engine/simulation/contact/pair_settings.h"

#include <algorithm>
#include <set>

#include "engine/simulation/contact/contact_kernels.h"
#include "engine/simulation/contact/contact_setup.h"
#include "engine/simulation/context/live_formula.h"

namespace yasps {
namespace {

std::optional<double> value_of(const std::optional<Setting>& setting) {
  return setting ? std::optional(setting->value) : std::nullopt;
}

// Friction, stiffness and restitution.
using Settings = std::array<const Setting*, 3>;

Settings settings_of(const ContactSpec& contact, const Instance& instance) {
  Settings settings{&contact.friction, &contact.stiffness, &contact.restitution};
  if (instance.spec->material.empty()) return settings;
  const ContactMaterial& material = contact.materials.at(instance.spec->material);
  if (material.friction) settings[0] = &*material.friction;
  if (material.restitution) settings[2] = &*material.restitution;
  return settings;
}

// Null unless any has a formula.
const Attribute* add_if_live(ModelContext& context, Domain& domain, const std::vector<Settings>& rows) {
  const auto is_live = [](const Setting* setting) { return setting != nullptr && setting->formula; };
  if (std::ranges::none_of(rows, [&](const Settings& row) { return std::ranges::any_of(row, is_live); }))
    return nullptr;
  std::vector<Expr> values;
  for (const char* name : {"friction", "stiffness", "restitution"}) {
    std::vector<const Setting*> column;
    for (const Settings& row : rows) column.push_back(row[values.size()]);
    values.push_back(add_settings(context, domain, name, column));
  }
  const Attribute& attribute = domain.add_computed("contact settings", Matrix::vector(values));
  context.evaluator().prepare(attribute);
  return &attribute;
}

}  // namespace

PairSettingsModel::PairSettingsModel(ModelContext& context, const BodyModel& bodies)
    : context_(&context), bodies_(&bodies), pairs_(ranked_pairs()), table_(make_table({})) {
  std::vector<Settings> rows;
  for (const Instance& instance : bodies.instances_in(0))
    rows.push_back(settings_of(context.spec().contact, instance));
  of_bodies_ = add_if_live(context, context.clocks().instances(), rows);
  if (pairs_.empty()) return;
  rows.clear();
  for (const PairSpec& pair : pairs_)
    rows.push_back({setting_in(pair.friction), setting_in(pair.stiffness), setting_in(pair.restitution)});
  Primitive& pairs =
      context.new_mesh("pairs").add_primitive("pairs", count_of(pairs_) * context.world_count());
  belong_to_worlds(pairs, context.clocks());
  of_pairs_ = add_if_live(context, pairs, rows);
}

// An instance outranks its body, and a body its material; among equals the later rule wins.
std::vector<PairSpec> PairSettingsModel::ranked_pairs() const {
  const ContactSpec& contact = context_->spec().contact;
  std::set<std::string> whole_bodies;
  for (const BodySpec& body : context_->spec().bodies) whole_bodies.insert(body.name);
  const auto rank = [&](const NameAt& name) {
    return whole_bodies.contains(name.name) ? 1 : (contact.materials.contains(name.name) ? 0 : 2);
  };
  std::vector<PairSpec> pairs = contact.pairs;
  std::ranges::stable_sort(pairs, {},
                           [&](const PairSpec& pair) { return rank(pair.first) + rank(pair.second); });
  return pairs;
}

PairTable PairSettingsModel::make_table(std::span<const std::uint8_t> parted) {
  const SceneSpec& spec = context_->spec();
  const int worlds = context_->world_count();
  std::map<std::string, int> labels;
  const auto label_of = [&](const NameAt& name) {
    return labels.try_emplace(name.name, count_of(labels)).first->second;
  };
  std::vector<PairRule> rules;
  // Any rule of the scene's own outranks those of its links. Joints that are parted in some worlds only come
  // first.
  std::map<std::pair<int, int>, std::vector<std::uint8_t>> collides_in;
  for (std::size_t k = 0; k < parted.size(); ++k) {
    if (parted[k] == 0) continue;
    const JointSpec& joint = spec.joints[k % spec.joints.size()];
    const std::pair<int, int> pair = std::minmax({label_of(joint.first), label_of(joint.second)});
    collides_in.try_emplace(pair, worlds, 1).first->second[k / spec.joints.size()] = 0;
  }
  for (const auto& entry : collides_in)
    rules.push_back({entry.first.first, entry.first.second, {}, {}, false});
  const auto part = [&](const LinkSpec& link) {
    rules.push_back({label_of(link.first), label_of(link.second), {}, {}, false});
  };
  for (const JointSpec& joint : spec.joints) {
    if (!joint.collide.value_or(scenery_pair(joint, *bodies_, 0).has_value())) part(joint);
  }
  for (const AttachmentSpec& attachment : spec.attachments) {
    if (attachment.collide == false) part(attachment);
  }
  first_pair_rule_ = count_of(rules);
  for (const PairSpec& pair : pairs_) {
    rules.push_back({label_of(pair.first), label_of(pair.second), value_of(pair.friction),
                     value_of(pair.stiffness), pair.enabled, value_of(pair.restitution)});
  }

  std::vector<ContactBody> bodies;
  const auto used = [&](const std::string& name) {
    return !name.empty() && labels.contains(name) ? labels.at(name) : kNoLabel;
  };
  for (const Instance& instance : bodies_->instances()) {
    const Settings own = settings_of(spec.contact, instance);
    bodies.push_back({{used(instance.spec->name), used(instance.body->name), used(instance.spec->material)},
                      instance.body->thickness / 2,
                      *own[0],
                      instance.body->self_contact,
                      instance.is_free(),
                      instance.contact_distance,
                      instance.self_distance,
                      *own[2],
                      (instance.is_free() && !instance.uniform_strain) || instance.yields(),
                      instance.body->motion && !instance.spec->fixed});
    bodies.back().breadth = instance.breadth;
    bodies.back().soft_breadth = soft_breadth(*context_, instance);
    bodies.back().is_limp = instance.is_free() && !instance.uniform_strain && !instance.shape->is_solid();
  }
  PairTable table(context_->device(), std::move(bodies), rules, spec.contact.stiffness, worlds);
  int rule = 0;
  for (const auto& entry : collides_in) table.enable(rule++, entry.second);
  return table;
}

void PairSettingsModel::part_joints(std::span<const std::uint8_t> parted) {
  table_ = make_table(parted);
  follow_parameters();
}

void PairSettingsModel::follow_parameters() {
  Evaluator& evaluator = context_->evaluator();
  if (of_bodies_ != nullptr)
    write_body_settings(context_->device(), count_of(table_.bodies()), evaluator.values_as<Vec3>(*of_bodies_),
                        table_.device_bodies());
  if (of_pairs_ != nullptr) {
    write_rule_settings(context_->device(), context_->world_count(),
                        {first_pair_rule_, table_.on_host().rules}, evaluator.values_as<Vec3>(*of_pairs_),
                        table_.device_rule_values());
  }
}

}  // namespace yasps

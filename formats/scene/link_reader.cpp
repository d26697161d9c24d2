#include "formats/scene/link_reader.h"

#include <algorithm>

#include "formats/scene/motion_reader.h"

namespace yasps {
namespace {

// Reads what joints and attachments share.
Fields read_link(const YamlNode::Entry& entry, const LinkDefinition& definition, const char* section,
                 const Numbers& numbers, LinkSpec& link) {
  std::vector<std::string> keys;
  for (const YamlNode::Entry& given : entries_of(entry.value.get())) {
    if (std::ranges::count(definition.parameters, given.key, &ParameterDefinition::name) > 0)
      link.arguments.push_back(read_argument(given));
  }
  for (const ParameterDefinition& parameter : definition.parameters) keys.push_back(parameter.name);
  const Fields fields(entry.value.get(), section, keys);
  link.name = entry.key;
  link.where = entry.where;
  link.type = definition.name;
  const std::vector<const YamlNode*> names = one_or_many(fields.required("between"));
  if (names.empty() || names.size() > 2)
    throw InputError(fields["between"]->where(), "`between` names two bodies or instances");
  if (names.size() == 2) link.first = {read_word(*names[0]), names[0]->where()};
  link.second = {read_word(*names.back()), names.back()->where()};
  if (definition.stiffness) link.stiffness = *definition.stiffness;
  if (const auto* node = fields["stiffness"])
    link.stiffness = numbers.setting(*node, Setting::Range::positive);
  if (const auto* node = fields["collide"]; node != nullptr && !is_automatic(*node))
    link.collide = read_flag(*node);
  if (const auto* node = fields["until"]) link.end = numbers.at_reset().number(*node);
  return fields;
}

MotorSpec read_motor(const YamlNode& node, const Numbers& numbers) {
  const Fields fields(&node, "motor");
  fields.forbid_both("position", "velocity");
  fields.forbid_both("velocity", "stiffness");
  MotorSpec motor;
  motor.is_velocity = fields["velocity"] != nullptr;
  if (!motor.is_velocity && fields["position"] == nullptr)
    throw InputError(node.where(), "a motor needs a `position` or a `velocity`, which may be a formula in t");
  motor.target = read_formula(*fields[motor.is_velocity ? "velocity" : "position"]);
  if (const auto* value = fields["max_force"])
    motor.max_force = numbers.setting(*value, Setting::Range::non_negative);
  if (const auto* value = fields["stiffness"])
    motor.stiffness = numbers.setting(*value, Setting::Range::positive);
  return motor;
}

void read_limits(const YamlNode& node, double unit, const Numbers& numbers, JointSpec& joint) {
  const std::vector<YamlNode::Pointer>& ends = items_of(node);
  if (ends.size() != 2) throw InputError(node.where(), "`limits` is [LOWEST, HIGHEST]; either may be null");
  if (ends[0]->kind != YamlNode::Kind::null)
    joint.lowest = numbers.setting(*ends[0], Setting::Range::any, unit);
  if (ends[1]->kind != YamlNode::Kind::null)
    joint.highest = numbers.setting(*ends[1], Setting::Range::any, unit);
  if (joint.lowest > 0 || joint.highest < 0)
    throw InputError(node.where(),
                     "a joint's coordinate is 0 as the bodies are placed, so its limits must include 0");
}

}  // namespace

JointSpec read_joint(const YamlNode::Entry& entry, const Definitions& definitions, const Numbers& numbers) {
  entries_of(entry.value.get());
  const YamlNode* type = entry.value->find("type");
  if (type == nullptr)
    throw InputError(entry.where, "joint '", entry.key,
                     "' needs a `type`: ", joined(names_of(definitions.joints)));
  const LinkDefinition& definition = defined(definitions.joints, read_word(*type), "joint", type->where());
  JointSpec joint;
  const Fields fields = read_link(entry, definition, "joint", numbers, joint);
  for (const char* key : {"limits", "motor", "friction", "damping"}) {
    if (fields[key] != nullptr && !definition.coordinate)
      throw InputError(fields[key]->where(), "a '", joint.type, "' joint has no coordinate for `", key,
                       "` to act on");
  }
  if (const auto* node = fields["point"]) joint.point = numbers.at_reset().vector(*node);
  if (numbers.dimension() == 2 && definition.angular) {
    if (fields["axis"] != nullptr && !(read_about_z(*fields["axis"], numbers) > 0))
      throw InputError(fields["axis"]->where(),
                       "in a planar scene angles are counterclockwise; leave `axis` out");
  } else if (definition.coordinate || fields["axis"] != nullptr) {
    joint.axis = numbers.at_reset().direction(fields.required("axis"));
  }
  if (const auto* node = fields["limits"])
    read_limits(*node, definition.angular ? numbers.angle_unit() : 1, numbers, joint);
  if (const auto* node = fields["motor"]) joint.motor = read_motor(*node, numbers);
  if (const auto* node = fields["friction"])
    joint.friction = numbers.setting(*node, Setting::Range::non_negative);
  if (const auto* node = fields["damping"])
    joint.damping = numbers.setting(*node, Setting::Range::non_negative);
  return joint;
}

AttachmentSpec read_attachment(const YamlNode::Entry& entry, const Definitions& definitions,
                               const Numbers& numbers) {
  AttachmentSpec attachment;
  const YamlNode* type = entry.value->find("type");
  const LinkDefinition& definition =
      defined(definitions.attachments, type == nullptr ? attachment.type : read_word(*type), "attachment",
              type == nullptr ? entry.where : type->where());
  const Fields fields = read_link(entry, definition, "attachment", numbers, attachment);
  if (attachment.first.name.empty())
    throw InputError(fields["between"]->where(),
                     "`between` names two bodies; to hold vertices to the world, use `pins`");
  for (const char* other : {"select", "onto", "within"}) fields.forbid_both("vertices", other);
  if (const auto* node = fields["vertices"]) {
    for (const YamlNode::Pointer& pair : items_of(*node)) {
      if (!pair->is_list() || pair->items.size() != 2)
        throw InputError(pair->where(), "`vertices` lists pairs, as in [[0, 5], [1, 6]]: one of each body");
      attachment.pairs.push_back({numbers.integer(*pair->items[0], 0), numbers.integer(*pair->items[1], 0)});
    }
  }
  if (attachment.pairs.empty() && fields["select"] == nullptr && fields["within"] == nullptr)
    throw InputError(entry.where, "attachment '", entry.key, "' needs `vertices`, `select` or `within`");
  if (const auto* node = fields["select"]) attachment.selection = read_selection(*node, numbers);
  if (const auto* node = fields["onto"]) attachment.onto = read_selection(*node, numbers);
  if (const auto* node = fields["within"]) attachment.within = numbers.positive(*node);
  return attachment;
}

}  // namespace yasps

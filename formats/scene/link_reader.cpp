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

void read_limits(const YamlNode& node, double unit, const Numbers& numbers, JointSpec& joint) {
  const std::vector<YamlNode::Pointer>& ends = items_of(node);
  if (ends.size() != 2) throw InputError(node.where(), "`limits` is [LOWEST, HIGHEST]; either may be null");
  if (ends[0]->kind != YamlNode::Kind::null)
    joint.lowest = numbers.setting(*ends[0], Setting::Range::any, unit);
  if (ends[1]->kind != YamlNode::Kind::null)
    joint.highest = numbers.setting(*ends[1], Setting::Range::any, unit);
  if (joint.lowest > joint.start || joint.highest < joint.start)
    throw InputError(node.where(), "a joint's coordinate is ", joint.start / unit,
                     " as the bodies are placed, so its limits must include ", joint.start / unit,
                     "; `start` gives it another value there");
}

void read_spring(const YamlNode& node, double unit, const Numbers& numbers, JointSpec& joint) {
  const Fields fields(&node, "spring");
  joint.spring = numbers.setting(fields.required("stiffness"), Setting::Range::non_negative);
  if (const auto* rest = fields["rest"]) joint.rest = numbers.setting(*rest, Setting::Range::any, unit);
}

double unit_of_joint(const NameAt& name, const SceneSpec& spec) {
  const auto joint = std::ranges::find(spec.joints, name.name, &JointSpec::name);
  const bool is_angular = joint != spec.joints.end() && spec.definitions.joints.at(joint->type).angular;
  return is_angular ? spec.angle_unit() : 1;
}

}  // namespace

MotorSpec read_motor(const YamlNode& node, const Numbers& numbers) {
  const Fields fields(&node, "motor");
  MotorSpec motor;
  if (const auto* value = fields["position"]) motor.position = read_formula(*value);
  if (const auto* value = fields["velocity"]) motor.velocity = read_formula(*value);
  if (const auto* value = fields["force"]) motor.force = read_formula(*value);
  for (const auto& [key, setting] : {std::pair("stiffness", &motor.stiffness),
                                     {"damping", &motor.damping},
                                     {"max_force", &motor.max_force}}) {
    if (const auto* value = fields[key]) *setting = numbers.setting(*value, Setting::Range::non_negative);
  }
  if (!motor.position && !motor.velocity && !motor.force && !motor.damping)
    throw InputError(node.where(),
                     "a motor needs a `position`, a `velocity` or a `force`, which may be a formula in t");
  if (motor.stiffness && !motor.position)
    throw InputError(
        fields["stiffness"]->where(),
        "`stiffness` draws a motor toward its `position`, so give that; for a `velocity`, give `damping`");
  if (motor.is_exact() && !(motor.position && motor.velocity)) return motor;
  if (motor.position && !motor.stiffness)
    throw InputError(
        fields["position"]->where(),
        "a `position` alone is followed exactly; beside a `velocity`, `damping` or `force` it needs a "
        "`stiffness`");
  if (motor.velocity && !motor.damping)
    throw InputError(
        fields["velocity"]->where(),
        "a `velocity` alone is followed exactly; beside a `position` or `force` it needs a `damping`");
  return motor;
}

void read_mimics(const YamlNode* joints, const Numbers& numbers, SceneSpec& spec) {
  std::map<std::string, std::string> leaders;
  for (const YamlNode::Entry& joint : entries_of(joints)) {
    const YamlNode* node = joint.value->find("mimic");
    if (node == nullptr) continue;
    const Fields fields(node, "mimic");
    const NameAt follower{joint.key, joint.where};
    const NameAt leader{read_word(fields.required("joint")), fields["joint"]->where()};
    for (std::string next = leader.name; !next.empty();
         next = leaders.contains(next) ? leaders.at(next) : "") {
      if (next == follower.name)
        throw InputError(leader.where, "joint '", next,
                         "' would mimic itself; one joint of the ring must lead");
    }
    leaders[follower.name] = leader.name;

    // q - ratio q' = offset, in radians or metres.
    const double unit = unit_of_joint(follower, spec);
    const double factor = -unit / unit_of_joint(leader, spec);
    CouplingSpec& coupling = spec.couplings.emplace_back();
    coupling.name = joint.key;
    coupling.is_equality = true;
    coupling.terms = {
        {follower},
        {leader, fields["ratio"] != nullptr ? numbers.setting(*fields["ratio"], Setting::Range::any, factor)
                                            : Setting(factor)}};
    const Formula offset = fields["offset"] != nullptr ? read_formula(*fields["offset"]) : Formula::of(0);
    coupling.motor = {Formula::call("*", {Formula::of(unit, offset.where), offset}, offset.where)};
  }
}

JointSpec read_joint(const YamlNode::Entry& entry, const Definitions& definitions, const Numbers& numbers) {
  entries_of(entry.value.get());
  const YamlNode* type = entry.value->find("type");
  if (type == nullptr)
    throw InputError(entry.where, "joint '", entry.key,
                     "' needs a `type`: ", joined(names_of(definitions.joints)));
  const LinkDefinition& definition = defined(definitions.joints, read_word(*type), "joint", type->where());
  JointSpec joint;
  const Fields fields = read_link(entry, definition, "joint", numbers, joint);
  for (const char* key : {"limits", "motor", "friction", "damping", "armature", "spring", "mimic", "start"}) {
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
  const double unit = definition.angular ? numbers.angle_unit() : 1;
  if (const auto* node = fields["start"]) joint.start = unit * numbers.at_reset().number(*node);
  if (const auto* node = fields["limits"]) read_limits(*node, unit, numbers, joint);
  if (const auto* node = fields["spring"]) read_spring(*node, unit, numbers, joint);
  if (const auto* node = fields["armature"])
    joint.armature = numbers.setting(*node, Setting::Range::non_negative);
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

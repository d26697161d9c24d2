#include "formats/scene/motion_reader.h"

#include "formats/scene/animation_reader.h"

namespace yasps {

namespace {

// A key that names its unit keeps it, whatever the scene's `angles`.
double read_angle(const Fields& rotation, const Numbers& numbers) {
  rotation.forbid_both("degrees", "radians");
  rotation.forbid_both("degrees", "angle");
  rotation.forbid_both("radians", "angle");
  if (const auto* node = rotation["radians"]) return numbers.number(*node);
  if (const auto* node = rotation["angle"]) return numbers.angle_unit() * numbers.number(*node);
  return kPi / 180 * numbers.number(rotation.required("degrees"));
}

std::vector<int> read_axes(const YamlNode& node, const Numbers& numbers) {
  const std::string wanted =
      text("`axes` lists the coordinates that the pin holds, each once: 0 for x, 1 for y",
           numbers.dimension() == 3 ? " and 2 for z" : "");
  std::vector<int> axes;
  for (const YamlNode* item : one_or_many(node)) {
    const bool is_letter =
        item->is_scalar() && read_word(*item).size() == 1 && is_ascii_letter(read_word(*item)[0]);
    const double axis = is_letter ? -1 : numbers.number(*item);
    if (axis < 0 || axis >= numbers.dimension() || axis != std::floor(axis) ||
        std::ranges::count(axes, axis) > 0)
      throw InputError(item->where(), wanted);
    axes.push_back(static_cast<int>(axis));
  }
  if (axes.empty()) throw InputError(node.where(), wanted);
  return axes;
}

}  // namespace

std::pair<Vec3, double> read_rotation(const YamlNode& node, const Numbers& numbers) {
  constexpr Vec3 kUp{0, 0, 1};
  const bool planar = numbers.dimension() == 2;
  if (planar && node.is_scalar()) return {kUp, numbers.angle_unit() * numbers.number(node)};
  if (!node.is_map())
    throw InputError(node.where(), "a rotation is written {axis: [x, y, z], degrees: ANGLE}");
  const Fields fields(&node, "rotation");
  const double radians = read_angle(fields, numbers);
  if (!planar) return {numbers.direction(fields.required("axis")), radians};
  const double along = fields["axis"] == nullptr ? 1 : read_about_z(*fields["axis"], numbers);
  if (along == 0) throw InputError(fields["axis"]->where(), "a direction cannot be zero");
  return {kUp, along > 0 ? radians : -radians};
}

double read_about_z(const YamlNode& node, const Numbers& numbers) {
  if (!node.is_list()) return numbers.number(node);
  const std::vector<double> v = numbers.array(node, kVector3);
  if (v[0] != 0 || v[1] != 0) throw InputError(node.where(), "in a planar scene things turn only about z");
  return v[2];
}

Selection read_selection(const YamlNode& node, const Numbers& numbers) {
  Selection selection{node.where()};
  if (node.is_map()) {
    selection.group = read_word(Fields(&node, "group_selection").required("group"));
  } else if (node.is_list()) {
    for (const YamlNode::Pointer& index : node.items) selection.indices.push_back(numbers.integer(*index, 0));
  } else {
    selection.condition = read_formula(node);
    if (selection.condition->kind == Formula::Kind::number) {
      throw InputError(node.where(), "for one vertex write [", node.scalar,
                       "], and for all of them write true");
    }
  }
  return selection;
}

MotionSpec read_motion(const YamlNode& node, const std::shared_ptr<const MeshSpec>& mesh,
                       const Numbers& given) {
  if (!node.is_map()) return {read_formula(node), {}};
  const Fields keys(&node, "motion");
  if (is_animated(keys)) return read_animated_motion(node, mesh, given);
  if (keys["keyframes"] == nullptr)
    throw InputError(node.where(), "a motion is a formula, or has one of: keyframes, animation, file, files");
  for (const char* key : {"loop", "speed", "delay", "fps"}) keys.forbid_both("keyframes", key);
  const Numbers numbers = given.at_reset();
  MotionSpec motion;
  const YamlNode& list = keys.required("keyframes");
  for (const YamlNode::Pointer& item : items_of(list)) {
    const Fields fields(item.get(), "keyframe");
    Keyframe frame{numbers.number(fields.required("t"))};
    if (const auto* value = fields["translate"]) frame.translation = numbers.vector(*value);
    if (const auto* value = fields["rotate"])
      std::tie(frame.axis, frame.radians) = read_rotation(*value, numbers);
    if (!motion.keyframes.empty() && frame.time <= motion.keyframes.back().time)
      throw InputError(item->where(), "the times of keyframes must increase");
    motion.keyframes.push_back(frame);
  }
  if (motion.keyframes.empty()) throw InputError(list.where(), "`keyframes` is empty");
  return motion;
}

std::vector<YamlNode::Entry> named_pins(const YamlNode* node) {
  if (node == nullptr || (!node->is_list() && node->find("select") == nullptr)) return entries_of(node);
  std::vector<YamlNode::Entry> pins;
  for (const YamlNode* pin : one_or_many(*node))
    pins.push_back({std::to_string(pins.size()), pin->where(), std::make_shared<YamlNode>(*pin)});
  return pins;
}

PinSpec read_pin(const YamlNode::Entry& entry, const std::shared_ptr<const MeshSpec>& mesh,
                 const Numbers& numbers) {
  if (!entry.value->is_map())
    throw InputError(entry.where, "`pins` maps a name to each pin, as in {top: {select: \"X[1] > 0.9\"}}");
  const Fields fields(entry.value.get(), "pin");
  PinSpec pin{entry.key, read_selection(fields.required("select"), numbers)};
  if (const auto* node = fields["motion"]) pin.motion = read_motion(*node, mesh, numbers);
  if (const auto* node = fields["stiffness"])
    pin.stiffness = numbers.setting(*node, Setting::Range::positive);
  if (const auto* node = fields["axes"]) pin.axes = read_axes(*node, numbers);
  if (const auto* node = fields["twist"]) pin.twist = read_formula(*node);
  if (const auto* node = fields["from"]) pin.begin = numbers.at_reset().number(*node);
  if (const auto* node = fields["until"]) pin.end = numbers.at_reset().number(*node);
  if (pin.end < pin.begin) throw InputError(fields["until"]->where(), "`until` comes before `from`");
  return pin;
}

}  // namespace yasps

#include "formats/scene/robot_reader.h"

#include "engine/base/disk_cache.h"
#include "formats/robot/actuation.h"
#include "formats/robot/link_pairs.h"
#include "formats/robot/robot_files.h"
#include "formats/scene/fingerprint.h"
#include "formats/scene/link_reader.h"
#include "formats/scene/motion_reader.h"

namespace yasps {
namespace robot {
namespace {

FileOptions read_options(const Fields& fields, const Numbers& numbers) {
  FileOptions options;
  if (const auto* node = fields["packages"]; node != nullptr && node->is_map()) {
    for (const YamlNode::Entry& entry : node->entries)
      options.packages[entry.key] = entry.value->source->folder / read_word(*entry.value);
  } else if (node != nullptr) {
    for (const YamlNode* folder : one_or_many(*node))
      options.package_folders.push_back(folder->source->folder / read_word(*folder));
  }
  if (const auto* node = fields["convex"]) options.is_convex = read_flag(*node);
  if (const auto* node = fields["visual"]) options.reads_visuals = read_flag(*node);
  if (const auto* node = fields["segments"]) options.segments = numbers.integer(*node, 3, 256);
  return options;
}

// Null unless `pose` names one.
const Keyframe* keyframe_of(const Fields& fields, const Model& model) {
  const YamlNode* node = fields["pose"];
  if (node == nullptr || !node->is_scalar()) return nullptr;
  for (const Keyframe& key : model.keyframes) {
    if (Model::find(model.keyframes, node->scalar) < 0 && node->scalar == text(&key - model.keyframes.data()))
      return &key;
  }
  return &model.keyframes[Model::named(model.keyframes, node->scalar, "keyframe", node->where())];
}

Robot::Mount read_mount(const YamlNode& node, const std::vector<Robot>& earlier) {
  std::vector<std::string> names;
  for (int r = 0; r < count_of(earlier); ++r) {
    for (int l = 0; l < count_of(earlier[r].model.links); ++l) {
      if (names.emplace_back(earlier[r].named(earlier[r].model.links[l].name)) == read_word(node))
        return {r, l};
    }
  }
  throw InputError(node.where(), "no robot before this one has a link '", read_word(node), "'",
                   names.empty() ? "" : "; " + suggestion(node.scalar, names));
}

// The other links are only drawn.
void read_colliding(const YamlNode& node, Robot& robot) {
  std::vector<bool> collides(robot.bodies.size(), !node.is_list() && read_flag(node));
  for (const YamlNode::Pointer& name : node.items)
    collides[Model::named(robot.model.links, read_word(*name), "link", name->where())] = true;
  for (std::size_t l = 0; l < collides.size(); ++l) {
    LinkBody& body = robot.bodies[l];
    if (collides[l] || !body.mesh || robot.model.links[l].is_scenery) continue;
    if (!body.looks) body.looks = std::make_shared<const SimplexMesh>(body.mesh->mesh);
    body.mesh = nullptr;
    body.is_left_out = true;
    robot.model.links[l].collisions.clear();
  }
}

void read_materials(const YamlNode* node, Robot& robot, ContactSpec& contact) {
  const auto material = [&](const YamlNode& name) {
    defined(contact.materials, read_word(name), "contact material", name.where());
    return name.scalar;
  };
  robot.materials.assign(robot.model.links.size(), node != nullptr && !node->is_map() ? material(*node) : "");
  for (const YamlNode::Entry& entry : entries_of(node != nullptr && node->is_map() ? node : nullptr))
    robot.materials[Model::named(robot.model.links, entry.key, "link", entry.where)] = material(*entry.value);
  for (std::size_t l = 0; l < robot.materials.size(); ++l) {
    const std::optional<double> friction = robot.bodies[l].friction;
    if (!robot.materials[l].empty() || !friction) continue;
    robot.materials[l] = robot.named("friction " + exact_decimal(*friction));
    contact.materials[robot.materials[l]].friction = *friction;
  }
}

// An entry of `motors` names a joint, one freedom of a ball or a free joint, or a tendon.
void read_own_motor(const YamlNode::Entry& entry, const Numbers& numbers, Robot& robot) {
  Model& model = robot.model;
  std::optional<MotorSpec> motor;
  if (!is_flag(*entry.value) || read_flag(*entry.value)) motor = read_motor(*entry.value, numbers);
  for (int j = 0; j < count_of(model.joints); ++j) {
    const Joint& joint = model.joints[j];
    for (int k = 0; k < joint.freedoms(); ++k) {
      if (entry.key != (joint.has_coordinate() ? joint.name : joint.name + "." + freedom_name(joint, k)))
        continue;
      if (motor && !motor->max_force) bound_force(*motor, joint.efforts);
      if (motor) robot.motors[{j, k}] = *motor;
      return;
    }
  }
  if (const int tendon = Model::find(model.couplings, entry.key);
      tendon >= 0 && !model.couplings[tendon].is_equality) {
    model.couplings[tendon].motor = motor;
    return;
  }
  const Joint& joint =
      model.joints[Model::named(model.joints, entry.key, "joint that moves and is named", entry.where)];
  if (motor)
    throw InputError(entry.where, "joint '", joint.name, "' has more than one freedom; name one, as in '",
                     joint.name, ".", freedom_name(joint, 0), "'");
}

void read_actuation(const Fields& fields, const Numbers& numbers, Robot& robot) {
  const Model& model = robot.model;
  const YamlNode* motors = fields["motors"];
  const bool is_switch = motors != nullptr && motors->is_scalar();
  if (is_switch && !read_flag(*motors)) return;
  std::set<std::string> replaced;
  for (const YamlNode::Entry& entry : entries_of(is_switch ? nullptr : motors)) {
    read_own_motor(entry, numbers, robot);
    replaced.insert(entry.key);
  }
  const Keyframe* key = keyframe_of(fields, model);
  std::vector<Formula> controls;
  for (const Actuator& actuator : model.actuators)
    controls.push_back(Formula::of(key != nullptr ? key->controls[controls.size()] : 0, actuator.where));
  for (const YamlNode::Entry& entry : entries_of(fields["controls"])) {
    if (model.actuators.empty())
      throw InputError(entry.where, "the robot's file has no actuators to control; give its joints `motors`");
    controls[Model::named(model.actuators, entry.key, "actuator", entry.where)] = read_formula(*entry.value);
    numbers.at_start().number(*entry.value);
  }
  actuate(robot, controls, replaced);
}

Robot read_robot(const YamlNode::Entry& entry, const std::vector<Robot>& earlier, const Numbers& numbers,
                 SceneSpec& spec) {
  if (spec.dimension == 2) throw InputError(entry.where, "a robot needs three dimensions");
  if (entry.key.empty() ||
      std::ranges::any_of(entry.key, [](unsigned char c) { return c < ' ' || c == '\\'; }))
    throw InputError(entry.where,
                     "a robot's name must not be empty, or hold control characters or backslashes");
  const Fields fields(entry.value.get(), "robot");
  const YamlNode& file = fields.required("file");
  Files files(read_options(fields, numbers));
  Robot robot{entry.key, entry.where, read_model(file.source->folder / read_word(file), files, file.where())};
  robot.bodies = make_link_bodies(robot.model, files.options().reads_visuals);
  if (const auto* node = fields["collision"]) read_colliding(*node, robot);
  fields.forbid_both("parent", "fixed");
  std::optional<bool> holds_base;
  if (const auto* node = fields["fixed"]) holds_base = read_flag(*node);
  if (const auto* node = fields["parent"]) {
    robot.mount = read_mount(*node, earlier);
    holds_base = earlier[robot.mount->robot].is_fixed[robot.mount->link];
  }
  fix_links(robot, holds_base);
  read_materials(fields["material"], robot, spec.contact);
  read_actuation(fields, numbers, robot);

  std::ranges::copy(couplings_of(robot), std::back_inserter(spec.couplings));
  std::ranges::copy(files.read_so_far(), std::back_inserter(spec.files));
  std::string hashes = files.xml_hashes();
  for (const LinkBody& body : robot.bodies) hashes += body.mesh ? description_of(body.mesh->mesh, {}) : "";
  spec.fingerprint["robots." + robot.name + ".file"] =
      text("a robot of ", robot.model.links.size(), " links (hash ", content_hash(hashes).substr(0, 16), ")");
  return robot;
}

// Returns which joints it names.
std::vector<bool> read_coordinates(const YamlNode* map, const Model& model, const Numbers& numbers,
                                   Posture& posture) {
  std::vector<bool> given(model.joints.size());
  for (const YamlNode::Entry& entry : entries_of(map)) {
    const int j = Model::named(model.joints, entry.key, "joint that moves and is named", entry.where);
    const Joint& joint = model.joints[j];
    given[j] = true;
    if (!joint.has_coordinate()) {
      set_position(model, joint, numbers.array(*entry.value, {joint.freedoms() + 1, 1}), entry.value->where(),
                   posture[j]);
      continue;
    }
    const double unit = joint.kind == Joint::Kind::hinge ? numbers.angle_unit() : 1;
    const double wanted = unit * numbers.number(*entry.value);
    posture[j].coordinate = std::clamp<double>(wanted, joint.drive.lowest, joint.drive.highest);
    // Files round their limits.
    if (std::fabs(posture[j].coordinate - wanted) > 1e-3 * std::fabs(wanted))
      throw InputError(entry.value->where(), wanted / unit, " is beyond the limits of joint '", joint.name,
                       "', which are ", joint.drive.lowest / unit, " and ", joint.drive.highest / unit,
                       joint.kind == Joint::Kind::slider ? " m" : (unit == 1 ? " radians" : " degrees"));
  }
  return given;
}

// What it mends is added to `mended`.
Posture read_posture(const Fields& fields, const Robot& robot, const Numbers& numbers,
                     std::vector<std::string>& mended) {
  const Model& model = robot.model;
  const Keyframe* key = keyframe_of(fields, model);
  Posture posture = key != nullptr ? key->posture : zero_posture(model);
  std::vector<bool> given =
      read_coordinates(key != nullptr ? nullptr : fields["pose"], model, numbers, posture);
  std::vector<std::string> limited;
  for (int j = 0; j < count_of(model.joints); ++j) {
    const Joint& joint = model.joints[j];
    if (keep_within_limits(joint, posture[j]) > 1e-4) limited.push_back(joint.name);
    if (robot.is_fixed[joint.link]) given[j] = true;
  }
  if (!limited.empty())
    mended.push_back("joints that would start beyond a limit start at it: " + some_of(limited));
  if (const std::optional<std::string> open = close_loops(model, given, posture))
    throw InputError(fields["pose"] != nullptr ? fields["pose"]->where() : robot.where, "'", *open,
                     "' cannot hold in this pose; leave the joints that follow from others out of `pose`, "
                     "and they are worked out");
  return posture;
}

// `mended` gets a list for each robot.
std::vector<Standing> read_standings(const YamlNode* node, const std::vector<Robot>& robots,
                                     const SceneSpec& spec, const Numbers& numbers,
                                     std::vector<std::vector<std::string>>& mended) {
  std::vector<Standing> standings;
  for (const YamlNode::Entry& entry : entries_of(node)) {
    const Robot& robot = robots[standings.size()];
    const Fields fields(entry.value.get(), "robot");
    Pose own;
    if (const auto* turn = fields["rotate"]) {
      const auto [axis, radians] = read_rotation(*turn, numbers);
      own.rotation = rotation_about(axis, radians);
    }
    if (const auto* shift = fields["translate"]) own.origin = numbers.vector(*shift);
    Standing standing{{own}, read_posture(fields, robot, numbers, mended.emplace_back())};
    if (const std::optional<Robot::Mount> mount = robot.mount) {
      standing.frame = standings[mount->robot].arrangement(robots[mount->robot]).links[mount->link];
      standing.frame.pose = standing.frame.pose * own;
    } else if (norm(spec.gravity) > 0) {
      standing.frame.pose = own * Pose{rotation_from_z(-normalized(spec.gravity))};
    }
    if (const double lift = spec.contact.enabled ? lift_from_planes(robot, standing.posture) : 0; lift > 0)
      mended.back().push_back(
          text("what floats starts up to ", lift, " m higher, so as to be clear of the file's floor"));
    standings.push_back(std::move(standing));
  }
  return standings;
}

void add_notes(const Robot& robot, std::vector<std::string> mended, SceneSpec& spec) {
  std::vector<std::string> passed;
  for (const auto& [what, count] : robot.model.passed_over) passed.push_back(text(count, " × ", what));
  if (!passed.empty())
    spec.notes.push_back(robot.where.prefix() +
                         "passed over, with no effect on the motion: " + some_of(passed));
  constexpr int kManyVertices = 50'000;
  int vertices = 0;
  for (const LinkBody& body : robot.bodies) vertices += body.mesh ? count_of(body.mesh->mesh.vertices) : 0;
  if (vertices > kManyVertices)
    spec.notes.push_back(
        text(robot.where.prefix(), "its collision meshes have ", vertices,
             " vertices, so steps will be slow; `convex: true` or a list in `collision` would help"));
  mended.insert(mended.begin(), robot.model.mended.begin(), robot.model.mended.end());
  if (!mended.empty()) spec.notes.push_back(robot.where.prefix() + joined(mended, "; "));
}

}  // namespace
}  // namespace robot

RobotTable::RobotTable(const YamlNode* robots, const Numbers& numbers, SceneSpec& spec) : node_(robots) {
  std::vector<robot::Robot> all;
  for (const YamlNode::Entry& entry : entries_of(robots))
    all.push_back(robot::read_robot(entry, all, numbers, spec));
  std::vector<std::vector<std::string>> mended;
  const std::vector<robot::Standing> standings =
      robot::read_standings(robots, all, spec, numbers.at_reset(), mended);
  for (std::size_t r = 0; r < all.size(); ++r) robot::add_notes(all[r], mended[r], spec);
  if (spec.contact.enabled) robot::add_link_pairs(all, standings, spec);
  robots_ = std::make_shared<const std::vector<robot::Robot>>(std::move(all));
}

void RobotTable::lay_out(const Numbers& numbers, const SceneSpec& spec, LayoutSpec& layout) const {
  const std::vector<robot::Robot>& all = *robots_;
  std::vector<std::vector<std::string>> mended;
  const std::vector<robot::Standing> standings =
      robot::read_standings(node_, all, spec, numbers.at_reset(), mended);
  for (std::size_t r = 0; r < all.size(); ++r) {
    const std::optional<robot::Robot::Mount> mount = all[r].mount;
    const std::string carrier =
        mount ? all[mount->robot].named(all[mount->robot].model.links[mount->link].name) : "";
    robot::add_parts(all[r], standings[r], carrier, layout);
  }
}

}  // namespace yasps

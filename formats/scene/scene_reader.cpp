#include "formats/scene/scene_reader.h"

#include <set>

#include "formats/scene/animation_reader.h"
#include "formats/scene/body_reader.h"
#include "formats/scene/definitions_reader.h"
#include "formats/scene/fingerprint.h"
#include "formats/scene/fit_reader.h"
#include "formats/scene/link_reader.h"
#include "formats/scene/output_reader.h"
#include "formats/scene/parameter_reader.h"
#include "formats/scene/primitive_reader.h"
#include "formats/scene/robot_reader.h"
#include "formats/scene/unit_check.h"
#include "formats/scene/view_reader.h"
#include "formats/scene/world_reader.h"

namespace yasps {
namespace {

void read_time(const YamlNode* map, const Numbers& numbers, TimeSpec& time) {
  const Fields fields(map, "time");
  if (const auto* node = fields["dt"]) time.dt = numbers.positive(*node);
  if (const auto* node = fields["frames"]) time.frames = numbers.integer(*node, 0);
  if (const auto* node = fields["substeps"]) time.substeps = numbers.integer(*node, 1);
  if (fields["integrator"] != nullptr) time.integrator = Integrator{fields.choice("integrator")};
  if (const auto* node = fields["tolerance"]) {
    time.tolerance = numbers.positive(*node);
    if (time.tolerance < 1e-6 || time.tolerance > 1)
      throw InputError(node->where(), "`time.tolerance` is a relative error, from 1e-6 to 1");
  }
}

// Nothing if it is `auto`.
std::optional<double> read_automatic(const YamlNode& node, const Numbers& numbers) {
  return is_automatic(node) ? std::nullopt : std::optional(numbers.positive(node));
}

SolverSpec read_solver(const YamlNode* map, const Numbers& numbers) {
  const Fields fields(map, "solver");
  const Fields newton(fields["newton"], "newton");
  const Fields linear(fields["linear"], "linear");
  SolverSpec solver;
  if (const auto* node = newton["tolerance"]) solver.newton_tolerance = read_automatic(*node, numbers);
  if (const auto* node = newton["max_iterations"]) solver.newton_iterations = numbers.integer(*node, 1);
  if (const auto* node = newton["stability"]) solver.seeks_stability = read_flag(*node);
  if (const auto* node = newton["accelerate"]) solver.accelerates = read_flag(*node);
  if (const auto* node = newton["reuse"]) solver.hessian_reuse = numbers.non_negative(*node);
  if (const auto* node = linear["tolerance"]) solver.linear_tolerance = read_automatic(*node, numbers);
  if (solver.linear_tolerance >= 1)
    throw InputError(linear["tolerance"]->where(),
                     "this tolerance is a ratio of residuals, so it must be below 1");
  if (const auto* node = linear["max_iterations"]) solver.linear_iterations = numbers.integer(*node, 2);
  if (linear["preconditioner"] != nullptr)
    solver.preconditioner = static_cast<Preconditioner>(linear.choice("preconditioner"));
  return solver;
}

Setting read_stiffness(const YamlNode& node, const Numbers& numbers) {
  return is_automatic(node) ? Setting() : numbers.setting(node, Setting::Range::positive);
}

Setting read_friction(const YamlNode& node, const Numbers& numbers) {
  return numbers.setting(node, Setting::Range::non_negative);
}

Setting read_restitution(const YamlNode& node, const Numbers& numbers) {
  Setting restitution = numbers.setting(node, Setting::Range::fraction);
  if (restitution > 1)
    throw InputError(node.where(), "`restitution` is a ratio of speeds from 0 to 1; more would make energy");
  return restitution;
}

PairSpec read_pair(const YamlNode& map, const Numbers& numbers) {
  const Fields fields(&map, "pair");
  const std::vector<YamlNode::Pointer>& names = items_of(fields.required("between"));
  if (names.size() != 2)
    throw InputError(fields["between"]->where(), "`between` names two bodies, instances or materials");
  PairSpec pair{{read_word(*names[0]), names[0]->where()}, {read_word(*names[1]), names[1]->where()}};
  if (const auto* node = fields["friction"]) pair.friction = read_friction(*node, numbers);
  if (const auto* node = fields["stiffness"]) pair.stiffness = read_stiffness(*node, numbers);
  if (const auto* node = fields["enabled"]) pair.enabled = read_flag(*node);
  if (const auto* node = fields["restitution"]) pair.restitution = read_restitution(*node, numbers);
  return pair;
}

ContactSpec read_contact(const YamlNode* map, const SceneSpec& spec, const Numbers& numbers) {
  const Definitions& definitions = spec.definitions;
  const Fields fields(map, "contact");
  ContactSpec contact;
  if (map != nullptr) contact.options = read_options(*map);
  if (const auto* node = fields["enabled"]) contact.enabled = read_flag(*node);
  if (const auto* node = fields["distance"]) contact.distance = read_automatic(*node, numbers);
  if (const auto* node = fields["friction"]) contact.friction = read_friction(*node, numbers);
  if (const auto* node = fields["slip_velocity"]) contact.slip_velocity = read_automatic(*node, numbers);
  if (const auto* node = fields["restitution"]) contact.restitution = read_restitution(*node, numbers);
  if (const auto* node = fields["friction_iterations"]; node != nullptr && !is_automatic(*node))
    contact.friction_iterations = numbers.integer(*node, 1, 1000);
  if (const auto* node = fields["stiffness"]) contact.stiffness = read_stiffness(*node, numbers);
  if (fields["method"] != nullptr) contact.method = static_cast<ContactMethod>(fields.choice("method"));
  if (const auto* node = fields["barrier"];
      node != nullptr && !definitions.barriers.contains(contact.barrier = read_word(*node))) {
    throw InputError(node->where(), "unknown barrier '", contact.barrier, "'; ",
                     suggestion(contact.barrier, names_of(definitions.barriers)));
  }
  for (const YamlNode::Entry& material : entries_of(fields["materials"])) {
    const Fields own(material.value.get(), "material");
    ContactMaterial& values = contact.materials[material.key];
    if (const auto* node = own["friction"]) values.friction = read_friction(*node, numbers);
    if (const auto* node = own["restitution"]) values.restitution = read_restitution(*node, numbers);
  }
  if (const auto* node = fields["pairs"]) {
    for (const YamlNode::Pointer& pair : items_of(*node)) contact.pairs.push_back(read_pair(*pair, numbers));
  }
  if (const auto* node = fields["report"]) {
    for (const YamlNode* kind : one_or_many(*node))
      (read_choice(*kind, choices_of("contact", "report")) == 0 ? contact.report_pairs
                                                                : contact.report_vertices) = true;
  }
  return contact;
}

// Pairs and outputs refer to bodies, instances and materials by name alone.
void check_names(const SceneSpec& spec) {
  std::set<std::string> names;
  for (const auto& material : spec.contact.materials) names.insert(material.first);
  for (const BodySpec& body : spec.bodies) {
    const auto add = [&](const std::string& name) {
      if (!names.insert(name).second)
        throw InputError(body.where, "the name '", name,
                         "' belongs to another body, instance or material too");
    };
    add(body.name);
    for (const InstanceSpec& instance : body.instances) {
      if (instance.name != body.name) add(instance.name);
    }
  }
  std::set<std::string> joints;
  for (const JointSpec& joint : spec.joints) {
    if (!joints.insert(joint.name).second)
      throw InputError(joint.where, "the name '", joint.name, "' belongs to another joint too");
  }
  for (const PairSpec& pair : spec.contact.pairs) {
    for (const auto& [name, where] : {pair.first, pair.second}) {
      if (!names.contains(name))
        throw InputError(where, "there is no body, instance or material '", name, "'; ",
                         suggestion(name, {names.begin(), names.end()}));
    }
  }
}

LayoutSpec read_layout(const YamlNode& root, const SceneSpec& spec, const MeshSource& meshes,
                       const RobotTable& robots, const Numbers& numbers) {
  LayoutSpec layout;
  for (const YamlNode::Entry& body : entries_of(root.find("bodies")))
    layout.bodies.push_back(read_body(body, spec, meshes, numbers));
  for (const YamlNode::Entry& joint : entries_of(root.find("joints")))
    layout.joints.push_back(read_joint(joint, spec.definitions, numbers));
  robots.lay_out(numbers, spec, layout);
  if (layout.bodies.empty()) throw InputError(root.where(), "the scene has no `bodies`");
  for (const YamlNode::Entry& attachment : entries_of(root.find("attachments")))
    layout.attachments.push_back(read_attachment(attachment, spec.definitions, numbers));
  return layout;
}

// Gives the scene the layout of its first world, and the means to read that of any other.
void lay_out(const YamlNode::Pointer& root, MeshTable& meshes, const Numbers& numbers, SceneSpec& spec) {
  const RobotTable robots(root->find("robots"), numbers, spec);
  LayoutSpec layout = read_layout(
      *root, spec, [&](const YamlNode& node) { return meshes.read(node); }, robots, numbers);
  spec.bodies = std::move(layout.bodies);
  spec.joints = std::move(layout.joints);
  spec.attachments = std::move(layout.attachments);
  spec.lay_out = [root, robots, known = meshes.known()](const SceneSpec& scene,
                                                        std::shared_ptr<const HostScope> values) {
    return read_layout(
        *root, scene, [&](const YamlNode& node) { return known.at(&node); }, robots,
        Numbers(scene, nullptr, std::move(values)));
  };
}

SceneSpec read_root(YamlNode::Pointer root, const std::vector<std::string>& overrides) {
  for (const std::string& assignment : overrides)
    root = with_override(assignment.starts_with("worlds.") ? with_worlds_as_map(root) : root, assignment);
  const Fields fields(root.get(), "scene");
  SceneSpec spec;
  if (const auto* node = fields["dimension"]) {
    SceneSpec first_look;
    read_definitions(*root, first_look);
    spec.dimension = Numbers(first_look, &spec.fixed_uses).integer(*node, 2, 3);
  }
  if (fields["angles"] != nullptr) spec.angles = Angles{fields.choice("angles")};
  spec.definitions = built_in_definitions(spec.dimension);
  const std::vector<YamlNode::Pointer> included = read_definitions(*root, spec);
  read_state(fields["state"], fields["update"], spec);
  if (const auto* node = fields["worlds"]) spec.worlds = read_worlds(*node, Numbers(spec, &spec.fixed_uses));
  const Numbers numbers(spec, &spec.fixed_uses);
  if (const auto* node = fields["version"]; node != nullptr && numbers.number(*node) != 1) {
    throw InputError(node->where(), "this program reads version 1 of the scene format");
  }

  read_time(fields["time"], numbers, spec.time);
  if (const auto* node = fields["gravity"]) {
    spec.gravity = Numbers(spec).at_start().vector(*node);
    spec.gravity_formula = numbers.live_formula(*node);
  }
  for (const auto& [name, formula] : spec.parameters) numbers.host().scope().value_of(name, formula.where);
  check_state(spec, numbers.host());
  spec.solver = read_solver(fields["solver"], numbers);
  spec.contact = read_contact(fields["contact"], spec, numbers);
  MeshTable meshes(fields["meshes"], numbers, spec);
  lay_out(root, meshes, numbers, spec);
  read_mimics(fields["joints"], numbers, spec);
  for (const YamlNode::Entry& primitive : entries_of(fields["primitives"]))
    spec.primitives.push_back(read_primitive(primitive, numbers));
  if (const auto* node = fields["fit"]; !entries_of(node).empty())
    spec.fit = read_fit(*node, spec, numbers.for_show());
  read_output(fields["output"], numbers.for_show(), spec);
  choose_output_worlds(fields["output"], fields["worlds"], numbers.for_show(), spec);
  spec.view = read_view(fields["camera"], fields["view"], numbers.for_show());
  check_names(spec);
  for (const YamlNode::Pointer& file : included) spec.files.emplace_back(file->source->name);
  std::ranges::copy(notes_on_units(spec, meshes.unscaled_files()), std::back_inserter(spec.notes));
  spec.idle_parameters = find_idle_parameters(*root, included, spec);
  describe_animations(spec);
  spec.fingerprint.merge(fingerprint_of(*root, included, spec));
  return spec;
}

}  // namespace

SceneSpec read_scene(const std::filesystem::path& path, const std::vector<std::string>& overrides) {
  return read_root(read_yaml(path), overrides);
}

SceneSpec parse_scene(const std::string& yaml, const std::vector<std::string>& overrides,
                      const std::filesystem::path& folder) {
  return read_root(parse_yaml({"scene.yaml", yaml, folder}), overrides);
}

}  // namespace yasps

#include "formats/scene/body_reader.h"

#include <algorithm>

#include "formats/scene/animation_reader.h"
#include "formats/scene/definitions_reader.h"
#include "formats/scene/motion_reader.h"
#include "formats/scene/view_reader.h"

namespace yasps {
namespace {

using Nodes = ParameterizationDefinition::Nodes;

// Vertices and cells, in all instances of a body.
constexpr double kMostElements = 250e6;

class BodyReader {
 public:
  BodyReader(const YamlNode::Entry& entry, const SceneSpec& scene, const MeshSource& meshes,
             const Numbers& numbers)
      : scene_(scene),
        meshes_(meshes),
        numbers_(numbers),
        placing_(numbers.at_reset()),
        fields_(entry.value.get(), "body"),
        body_{entry.key, entry.where} {}

  BodySpec read() {
    if (body_.name.empty() || std::ranges::any_of(body_.name, [](unsigned char letter) {
          return letter < ' ' || letter == '\\';
        })) {
      throw InputError(body_.where,
                       "a body's name must not be empty, or hold control characters or backslashes");
    }
    const ParameterizationDefinition& definition = read_parameterization();
    read_shape(definition);
    body_.energies = read_energy_uses(fields_["energies"], definition.energies, region_names());
    for (EnergyUse& use : body_.energies) {
      if (use.where.file != body_.where.file && use.arguments.empty()) use.where = body_.where;
      read_select(defined(scene_.definitions.energies, use.type, "energy", use.where), use);
    }
    for (const YamlNode::Entry& pin : named_pins(fields_["pins"])) {
      if (!definition.has_dofs())
        throw InputError(pin.where, "a static body has no DOFs to pin; give it a `motion`");
      body_.pins.push_back(read_pin(pin, body_.mesh, numbers_));
    }
    if (const auto* node = fields_["motion"]) {
      if (definition.has_dofs())
        throw InputError(node->where(),
                         "`motion` is for static bodies; to move part of this one, give it `pins`");
      body_.motion = read_motion(*node, body_.mesh, numbers_);
    }
    take_first_pose(body_);
    if (const auto* node = fields_["yield"]) read_yield(*node);
    read_instances();
    return std::move(body_);
  }

 private:
  RegionNames region_names() const { return body_.mesh ? body_.mesh->mesh.region_names : RegionNames(); }

  void read_yield(const YamlNode& node) {
    if (is_automatic(node)) return;
    if (!body_.motion) throw InputError(node.where(), "`yield` is for a static body that has a `motion`");
    body_.yields = !is_flag(node) || read_flag(node);
    if (!is_flag(node)) body_.yield_pressure = placing_.positive(node);
  }

  void require_size(double instances, const YamlNode& node) const {
    double elements = 0;
    for (const auto& spec : {body_.mesh, body_.collision_mesh}) {
      if (spec)
        elements +=
            count_of(spec->mesh.vertices) + count_of(spec->mesh.tets) + count_of(spec->mesh.triangles);
    }
    // Each cell is split into as many as eight.
    if (body_.mesh && body_.order.value_or(body_.mesh->order) == 2) elements *= 8;
    if (instances * elements > kMostElements)
      throw InputError(node.where(), "these instances would have more than ",
                       static_cast<long>(kMostElements), " vertices and cells; use fewer, or a coarser mesh");
  }

  // `select` limits an energy to part of the body, unless the definition has a parameter of that name.
  void read_select(const EnergyDefinition& definition, EnergyUse& use) const {
    const YamlNode* node = fields_["energies"] == nullptr ? nullptr : fields_["energies"]->find(use.name);
    if (node == nullptr) return;
    for (const YamlNode::Entry& entry : node->entries) {
      if (entry.key != "select") continue;
      if (std::ranges::count(definition.parameters, entry.key, &ParameterDefinition::name) > 0) {
        use.arguments.push_back(read_argument(entry));
      } else {
        use.selection = read_selection(*entry.value, numbers_);
      }
    }
  }

  Vec3 read_spin(const YamlNode& node) const {
    return placing_.angle_unit() *
           (placing_.dimension() == 2 ? Vec3{0, 0, read_about_z(node, placing_)} : placing_.vector(node));
  }

  const ParameterizationDefinition& read_parameterization() {
    const YamlNode* node = fields_["parameterization"];
    if (node == nullptr)
      throw InputError(body_.where, "body '", body_.name, "' needs a `parameterization`: ",
                       joined(names_of(scene_.definitions.parameterizations)));
    const YamlNode* type = node->is_map() ? node->find("type") : node;
    if (type == nullptr) throw InputError(where_missing(node, "type"), "`type` is missing here");
    ParameterizationUse& use = body_.parameterization = {read_word(*type), node->where()};
    const auto& definition =
        defined(scene_.definitions.parameterizations, use.type, "parameterization", type->where());
    for (const YamlNode::Entry& entry : node->entries) {
      const YamlNode& value = *entry.value;
      if (entry.key == "select" && !definition.parts.empty()) {
        use.selection = read_selection(value, numbers_);
      } else if (entry.key == "cage" && definition.nodes == Nodes::cage) {
        use.cage = meshes_(value);
      } else if (entry.key == "cells" && definition.nodes == Nodes::cage) {
        use.lattice_cells = numbers_.integer(value, 1, 128);
      } else if (entry.key == "handles" && definition.nodes == Nodes::handles) {
        for (const YamlNode::Pointer& handle : items_of(value))
          use.handles.push_back(numbers_.vector(*handle));
      } else if (entry.key == "weights" && definition.nodes == Nodes::handles) {
        use.weights = read_argument(entry);
      } else if (entry.key != "type") {
        use.arguments.push_back(read_argument(entry));
      }
    }
    if (!definition.parts.empty() && !use.selection)
      throw InputError(use.where, "'", use.type, "' needs `select`, as in {type: ", use.type,
                       ", select: \"X[0] < 0\"}");
    if (definition.nodes == Nodes::handles && use.handles.empty())
      throw InputError(use.where, "'", use.type, "' needs `handles`, a list of points");
    for (const std::string& name : definition.parts) {
      const auto& part =
          defined(scene_.definitions.parameterizations, name, "parameterization", definition.where);
      if (!part.parts.empty() || part.nodes != Nodes::none)
        throw InputError(definition.where, "'", name, "' has parts or nodes, so it cannot be a part");
    }
    return definition;
  }

  void read_shape(const ParameterizationDefinition& definition) {
    if (const auto* node = fields_["mesh"]) body_.mesh = meshes_(*node);
    if (const auto* node = fields_["collision"]) {
      body_.collides = !is_flag(*node) || read_flag(*node);
      if (!is_flag(*node)) body_.collision_mesh = meshes_(*node);
    }
    if (!body_.mesh && fields_["mass_matrix"] == nullptr &&
        (fields_["mass"] == nullptr || fields_["inertia"] == nullptr)) {
      throw InputError(
          body_.where, "body '", body_.name,
          "' needs a `mesh`; a proxy body with none needs `mass` and `inertia`, or `mass_matrix`");
    }
    if ((body_.mesh && body_.mesh->is_plane && definition.has_dofs()) ||
        (body_.collision_mesh && body_.collision_mesh->is_plane)) {
      throw InputError(body_.where, "a plane is unbounded, so it can only be the `mesh` of a static body");
    }
    if (fields_["elements"] != nullptr) body_.elements = Elements{fields_.choice("elements")};
    if (const auto* node = fields_["order"]) body_.order = numbers_.integer(*node, 1, 2);
    if (const auto* node = fields_["nodal_pressure"]; node != nullptr && !is_automatic(*node))
      body_.nodal_pressure = read_flag(*node);
    if (const auto* node = fields_["thickness"]) body_.thickness = placing_.non_negative(*node);
    if (const auto* node = fields_["section"]) read_section(*node);
    if (const auto* node = fields_["displace"])
      body_.displacement = read_argument({"displace", node->where(), std::make_shared<YamlNode>(*node)});
    body_.self_contact =
        fields_["self_contact"] != nullptr ? read_flag(*fields_["self_contact"]) : definition.self_contact;
  }

  void read_section(const YamlNode& node) {
    const Fields fields(&node, "section");
    if (numbers_.dimension() == 2 || body_.thickness == 0 || body_.elements != Elements::edges)
      throw InputError(
          node.where(),
          "`section` is for a rod in three dimensions, with `elements: edges` and a `thickness`");
    body_.section = {placing_.positive(fields.required("width"))};
    if (const auto* normal = fields["normal"]) body_.section->normal = read_formula(*normal);
  }

  void read_mass(const Fields& fields, MassSpec& mass) const {
    for (const char* other : {"mass", "center_of_mass", "inertia", "density"})
      fields.forbid_both("mass_matrix", other);
    fields.forbid_both("density", "mass");
    if (const auto* node = fields["density"]) {
      const Argument density =
          read_argument({"density", node->where(), std::make_shared<YamlNode>(*node)}, region_names());
      const Matrix value = placing_.host().scope().evaluate(density.formula);
      const bool varies = node->is_map() || value.size() > 1 || placing_.host().varies_in_space(value);
      if (varies && placing_.host().varies_in_time(value))
        throw InputError(node->where(), "a density cannot depend on t");
      mass.densities = varies ? std::optional(density) : std::nullopt;
      if (!varies) mass.density = placing_.positive(*node);
      mass.mass.reset();
    }
    if (const auto* node = fields["mass"]) {
      mass.mass = placing_.positive(*node);
      mass.densities.reset();
    }
    if (const auto* node = fields["center_of_mass"]) mass.center = placing_.vector(*node);
    if (placing_.dimension() == 2) {
      if (const auto* node = fields["mass_matrix"])
        throw InputError(node->where(), "a planar body takes `mass` and `inertia`, not `mass_matrix`");
      if (const auto* node = fields["inertia"]) mass.inertia = placing_.positive(*node) * Mat3::identity();
    } else if (const auto* node = fields["inertia"]) {
      const bool whole = node->is_list() && !node->items.empty() && node->items[0]->is_list();
      const std::vector<double> v = whole ? symmetric(*node, 3) : placing_.array(*node, kVector3);
      mass.inertia = whole ? Mat3{{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, {v[6], v[7], v[8]}}
                           : Mat3{{v[0], 0, 0}, {0, v[1], 0}, {0, 0, v[2]}};
    }
    if (const auto* node = fields["mass_matrix"]) mass.matrix = symmetric(*node, 12);
  }

  std::vector<double> symmetric(const YamlNode& node, int n) const {
    std::vector<double> a = placing_.array(node, {n, n});
    for (int k = 0; k < n * n; ++k) {
      if (std::fabs(a[k] - a[k % n * n + k / n]) <= 1e-9 * std::ranges::max(a)) continue;
      throw InputError(node.where(), "this matrix must be symmetric, but entries (", k / n, ", ", k % n,
                       ") and (", k % n, ", ", k / n, ") differ");
    }
    return a;
  }

  // Applies the keys that bodies and instances share, after what `instance` holds already.
  void read_shared(const Fields& fields, InstanceSpec& instance) const {
    const Vec3 scale = fields["scale"] != nullptr ? read_scale(*fields["scale"], placing_) : Vec3{1, 1, 1};
    Mat3 rotation = Mat3::identity();
    if (const auto* node = fields["rotate"]) {
      const auto [axis, radians] = read_rotation(*node, placing_);
      rotation = rotation_about(axis, radians);
    }
    const Mat3 linear = rotation * Mat3{{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}};
    instance.linear = linear * instance.linear;
    instance.rotation = rotation * instance.rotation;
    instance.translation = linear * instance.translation;
    if (const auto* node = fields["translate"]) instance.translation += placing_.vector(*node);
    if (const auto* node = fields["velocity"]) instance.velocity = placing_.vector(*node);
    if (const auto* node = fields["angular_velocity"]) instance.angular_velocity = read_spin(*node);
    for (const auto& [key, value] :
         {std::pair("velocity", instance.velocity), {"angular_velocity", instance.angular_velocity}}) {
      const bool is_static = !scene_.definitions.parameterizations.at(body_.parameterization.type).has_dofs();
      if (is_static && fields[key] != nullptr && norm(value) > 0) {
        throw InputError(fields[key]->where(), "a static body has no `", key,
                         "`; give it a `motion`, such as \"X + t * [1, 0, 0]\"");
      }
    }
    if (const auto* node = fields["fixed"]) instance.fixed = read_flag(*node);
    if (const auto* node = fields["material"])
      defined(scene_.contact.materials, instance.material = read_word(*node), "contact material",
              node->where());
    if (const auto* node = fields["color"]) instance.color = read_color(*node, numbers_.for_show());
    read_mass(fields, instance.mass);
  }

  void read_instance(const YamlNode& node, InstanceSpec& instance) const {
    const Fields fields(&node, "instance");
    instance.where = node.where();
    read_shared(fields, instance);
    for (const YamlNode::Entry& entry : entries_of(fields["parameterization"]))
      instance.parameterization_arguments.push_back(read_argument(entry));
    for (const YamlNode::Entry& energy : entries_of(fields["energies"])) {
      if (std::ranges::count(body_.energies, energy.key, &EnergyUse::name) == 0) {
        throw InputError(energy.where,
                         "an instance can change only the parameters of its body's energies, and '",
                         body_.name, "' has no '", energy.key, "'");
      }
      for (const YamlNode::Entry& entry : entries_of(energy.value.get()))
        instance.energy_arguments[energy.key].push_back(read_argument(entry, region_names()));
    }
  }

  void read_grid(const YamlNode& node, const InstanceSpec& base) {
    const Fields grid(&Fields(&node, "instances").required("grid"), "instance_grid");
    Vec3 count = numbers_.vector(grid.required("count"));
    if (numbers_.dimension() == 2) count.z = 1;
    const Vec3 spacing = placing_.vector(grid.required("spacing"));
    for (int axis = 0; axis < 3; ++axis) {
      if (count[axis] >= 1 && count[axis] == std::round(count[axis]) &&
          count.x * count.y * count.z <= kMaxInstances)
        continue;
      throw InputError(grid["count"]->where(), "counts must be whole numbers from 1 up, for at most ",
                       kMaxInstances, " instances");
    }
    require_size(count.x * count.y * count.z, node);
    body_.instances.reserve(static_cast<std::size_t>(count.x * count.y * count.z));
    for (int n = 0; n < count.x * count.y * count.z; ++n) {
      const double row = std::floor(n / count.x);
      body_.instances.emplace_back(base).translation +=
          Vec3{spacing.x * std::fmod(n, count.x), spacing.y * std::fmod(row, count.y),
               spacing.z * std::floor(row / count.y)};
    }
  }

  void read_instances() {
    InstanceSpec base{body_.name, body_.where};
    read_shared(fields_, base);
    const YamlNode* node = fields_["instances"];
    if (node == nullptr) return body_.instances.push_back(base);
    if (node->is_map()) {
      read_grid(*node, base);
    } else {
      require_size(count_of(items_of(*node)), *node);
      for (const YamlNode::Pointer& item : items_of(*node))
        read_instance(*item, body_.instances.emplace_back(base));
    }
    if (body_.instances.empty())
      throw InputError(node->where(), "`instances` is empty; list at least one, or remove the body");
    for (std::size_t n = 0; n < body_.instances.size(); ++n)
      body_.instances[n].name += "." + std::to_string(n);
  }

  const SceneSpec& scene_;
  const MeshSource& meshes_;
  const Numbers& numbers_;
  Numbers placing_;
  Fields fields_;
  BodySpec body_;
};

}  // namespace

BodySpec read_body(const YamlNode::Entry& entry, const SceneSpec& scene, const MeshSource& meshes,
                   const Numbers& numbers) {
  return BodyReader(entry, scene, meshes, numbers).read();
}

}  // namespace yasps

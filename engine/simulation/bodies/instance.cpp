#include "engine/simulation/bodies/instance.h"

#include <algorithm>
#include <numeric>

#include "engine/base/bytes.h"
#include "engine/base/disk_cache.h"
#include "engine/compiler/linear_cut.h"
#include "engine/geometry/topology.h"
#include "engine/simulation/bodies/binding.h"
#include "engine/simulation/bodies/contact_distance.h"
#include "engine/simulation/bodies/instance_mass.h"
#include "engine/simulation/bodies/yield_pressure.h"

namespace yasps {
namespace {

// A static body that moves has a DOF for each vertex, all held to its script.
const ParameterizationDefinition& scripted_definition() {
  static const ParameterizationDefinition definition = [] {
    ParameterizationDefinition result;
    result.name = "motion";
    result.built_in = true;
    result.vertex_dofs.push_back({"point", Formula::named("X"), {}, kVector3});
    result.position = Formula::named("point");
    return result;
  }();
  return definition;
}

// See CarriedVertices.
const ParameterizationDefinition& carried_definition() {
  static const ParameterizationDefinition definition = [] {
    ParameterizationDefinition result;
    result.name = "carried";
    result.built_in = true;
    result.position = Formula::named("X");
    return result;
  }();
  return definition;
}

// Whether every point moves by one affine map of X, so that four points can stand for them all.
bool moves_affinely(const HostScope& host, const ParameterizationDefinition& definition,
                    const ParameterSet& parameters) {
  if (definition.dofs.empty() || !definition.vertex_dofs.empty() ||
      definition.nodes != ParameterizationDefinition::Nodes::none)
    return false;
  Graph& graph = host.graph();
  Scope given(&host.scope(definition.built_in));
  bool uniform = true;
  for (const ParameterDefinition& value : parameters.parameters()) {
    given.define_lazily(value.name, [&] {
      uniform = uniform && !parameters.varies_in_space(value.name);
      return Matrix(parameters.shape(value.name)).map([&](Expr) { return graph.new_input(); });
    });
  }
  Scope scope(&given);
  scope.define_formulas(definition.let);
  const std::vector<Expr> point = host.scope(true).value_of("X").entries();
  const Matrix position = scope.evaluate_as(definition.position, {count_of(point), 1});
  return uniform && is_affine_in(position.entries(), point);
}

class BodyBuilder {
 public:
  BodyBuilder(ModelContext& context, int world, const BodySpec& body)
      : context_(context),
        world_(world),
        host_(context.worlds()[world].layout->host()),
        body_(body),
        definition_(body.motion ? scripted_definition() : definition_named(body.parameterization.type)) {}

  void append_to(std::vector<Instance>& all) {
    const std::size_t first = all.size();
    const auto shared = parameters_of(definition_, body_.parameterization.arguments);
    bool affine = definition_.parts.empty();
    for (const InstanceSpec& spec : body_.instances) {
      std::vector<Argument> arguments = body_.parameterization.arguments;
      std::ranges::copy(spec.parameterization_arguments, std::back_inserter(arguments));
      const bool own = !spec.parameterization_arguments.empty();
      Instance& instance =
          all.emplace_back(Instance{&body_, &spec, static_cast<int>(&spec - body_.instances.data()), world_});
      instance.parts.push_back({&definition_, own ? parameters_of(definition_, arguments) : shared});
      if (own || instance.number == 0)
        affine = affine && moves_affinely(host_, definition_, *instance.parts[0].parameters);
    }
    const std::span<Instance> instances = std::span(all).subspan(first);
    prepare_shapes(instances[0].is_dynamic(), affine);
    for (Instance& instance : instances) place(instance, affine);
    if (!definition_.parts.empty()) split(instances);
    // Any other parameterization moves those vertices by its own formula.
    if (!shape_->carried.empty() && (!definition_.vertex_dofs.empty() || !definition_.parts.empty()))
      set_carried_apart(instances);
  }

 private:
  const ParameterizationDefinition& definition_named(const std::string& name) const {
    return context_.spec().definitions.parameterizations.at(name);
  }

  std::shared_ptr<const ParameterSet> parameters_of(const ParameterizationDefinition& definition,
                                                    const std::vector<Argument>& arguments) const {
    return std::make_shared<ParameterSet>(host_, definition, all_values_of(definition), arguments,
                                          count_of(body_.instances), body_.parameterization.where);
  }

  void prepare_shapes(bool dynamic, bool affine) {
    if (dynamic && !affine && (!body_.mesh || body_.collision_mesh)) {
      throw InputError(body_.where, "body '", body_.name,
                       "' needs one mesh for both mass and contact, since '", definition_.name,
                       "' does not move it as a whole");
    }
    const bool varies = std::ranges::any_of(
        body_.instances, [](const InstanceSpec& spec) { return spec.mass.densities.has_value(); });
    const bool has_cells = body_.mesh && !body_.mesh->is_plane;
    const ShapeNeed need =
        !dynamic ? ShapeNeed::surface : (affine && !varies ? ShapeNeed::mass : ShapeNeed::elements);
    shape_ =
        has_cells
            ? prepare_shape(context_, body_, *body_.mesh, need)
            : std::make_shared<BodyShape>(BodyShape{.mesh = body_.mesh ? body_.mesh->mesh : SimplexMesh{},
                                                    .dimension = context_.dimension()});
    if (body_.collision_mesh) {
      collider_ = prepare_shape(context_, body_, *body_.collision_mesh, ShapeNeed::surface);
    } else if (body_.collides && has_cells) {
      collider_ = shape_;
    }
  }

  void place(Instance& instance, bool affine) const {
    instance.shape = shape_;
    instance.collider = collider_;
    for (const Vec3& vertex : shape_->mesh.vertices) instance.points.push_back(instance.spec->place(vertex));
    if (body_.displacement) displace(instance, *body_.displacement);
    if (body_.collision_mesh) {
      instance.first_collider_point = count_of(instance.points);
      for (const Vec3& vertex : collider_->mesh.vertices)
        instance.points.push_back(instance.spec->place(vertex));
    }
    if (instance.is_plane()) square_up_plane(instance.points);
    if (instance.spec->mass.densities && instance.is_dynamic()) find_densities(instance);
    const double density = weigh(instance);
    if (affine) add_affine_frame(instance);
    Part& part = instance.parts[0];
    part.points.resize(instance.points.size());
    std::iota(part.points.begin(), part.points.end(), 0);
    if (definition_.nodes == ParameterizationDefinition::Nodes::cage) {
      if (context_.dimension() == 2 || !instance.densities.empty())
        throw ModelError("a cage needs three dimensions and one density");
      bind_to_cage(context_, instance, density);
    } else if (instance.is_dynamic() && !affine && shape_->quadratic) {
      add_quadratic_mass(instance);
    } else if (instance.is_dynamic() && !affine && definition_.vertex_dofs.empty() &&
               definition_.parts.empty()) {
      add_consistent_mass(instance, density);
    }
    if (definition_.nodes == ParameterizationDefinition::Nodes::handles) bind_to_handles(host_, instance);
  }

  void displace(Instance& instance, const Argument& given) const {
    if (body_.collision_mesh || body_.looks || instance.is_plane() ||
        (body_.motion && body_.motion->animation) ||
        definition_.nodes != ParameterizationDefinition::Nodes::none ||
        (shape_->union_moments && shape_->mesh.tets.empty()))
      throw InputError(
          given.where,
          "`displace` needs a body whose one mesh is all its shape: no plane, cage, handles, animation, "
          "`collision` mesh, or whole body that had to be repaired");
    const int dimension = context_.dimension();
    const Definition definition{body_.name};
    const ParameterSet set(host_, definition, {{.name = given.name, .shape = Shape{dimension, 1}}}, {given},
                           count_of(body_.instances), given.where);
    if (set.varies_in_time(given.name))
      throw InputError(given.where, "a rest shape cannot depend on t, a table or the state");
    std::vector<int> vertices(instance.points.size());
    std::iota(vertices.begin(), vertices.end(), 0);
    std::vector<double> shifts;
    set.append(given.name, instance.sites(vertices), {}, shifts);
    instance.undisplaced = instance.points;
    for (int k = 0; k < count_of(shifts); ++k) instance.points[k / dimension][k % dimension] += shifts[k];
    for (const Tet& tet : shape_->mesh.tets) {
      if (!(signed_volume(instance.points, tet) / signed_volume(instance.undisplaced, tet) > 0))
        throw InputError(given.where, "this turns the tet at X = ", text_of(instance.undisplaced[tet[0]]),
                         " inside out");
    }
  }

  void find_densities(Instance& instance) const {
    const Argument& given = *instance.spec->mass.densities;
    const Definition definition{body_.name};
    const ParameterSet set(
        host_, definition,
        {{.name = given.name, .valid = parse_formula("density > 0"), .valid_text = "density > 0"}}, {given},
        count_of(body_.instances), given.where);
    const auto [cells, corners] = whole_cells(*shape_);
    std::vector<double> densities;
    set.append(given.name, instance.element_sites(cells, corners), {}, densities);
    for (const double density : densities)
      instance.densities.insert(instance.densities.end(), shape_->quadratic ? shape_->quadratic->pieces() : 1,
                                density);
  }

  // Placement may stretch a plane's axes; CCD is tight only for unit ones at right angles.
  static void square_up_plane(std::vector<Vec3>& p) {
    const Vec3 normal = normalized(cross(p[1] - p[0], p[2] - p[0]));
    p[1] = p[0] + perpendicular(normal);
    p[2] = p[0] + cross(normal, perpendicular(normal));
  }

  void split(std::span<Instance> instances) const {
    const std::vector<std::vector<int>> selected =
        select_vertices(context_, *body_.parameterization.selection, instances);
    for (Instance& instance : instances) {
      std::vector<int> rest;
      std::ranges::set_difference(instance.parts[0].points, selected[instance.number],
                                  std::back_inserter(rest));
      instance.parts.clear();
      for (int k = 0; k < 2; ++k) {
        const ParameterizationDefinition& definition = definition_named(definition_.parts[k]);
        instance.parts.push_back(
            {&definition, parameters_of(definition, {}), k == 0 ? selected[instance.number] : rest});
      }
    }
  }

  void set_carried_apart(std::span<Instance> instances) const {
    Part carried{&carried_definition(), parameters_of(carried_definition(), {})};
    carried.is_carried = true;
    for (const CarriedVertex& vertex : shape_->carried) carried.points.push_back(vertex.vertex);
    for (Instance& instance : instances) {
      for (Part& part : instance.parts)
        std::erase_if(part.points, [&](int point) { return shape_->stand_in(point) != point; });
      instance.parts.push_back(carried);
    }
  }

  ModelContext& context_;
  int world_;
  const HostScope& host_;
  const BodySpec& body_;
  const ParameterizationDefinition& definition_;
  std::shared_ptr<const BodyShape> shape_;
  std::shared_ptr<const BodyShape> collider_;
};

// What the instances of a body must have in common with those in other worlds.
std::string structure_of(std::span<const Instance> instances) {
  std::vector<std::size_t> numbers;
  for (const Instance& instance : instances) {
    numbers.insert(numbers.end(),
                   {instance.points.size(), instance.mass_elements.size(), instance.proxy_tets.size()});
    for (const Part& part : instance.parts) {
      numbers.push_back(part.arity);
      for (const ParameterDefinition& parameter : part.definition->parameters)
        numbers.push_back(part.parameters->varies_in_space(parameter.name) ? 1 : 0);
    }
  }
  return hash_of<std::size_t>(numbers);
}

}  // namespace

std::vector<ParameterDefinition> all_values_of(const ParameterizationDefinition& definition) {
  std::vector<ParameterDefinition> values = definition.parameters;
  for (const auto* list :
       {&definition.dofs, &definition.vertex_dofs, &definition.node_dofs, &definition.state}) {
    values.insert(values.end(), list->begin(), list->end());
  }
  return values;
}

double Instance::size() const {
  const double extent = std::max(max_abs(bounds_of(points).size()), body->thickness);
  return extent > 0 ? extent : std::pow(volume, 1.0 / shape->dimension);
}

double Instance::boundary() const {
  double measure = 0;
  for (const Triangle& face : shape->faces()) measure += simplex_measure(points, face);
  for (const Edge& side : shape->outline) measure += simplex_measure(points, side);
  return measure;
}

std::vector<double> Instance::point_masses() const {
  std::vector<double> masses = mass_elements.empty() ? shares : std::vector<double>();
  masses.resize(points.size());
  for (const MassElement& element : mass_elements) {
    const std::size_t n = element.points.size();
    for (std::size_t k = 0; k < n * n; ++k) masses[element.points[k / n]] += element.at(k / n, 0, k % n, 0);
  }
  return masses;
}

Sites Instance::sites(std::span<const int> at) const {
  Sites result{{}, {at.begin(), at.end()}, vertex_count(), number, center};
  for (const int point : at) result.points.push_back(points[point]);
  return result;
}

Sites Instance::element_sites(std::span<const int> corners, int arity) const {
  const int count = count_of(corners) / arity;
  Sites result{std::vector<Vec3>(count), std::vector<int>(count), count, number, center};
  std::iota(result.rows.begin(), result.rows.end(), 0);
  for (int k = 0; k < count_of(corners); ++k) result.points[k / arity] += points[corners[k]];
  for (Vec3& point : result.points) point = point / arity;
  if (std::ranges::equal(corners, yasps::mass_elements(*shape).first)) result.regions = shape->mesh.regions;
  if (shape->quadratic && std::ranges::equal(corners, shape->quadratic->cells)) {
    for (std::size_t k = 0; k < shape->mesh.regions.size(); k += shape->quadratic->pieces())
      result.regions.push_back(shape->mesh.regions[k]);
  }
  return result;
}

std::vector<Instance> make_instances(ModelContext& context) {
  std::vector<Instance> instances = by_world<Instance>(context, [&](int world, std::vector<Instance>& all) {
    for (const BodySpec& body : context.worlds()[world].layout->bodies()) {
      located(body.where, [&] { BodyBuilder(context, world, body).append_to(all); });
      const auto own = std::span(all).last(body.instances.size());
      context.shared().require_alike(body.where, "the way that '" + body.name + "' moves", structure_of(own));
    }
    choose_contact_distances(context, std::span(all).last(context.clocks().in_world()));
    choose_yield_pressures(context, std::span(all).last(context.clocks().in_world()));
  });
  for (int i = 0; i < count_of(instances); ++i) instances[i].world = i / context.clocks().in_world();
  return instances;
}

std::vector<std::vector<int>> select_vertices(const ModelContext& context, const Selection& selection,
                                              std::span<const Instance> instances) {
  const HostScope& host = context.worlds()[instances[0].world].layout->host();
  const int count = instances[0].vertex_count();
  std::vector<std::vector<int>> selected(instances.size());
  for (const int index : selection.indices) {
    if (index >= count * count_of(instances)) {
      throw InputError(selection.where, "there is no vertex ", index, ": '", instances[0].body->name,
                       "' has ", count * instances.size());
    }
    selected[index / count].push_back(index % count);
  }
  for (const Instance& instance : instances) {
    std::vector<int>& mine = selected[&instance - instances.data()];
    if (!selection.group.empty()) {
      const auto& groups = instance.shape->mesh.groups;
      if (!groups.contains(selection.group)) {
        throw InputError(selection.where, "the mesh has no group '", selection.group, "'; ",
                         suggestion(selection.group, names_of(groups)));
      }
      mine = groups.at(selection.group);
    }
    if (selection.condition) {
      const Matrix condition = host.scope().evaluate_as(*selection.condition, kScalar);
      const std::vector<Vec3>& points = instance.undisplaced.empty() ? instance.points : instance.undisplaced;
      const std::vector<double> holds =
          host.evaluate_at(condition, {}, std::span(points).first(count), instance.center);
      for (int v = 0; v < count; ++v) {
        if (holds[v] != 0) mine.push_back(v);
      }
    }
    // A condition that holds for a vertex of the tets needs none of those that they carry.
    const auto is_carried = [&](int v) { return instance.shape->stand_in(v) != v; };
    if (selection.condition && !std::ranges::all_of(mine, is_carried)) std::erase_if(mine, is_carried);
    for (int& v : mine) v = instance.shape->stand_in(v);
    mine = used_vertices(mine);
    if (instance.shape->quadratic && !selection.indices.empty())
      instance.shape->quadratic->add_edge_nodes(mine);
  }
  if (std::ranges::all_of(selected, [](const auto& list) { return list.empty(); })) {
    const Bounds box = bounds_of(std::span(instances[0].points).first(count));
    throw InputError(selection.where, "the selection is empty; '", instances[0].spec->name,
                     "' reaches from X = ", text_of(box.low), " to ", text_of(box.high));
  }
  if (selection.condition) {
    std::string hashes;
    for (const std::vector<int>& own : selected) hashes += hash_of<int>(own);
    context.shared().require_alike(selection.where, "the selection of '" + instances[0].spec->name + "'",
                                   hashes);
  }
  return selected;
}

bool Instance::has_moving_pins() const {
  return std::ranges::any_of(
      body->pins, [](const PinSpec& pin) { return !pin.stiffness && (pin.motion.moves() || pin.twist); });
}

}  // namespace yasps

#include "engine/simulation/bodies/body_group.h"

#include <algorithm>
#include <numeric>

#include "engine/compiler/linear_cut.h"
#include "engine/geometry/topology.h"

#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/enclosure.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

std::vector<int> run_numbers(const SiteRuns& runs) {
  std::vector<int> numbers;
  for (int run = 0; run < count_of(runs); ++run)
    numbers.insert(numbers.end(), runs[run].second.points.size(), run);
  return numbers;
}

std::vector<Vec3> all_points(const SiteRuns& runs) {
  std::vector<Vec3> points;
  for (const auto& run : runs) std::ranges::copy(run.second.points, std::back_inserter(points));
  return points;
}

// As Sway.
Matrix sway_from(std::vector<Expr> bulge, Expr doubt) {
  const Expr size = norm(Matrix::vector(bulge)) + doubt;
  bulge.resize(3);
  bulge.insert(bulge.end(), {doubt, size});
  return Matrix::vector(bulge);
}

Matrix straight_path() { return Matrix(Shape{5, 1}); }

// Then its slope may jump, which no second derivative shows.
bool has_branches(std::span<const Expr> formulas) {
  return std::ranges::any_of(post_order(formulas), [](Expr node) {
    return node.op() == Op::select || node.op() == Op::floor || node.op() == Op::atan2;
  });
}

}  // namespace

std::string BodyGroup::key_of(const Part& part) {
  std::string key = text(part.definition, " ", part.arity);
  for (const ParameterDefinition& parameter : part.definition->parameters)
    key += part.parameters->varies_in_space(parameter.name) ? 'v' : 'u';
  return key;
}

BodyGroup::BodyGroup(ModelContext& context, std::vector<Member> members, const std::string& name)
    : context_(&context), definition_(members[0].part->definition), members_(std::move(members)) {
  make_primitives();
  const ParameterizationDefinition& definition = *definition_;
  for (const auto& dof : definition.dofs)
    on_instances_[dof.name] = &add_initial(*instances_, dof.name, instance_sites_, true);
  for (const auto& value : definition.state)
    on_instances_[value.name] = &add_initial(*instances_, value.name, instance_sites_, false);
  for (const auto& dof : definition.vertex_dofs)
    on_vertices_[dof.name] = &add_initial(*vertices_, dof.name, vertex_sites_, true);
  for (const auto& dof : definition.node_dofs)
    on_nodes_[dof.name] = &add_initial(*nodes_, dof.name, node_sites_, true);
  for (const auto* named : {&on_instances_, &on_vertices_, &on_nodes_}) {
    for (const auto& [own, attribute] : *named) context.state().add(name + "/" + own, *attribute);
  }

  Matrix position = position_at(0, false);
  if (nodes_ != nullptr) {
    std::vector<double> weights;
    for (const Member& member : members_)
      std::ranges::copy(member.part->weights, std::back_inserter(weights));
    const Matrix weight = vertices_->add_constant("node weights", {vertex_nodes_->arity(), 1}, weights);
    position = Matrix(weight[0]) * position;
    for (int slot = 1; slot < weight.size(); ++slot)
      position = position + Matrix(weight[slot]) * position_at(slot, false);
  }
  // In a planar scene only a plane has points off z = 0.
  std::vector<Expr> world = position.entries();
  world.resize(3, definition.has_dofs() ? Expr() : vertices_->attribute("rest position").value()[2]);
  points_.push_back({vertices_, position.size() == 3 ? context.spatial(position) : position,
                     Matrix::vector(world), sway_of(position)});
  if (members_[0].part->first_node_point >= 0) {
    const Matrix node_position = position_at(0, true);
    points_.push_back({nodes_, node_position, node_position, straight_path()});  // they collide with nothing
  }
  const auto view = plain_view(context.scene(), position);
  for (Attribute* target : targets_) {
    if (view && view->attribute == target && &target->domain() == vertices_) direct_target_ = target;
  }
  add_rebase();
}

void BodyGroup::make_primitives() {
  std::vector<int> bound_nodes;
  std::vector<int> instances;
  const int in_world = count_of(members_) / context_->world_count();
  int nodes = 0;
  for (int place = 0; place < count_of(members_); ++place) {
    Instance* instance = members_[place].instance;
    Part* part = members_[place].part;
    part->place = place;
    instances.push_back(members_[place].index);
    part->first_node = nodes;
    // Neighbours in space become neighbours in memory. All worlds must have one order, wherever they are
    // placed.
    const bool is_all_mesh = part->points.empty() || part->points.back() < instance->vertex_count();
    if (instance->world > 0) {
      part->points = members_[place - in_world].part->points;
    } else if (!definition_->vertex_dofs.empty() && part->nodes.empty() &&
               (is_all_mesh || !context_->spec().worlds)) {
      const std::vector<int> before = part->points;
      // Where it can, it goes by the mesh itself, so that all instances have one pattern.
      std::vector<Vec3> places = instance->sites(before).points;
      if (is_all_mesh)
        std::ranges::transform(before, places.begin(),
                               [&mesh = instance->shape->mesh](int point) { return mesh.vertices[point]; });
      std::ranges::transform(spatial_order(places), part->points.begin(), [&](int k) { return before[k]; });
    }
    instance_sites_.emplace_back(part->parameters,
                                 Sites{{instance->center}, {0}, 1, instance->number, instance->center});
    vertex_sites_.emplace_back(part->parameters, instance->sites(part->points));
    Sites at_nodes{part->nodes, std::vector<int>(part->nodes.size()), count_of(part->nodes), instance->number,
                   instance->center};
    std::iota(at_nodes.rows.begin(), at_nodes.rows.end(), 0);
    node_sites_.emplace_back(part->parameters, std::move(at_nodes));
    for (const int node : part->bound_nodes) bound_nodes.push_back(nodes + node);
    nodes += count_of(part->nodes);
  }
  Mesh& mesh = context_->new_mesh(definition_->name);
  const std::vector<int> owner = run_numbers(vertex_sites_);
  instances_ = &mesh.add_primitive("instances", count_of(members_));
  vertices_ = &mesh.add_primitive("vertices", count_of(owner));
  vertex_instance_ = &vertices_->add_connectivity("instance", *instances_, 1, owner);
  instances_->belong_to(instances_->add_connectivity("body", context_->clocks().instances(), 1, instances));
  vertices_->belong_to(*vertex_instance_);
  vertices_->add_constant("rest position", kVector3, flat(all_points(vertex_sites_)));
  if (nodes == 0) return;
  nodes_ = &mesh.add_primitive("nodes", nodes);
  nodes_->add_constant("rest position", kVector3, flat(all_points(node_sites_)));
  node_instance_ = &nodes_->add_connectivity("instance", *instances_, 1, run_numbers(node_sites_));
  nodes_->belong_to(*node_instance_);
  vertex_nodes_ = &vertices_->add_connectivity("nodes", *nodes_, members_[0].part->arity, bound_nodes);
}

Attribute& BodyGroup::add_initial(Primitive& primitive, const std::string& name, const SiteRuns& runs,
                                  bool is_dof) {
  // Pins puts a scripted body at its goals.
  const bool is_scripted = members_[0].instance->body->motion.has_value();
  const std::vector<Vec3> points = is_scripted ? all_points(runs) : std::vector<Vec3>();
  const std::vector<double> values = is_scripted ? std::vector(flat(points).begin(), flat(points).end())
                                                 : initial_values(*context_, name, runs);
  const Shape shape = runs[0].first->shape(name);
  if (!is_dof) return primitive.add_constant(name, shape, values);
  return *targets_.emplace_back(&primitive.add_data(name, shape, values));
}

const Attribute& BodyGroup::parameter(const std::string& name) {
  const Attribute*& attribute = parameters_[name];
  if (attribute == nullptr) {
    const bool varies = members_[0].part->parameters->varies_in_space(name);
    Primitive& primitive = varies ? *vertices_ : *instances_;
    const SiteRuns& sites = varies ? vertex_sites_ : instance_sites_;
    // Only `rebase` may read one that changes.
    const bool changes = std::ranges::any_of(
        members_, [&](const Member& member) { return member.part->parameters->varies_in_time(name); });
    attribute = changes ? &add_parameter(*context_, primitive, name, sites)
                        : &add_initial_parameter(*context_, primitive, name, sites);
  }
  return *attribute;
}

const Attribute& BodyGroup::centers() {
  if (centers_ == nullptr)
    centers_ = &instances_->add_constant("center of mass", kVector3, flat(all_points(instance_sites_)));
  return *centers_;
}

Matrix BodyGroup::evaluate(const Formula& formula, const Scope& outer,
                           const std::function<void(Scope&)>& define_names) const {
  Scope given(&outer);
  define_names(given);
  Scope scope(&given);
  scope.define_formulas(definition_->let);
  return scope.evaluate(formula);
}

// At a vertex, by the node in `slot` if it has nodes; or at a node itself.
Matrix BodyGroup::position_at(int slot, bool of_nodes) {
  const auto here = [&](const Attribute& attribute) -> Matrix {
    if (&attribute.domain() == instances_)
      return gather(of_nodes ? *node_instance_ : *vertex_instance_, attribute);
    return &attribute.domain() == nodes_ && !of_nodes ? gather(*vertex_nodes_, attribute, slot)
                                                      : attribute.value();
  };
  const Matrix position =
      evaluate(definition_->position, context_->placing_scope(definition_->built_in), [&](Scope& scope) {
        scope.define("X", context_->spatial((of_nodes ? nodes_ : vertices_)->attribute("rest position")));
        scope.define_lazily("center", [&] { return context_->spatial(here(centers())); });
        if (nodes_ != nullptr)
          scope.define("node", context_->spatial(here(nodes_->attribute("rest position"))));
        for (const ParameterDefinition& value : definition_->parameters) {
          scope.define_lazily(value.name, [&] {
            // A change of parameter would move vertices without CCD.
            if (std::ranges::any_of(members_, [&](const Member& m) {
                  return m.part->parameters->varies_in_time(value.name);
                })) {
              throw ModelError(
                  "`", value.name,
                  "` depends on time, which a position may not; use `motion` or `pins` to script a body");
            }
            return here(parameter(value.name));
          });
        }
        for (const auto* named : {&on_instances_, &on_vertices_, &on_nodes_}) {
          for (const auto& [name, attribute] : *named) scope.define(name, here(*attribute));
        }
      });
  const Shape shape{members_[0].instance->body->motion ? 3 : context_->dimension(), 1};
  if (position.size() != shape.size())
    throw InputError(definition_->position.where, "a position must be ", shape.name(), ", not ",
                     position.shape().name());
  for (const Expr node : post_order(position.entries())) {
    const bool timed =
        node.op() == Op::input && context_->may_change(*context_->scene().reference(node).attribute);
    if (!timed && node.op() != Op::frozen) continue;
    throw InputError(definition_->position.where,
                     "a position may not use time, a table, the state or constant(), which would move "
                     "vertices without CCD; "
                     "use `motion` or `pins` to script a body");
  }
  return reshape(position, shape);
}

void BodyGroup::find_turning() {
  const int n = context_->dimension();
  for (const Attribute* target : targets_) {
    if (&target->domain() == carriers() && target->shape().rows == n) turning_.push_back(target);
  }
  const auto is_square = [n](const Attribute* target) { return target->shape().cols == n; };
  std::stable_partition(turning_.begin(), turning_.end(), is_square);
  if (std::ranges::count_if(turning_, is_square) != 1) turning_.clear();
}

// Along q - τ step for τ in [0, 1], a path is -τ(1 - τ) / 2 times a mean of its second derivative from its
// chord, and interval arithmetic bounds that derivative. With a kink, it is within τ(1 - τ) times the width
// of the first derivative's range. A position that is affine in the DOFs follows their parabola, q - τ step +
// τ² bend.
Matrix BodyGroup::sway_of(const Matrix& position) {
  Scene& scene = context_->scene();
  std::vector<Expr> dofs = inputs_of(position.entries());
  std::erase_if(
      dofs, [&](Expr input) { return scene.reference(input).attribute->kind() != Attribute::Kind::data; });
  is_curved_ = !is_affine_in(position.entries(), dofs);
  if (!is_curved_) find_turning();
  if (!is_curved_ && turning_.empty()) return straight_path();
  for (Attribute* target : targets_)
    steps_.emplace_back(target, &target->domain().add_constant(target->name() + " step", target->shape()));
  std::vector<Expr> direction;
  std::vector<Expr> middle;
  std::vector<Expr> radii;
  for (const Expr dof : dofs) {
    Reference reference = scene.reference(dof);
    reference.attribute =
        std::ranges::find(steps_, reference.attribute, [](const auto& step) { return step.first; })->second;
    direction.push_back(scene.symbol(reference));
    middle.push_back(dof - direction.back() / 2);
    radii.push_back(abs(direction.back()) / 2);
  }
  const std::vector<Expr> velocity = directional_derivative(position.entries(), dofs, direction);
  if (!is_curved_) return sway_from((-Matrix::vector(velocity)).entries(), 0);
  const auto radius_of = [&](const std::vector<Expr>& derivative) {
    return norm(Matrix::vector(substitute(enclosure_radius(derivative, dofs, radii), dofs, middle)));
  };
  if (has_branches(position.entries())) return sway_from({0.0}, 2 * radius_of(velocity));
  const std::vector<Expr> curvature = directional_derivative(velocity, dofs, direction);
  return sway_from((Matrix(-0.5) * Matrix::vector(substitute(curvature, dofs, middle))).entries(),
                   radius_of(curvature) / 2);
}

void BodyGroup::add_rebase() {
  for (const auto& binding : definition_->rebase) {
    const std::string& name = binding.first;
    const Formula& formula = binding.second;
    if (!on_instances_.contains(name)) {
      throw InputError(formula.where, "`rebase` sets `dofs` and `state`, and '", name, "' is neither; ",
                       suggestion(name, names_of(on_instances_)));
    }
    const Matrix value = evaluate(formula, context_->scope(definition_->built_in), [&](Scope& scope) {
      scope.define_lazily("center", [&] { return context_->spatial(centers()); });
      for (const auto& given : definition_->parameters)
        scope.define_lazily(given.name, [&] { return parameter(given.name).stored(); });
      for (const auto& [other, attribute] : on_instances_) scope.define(other, *attribute);
    });
    rebased_.push_back(on_instances_.at(name));
    located(formula.where, [&] { new_bases_.push_back(&context_->add_update(*rebased_.back(), value)); });
  }
}

void BodyGroup::assign_slots(int first) {
  first_slot_ = first;
  for (const auto& [instance, part, index] : members_) {
    instance->slots.resize(instance->points.size());
    for (const int point : part->points) instance->slots[point] = first++;
  }
  for (const auto& [instance, part, index] : members_) {
    for (int node = 0; part->first_node_point >= 0 && node < count_of(part->nodes); ++node)
      instance->slots[part->first_node_point + node] = first++;
  }
}

std::vector<int> BodyGroup::owners(const Attribute& target) const {
  return run_numbers(&target.domain() == instances_
                         ? instance_sites_
                         : (&target.domain() == vertices_ ? vertex_sites_ : node_sites_));
}

std::vector<std::uint8_t> BodyGroup::fixed_rows(const Attribute& target) const {
  std::vector<std::uint8_t> fixed;
  for (const int member : owners(target))
    fixed.push_back(members_[member].instance->is_free() || members_[member].instance->yields() ? 0 : 1);
  if (&target.domain() != vertices_) return fixed;
  auto row = fixed.begin();
  for (const auto& [instance, part, index] : members_) {
    for (const int point : part->points)
      *row++ |= std::ranges::binary_search(instance->shape->unused, point) ? 1 : 0;
  }
  return fixed;
}

const Attribute* BodyGroup::rest_positions(const Attribute& target) const {
  return &target.domain() == instances_ ? nullptr : &target.domain().attribute("rest position");
}

Primitive* BodyGroup::carriers() const { return definition_->dofs.empty() ? nodes_ : instances_; }

}  // namespace yasps

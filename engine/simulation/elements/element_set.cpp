#include "engine/simulation/elements/element_set.h"

#include <algorithm>

#include "engine/simulation/elements/element_names.h"
#include "engine/simulation/elements/quadrature.h"

namespace yasps {

const Part* ElementSet::carrier_part(const BodyModel& bodies, const Instance& instance) {
  const auto found = std::ranges::find_if(
      instance.parts, [&](const Part& part) { return bodies.groups()[part.group].carriers() != nullptr; });
  return found == instance.parts.end() ? nullptr : &*found;
}

ElementSet::ElementSet(ModelContext& context, const BodyModel& bodies, const ElementKind& kind,
                       std::vector<const Instance*> instances, const std::string& name, bool reorder,
                       std::vector<std::vector<int>> selected)
    : context_(&context),
      bodies_(&bodies),
      kind_(instances.empty() ? &kind : &kind.on(*instances[0])),
      instances_(std::move(instances)),
      selected_(std::move(selected)) {
  Mesh& mesh = context.new_mesh(name);
  if (kind_->is_whole_body) {
    add_bodies(mesh);
  } else {
    add_elements(mesh, reorder);
  }
  primitive_->belong_to(*corners_);
}

void ElementSet::add_bodies(Mesh& mesh) {
  std::vector<int> indices;
  const BodyGroup* group = nullptr;
  for (const Instance* instance : instances_) {
    const Part* part = carrier_part(*bodies_, *instance);
    if (part == nullptr)
      throw ModelError("'", instance->spec->name,
                       "' has no DOFs of the body as a whole; use its vertices or elements");
    group = &bodies_->groups()[part->group];
    const bool by_node = part->definition->dofs.empty();
    Sites& sites = sites_.emplace_back(Sites{
        by_node ? part->nodes : std::vector{instance->center}, {}, 0, instance->number, instance->center});
    for (; sites.row_count < count_of(sites.points); ++sites.row_count) {
      sites.rows.push_back(sites.row_count);
      indices.push_back((by_node ? part->first_node : part->place) + sites.row_count);
    }
  }
  primitive_ = &mesh.add_primitive("body", count_of(indices));
  corners_ = &primitive_->add_connectivity("carrier", *group->carriers(), 1, indices);
}

void ElementSet::add_elements(Mesh& mesh, bool reorder) {
  const int arity = this->arity();
  std::vector<int> slots;
  const std::size_t in_world = instances_.size() / context_->world_count();
  std::vector<std::size_t> firsts;  // of each instance's points
  for (const Instance* instance : instances_) {
    firsts.push_back(points_.size());
    if (context_->worlds()[instance->world].repeats) {
      const std::size_t twin = sites_.size() - in_world;
      sites_.push_back(sites_[twin]);
      for (std::size_t k = firsts[twin]; k < firsts[twin + 1]; ++k)
        slots.push_back(instance->slots[points_.emplace_back(int{points_[k]})]);
      continue;
    }
    const std::vector<int> corners = kind_->list(*instance);
    const auto corners_of = [&](int e) { return std::span(corners).subspan(e * arity, arity); };
    const Sites all = sites_of(*instance, corners);
    const int each = points_in_element();
    const auto is_selected = [&](int point) {
      return selected_.empty() || std::ranges::binary_search(selected_[sites_.size() % in_world], point);
    };
    std::vector<std::pair<int, int>> order;
    for (int e = 0; e < count_of(all.rows); ++e) {
      if (std::ranges::all_of(corners_of(e), is_selected))
        order.emplace_back(reorder ? instance->slots[corners[e / each * each * arity]] : 0, e);
    }
    std::sort(order.begin(), order.end());
    Sites& sites = sites_.emplace_back(Sites{{}, {}, all.row_count, instance->number, instance->center});
    for (const auto& [key, e] : order) {
      for (const int point : corners_of(e)) {
        points_.push_back(point);
        slots.push_back(instance->slots[point]);
      }
      sites.points.push_back(is_whole(*instance) ? instance->center : all.points[e]);
      sites.rows.push_back(all.rows[e]);
      if (!all.regions.empty()) sites.regions.push_back(all.regions[e]);
    }
  }
  primitive_ = &mesh.add_primitive(std::string(kind_->name), count_of(slots) / arity);
  corners_ = &primitive_->add_connectivity("corners", bodies_->points(), arity, slots);
  if (points_in_element() != 2) return;
  std::vector<double> is_reversed(primitive_->count());
  for (std::size_t point = 1; point < is_reversed.size(); point += 2) is_reversed[point] = 1;
  is_reversed_ = &primitive_->add_constant("is reversed", kScalar, is_reversed);
}

Sites ElementSet::sites_of(const Instance& instance, std::span<const int> corners) const {
  Sites sites = instance.element_sites(corners, arity());
  if (!kind_->is_quadratic) return sites;
  const TangentWeights weights(arity());
  const auto [cells, nodes] = whole_cells(*instance.shape);
  const std::vector<double> regions =
      kind_->is_solid ? instance.element_sites(cells, nodes).regions : std::vector<double>();
  sites.row_count /= points_in_element();
  for (std::size_t point = 0; point < sites.rows.size(); ++point) {
    sites.rows[point] /= points_in_element();
    sites.points[point] = {};
    for (int node = 0; node < arity(); ++node)
      sites.points[point] += weights.center(node) * instance.points[corners[point * arity() + node]];
    if (!regions.empty()) sites.regions.push_back(regions[sites.rows[point]]);
  }
  return sites;
}

void ElementSet::find_rest_corners(const Instance& instance, std::size_t element,
                                   std::vector<Vec3>& corners) const {
  const auto node = [&](int k) { return instance.points[points_[element * arity() + k]]; };
  corners.clear();
  for (int k = 0; !kind_->is_quadratic && k < arity(); ++k) corners.push_back(node(k));
  if (!kind_->is_quadratic) return;
  const TangentWeights weights(arity());
  for (int corner = 0; corner < weights.corners(); ++corner) {
    Vec3 offset;
    for (int k = 1; k < arity(); ++k) offset += weights.corner(corner, k) * (node(k) - node(0));
    corners.push_back(node(0) + offset);
  }
}

const BodyGroup& ElementSet::carrier_group() const {
  return bodies_->groups()[carrier_part(*bodies_, *instances_[0])->group];
}

bool ElementSet::is_whole(const Instance& instance) const {
  return kind_->is_whole_body || (kind_->uses_proxy_tets && instance.uniform_strain);
}

void ElementSet::define_names(Scope& scope, bool built_in) const {
  ElementNames(*this, scope, built_in).define_all();
}

Matrix ElementSet::gathered(const Attribute& attribute) const {
  if (!kind_->is_quadratic) return at_nodes(attribute);
  const Matrix nodes = at_nodes(attribute);
  const TangentWeights weights(arity());
  std::vector<Matrix> corners;
  for (int corner = 0; corner < weights.corners(); ++corner) {
    Matrix offset(Shape{nodes.cols(), 1});
    for (int k = 1; k < arity(); ++k)
      offset = offset + weights.corner(corner, k) * (row(nodes, k) - row(nodes, 0));
    corners.push_back(row(nodes, 0) + offset);
  }
  if (is_reversed_ == nullptr) return stack_rows(corners);
  return zip(stack_rows(std::array{corners[1], corners[0]}), stack_rows(corners), "choose",
             [this](Expr a, Expr b) { return select(is_reversed_->value()[0], a, b); });
}

// They are made of differences between nodes, so that a body far from the origin loses no precision.
Matrix ElementSet::edges(const Attribute& attribute) const {
  const Matrix nodes = at_nodes(attribute);
  std::vector<Matrix> differences;
  for (int k = 1; k < arity(); ++k) differences.push_back(row(nodes, k) - row(nodes, 0));
  if (!kind_->is_quadratic) return stack_rows(differences);
  const TangentWeights weights(arity());
  Matrix blend(Shape{weights.corners() - 1, arity() - 1});
  for (int k = 0; k < blend.size(); ++k) blend[k] = weights.edge(k / blend.cols() + 1, k % blend.cols() + 1);
  return blend * stack_rows(differences);
}

Matrix ElementSet::at_nodes(const Attribute& attribute) const {
  return context_->spatial(corners_->arity() == 1 ? gather(*corners_, attribute)
                                                  : join(*corners_, attribute));
}

std::vector<std::pair<Matrix, bool>> ElementSet::stress_carriers() const {
  if (!kind_->is_whole_body) return {{at_nodes(bodies_->position()), true}};
  std::vector<std::pair<Matrix, bool>> carriers;
  for (const auto& [name, attribute] : carrier_group().carried()) {
    if (attribute->kind() == Attribute::Kind::data &&
        attribute->shape() == Shape{context_->dimension(), context_->dimension()})
      carriers.emplace_back(transpose(gather(*corners_, *attribute)), false);
  }
  return carriers;
}

std::string ElementSet::describe(int element) const {
  std::size_t i = 0;
  for (; element >= count_of(sites_[i].rows); ++i) element -= count_of(sites_[i].rows);
  return text(is_whole(*instances_[i]) ? "body" : text(kind_->singular, " ", sites_[i].rows[element], " of"),
              " '", instances_[i]->spec->name, "'");
}

}  // namespace yasps

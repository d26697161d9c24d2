#include "engine/simulation/elements/element_set.h"

#include <algorithm>

#include "engine/simulation/elements/element_names.h"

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
    const Sites all = instance->element_sites(corners, arity);
    const auto is_selected = [&](int point) {
      return selected_.empty() || std::ranges::binary_search(selected_[sites_.size() % in_world], point);
    };
    std::vector<std::pair<int, int>> order;
    for (const int e : all.rows) {
      if (std::ranges::all_of(corners_of(e), is_selected))
        order.emplace_back(reorder ? instance->slots[corners[e * arity]] : 0, e);
    }
    std::sort(order.begin(), order.end());
    Sites& sites = sites_.emplace_back(Sites{{}, {}, all.row_count, instance->number, instance->center});
    for (const auto& [key, e] : order) {
      for (const int point : corners_of(e)) {
        points_.push_back(point);
        slots.push_back(instance->slots[point]);
      }
      sites.points.push_back(is_whole(*instance) ? instance->center : all.points[e]);
      sites.rows.push_back(e);
      if (!all.regions.empty()) sites.regions.push_back(all.regions[e]);
    }
  }
  primitive_ = &mesh.add_primitive(std::string(kind_->name), count_of(slots) / arity);
  corners_ = &primitive_->add_connectivity("corners", bodies_->points(), arity, slots);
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
  return context_->spatial(corners_->arity() == 1 ? gather(*corners_, attribute)
                                                  : join(*corners_, attribute));
}

std::vector<std::pair<Matrix, bool>> ElementSet::stress_carriers() const {
  if (!kind_->is_whole_body) return {{gathered(bodies_->position()), true}};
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

#include "engine/simulation/report/field_report.h"

#include <algorithm>
#include <numeric>

#include "engine/geometry/mass_properties.h"

#include "engine/symbolic/derivatives.h"

namespace yasps {
namespace {

std::pair<std::span<const int>, int> cells_of(const Instance& instance) {
  return instance.is_plane() ? std::pair(std::span<const int>(), 1) : whole_cells(*instance.shape);
}

// Those cells, and then the lines that a body without DOFs may have beside its triangles.
template <class Visit>
void for_each_cell(const Instance& instance, const Visit& visit) {
  const auto [cells, arity] = cells_of(instance);
  for (std::size_t k = 0; k < cells.size(); k += arity) visit(cells.subspan(k, arity));
  if (arity != 3) return;
  for (const Edge& edge : instance.shape->mesh.edges) visit(edge);
}

int vertices_of(const Instance& instance) { return instance.is_plane() ? 0 : instance.vertex_count(); }

// The energy, and Σ ∂E/∂x (x - x₀)' over the corners, which is Cauchy's stress times the present volume
// whatever the formula. For a whole body, the columns of a square DOF such as A are the edges.
Matrix energy_and_virial(const BodyEnergies::Term& term, int dimension) {
  const Expr energy = term.energy->value()[0];
  Matrix virial(kMatrix3);
  for (const auto& [corners, from_first] : term.elements->stress_carriers()) {
    const Matrix forces = reshape(jacobian({&energy, 1}, corners.entries()), corners.shape());
    for (int k = 0; k < corners.rows(); ++k) {
      const Matrix part =
          outer(row(forces, k), from_first ? row(corners, k) - row(corners, 0) : row(corners, k));
      for (int e = 0; e < part.size(); ++e) virial(e / dimension, e % dimension) += part[e];
    }
  }
  std::vector<Expr> entries = virial.entries();
  entries.insert(entries.begin(), energy);
  return Matrix::vector(entries);
}

// Those of a quadratic cell are the mean over its points.
bool has_points_in_cells(const ElementKind& kind) { return kind.is_quadratic && kind.is_solid; }

// For each cell of a body that moves as a whole or in a cage, the proxy tet that carries it.
std::vector<int> carrying_tets(const Instance& instance) {
  const auto [cells, arity] = cells_of(instance);
  std::vector<int> carriers(cells.size() / arity);
  if (instance.uniform_strain) return carriers;
  const Part& part = instance.parts[0];
  std::map<Tet, int> by_nodes;
  for (int t = 0; t < count_of(instance.proxy_tets); ++t) by_nodes[instance.proxy_tets[t]] = t;
  for (std::size_t c = 0; c < carriers.size(); ++c) {
    Tet nodes{};
    for (int k = 0; k < 4; ++k) nodes[k] = part.first_node_point + part.bound_nodes[4 * cells[c * arity] + k];
    carriers[c] = by_nodes.at(nodes);
  }
  return carriers;
}

// For each element of one kind, in the user's order, the cells that it stands for or touches.
std::vector<std::vector<int>> cells_of_elements(const Instance& instance, const ElementKind& kind,
                                                int count) {
  const auto [cells, arity] = cells_of(instance);
  const int cell_count = count_of(cells) / arity;
  std::vector<std::vector<int>> result(count);
  if (kind.is_whole_body) {
    std::vector<int> all(cell_count);
    std::iota(all.begin(), all.end(), 0);
    result.assign(count, all);
  } else if (kind.uses_proxy_tets && !instance.proxy_tets.empty()) {
    const std::vector<int> carriers = carrying_tets(instance);
    for (int c = 0; c < cell_count; ++c) result[carriers[c]].push_back(c);
  } else if (const std::vector<int> corners = kind.list(instance); has_points_in_cells(kind) ||
                                                                   std::ranges::equal(corners, cells) ||
                                                                   (kind.follows_triangles && arity == 3)) {
    for (int c = 0; c < cell_count; ++c) result[c] = {c};
  } else {
    // Those that have its first two corners, or its only one.
    std::vector<std::vector<int>> around(instance.vertex_count());
    for (int k = 0; k < count_of(cells); ++k) around[cells[k]].push_back(k / arity);
    const int each = kind.corner_count(instance.shape->dimension);
    for (int e = 0; e < count; ++e) {
      const std::size_t first = corners.size() / count * e;
      std::ranges::set_intersection(around[corners[first]], around[corners[first + std::min(1, each - 1)]],
                                    std::back_inserter(result[e]));
    }
  }
  return result;
}

}  // namespace

FieldReport::FieldReport(ModelContext& context, const BodyModel& bodies, const BodyEnergies& energies,
                         UserPrimitives& primitives)
    : context_(&context),
      bodies_(&bodies),
      energies_(&energies),
      cells_(context.device()),
      vertex_slots_(context.device()),
      by_cell_(context.device()),
      staged_(context.device()) {
  for (const Instance& instance : bodies.instances_in(0)) {
    first_vertex_.push_back(first_vertex_.back() + vertices_of(instance));
    first_cell_.push_back(first_cell_.back());
    for_each_cell(instance, [&](std::span<const int> /*cell*/) { ++first_cell_.back(); });
  }
  const std::vector<FieldSpec>& own = context.spec().fields;
  const std::vector<std::string> names = standard_field_names();
  for (int k = 0; k < count_of(names); ++k) {
    // A scene's own field replaces a standard one of that name.
    if (std::ranges::count(own, names[k], &FieldSpec::name) > 0) continue;
    const bool on_vertices = StandardField{k} >= StandardField::displacement;
    entries_.push_back({names[k], on_vertices ? Field::On::vertices : Field::On::cells,
                        on_vertices ? 3 : (StandardField{k} == StandardField::stress ? 9 : 1),
                        StandardField{k}});
  }
  for (const FieldSpec& spec : own) located(spec.where, [&] { add_user_field(spec, primitives); });
}

void FieldReport::add_user_field(const FieldSpec& spec, UserPrimitives& primitives) {
  Entry& field = entries_.emplace_back(Entry{spec.name, Field::On::primitive, 1, std::nullopt});
  if (spec.primitive) {
    field.sources.push_back({nullptr, &primitives.attribute_of(*spec.primitive, spec.value)});
    field.width = field.sources[0].attribute->shape().size();
    return;
  }
  if (spec.energy) {
    for (const BodyEnergies::Term& term : energies_->terms()) {
      if (term.fields.contains(&spec)) field.sources.push_back({term.elements, term.fields.at(&spec)});
    }
    if (field.sources.empty())
      throw InputError(spec.energy->where, "no body has an energy '", spec.energy->name, "'");
  }
  std::map<const ElementKind*, std::vector<const Instance*>> by_kind;
  for (const Instance& instance : bodies_->instances_in(0)) {
    const ElementKind& kind = element_kind(spec.over).on(instance);
    if (!spec.energy && instance.is_dynamic() && !kind.is_whole_body && !kind.list(instance).empty())
      by_kind[&kind].push_back(&instance);
  }
  for (auto& [kind, instances] : by_kind) {
    const std::size_t each = instances.size();
    while (instances.size() < each * context_->world_count())
      instances.push_back(instances[instances.size() - each] + context_->clocks().in_world());
    ElementSet& elements = elements_.emplace_back(*context_, *bodies_, *kind, instances, spec.name, true);
    Scope scope(&context_->scope());
    elements.define_names(scope);
    context_->allow_readings(scope);
    field.sources.push_back(
        {&elements, &elements.primitive().add_computed("field", scope.evaluate(spec.value))});
  }
  const ElementKind& kind = spec.energy ? field.sources[0].elements->kind() : element_kind(spec.over);
  field.on = kind.is_vertex ? Field::On::vertices : Field::On::cells;
  for (const Source& source : field.sources) {
    const Shape shape = source.attribute->shape();
    const Shape first = field.sources[0].attribute->shape();
    if (shape.size() != first.size())
      throw ModelError("the field is ", first.name(), " on one body and ", shape.name(), " on another");
    field.width = shape.size();
  }
}

CellMesh FieldReport::mesh() const {
  CellMesh mesh{.first_cells = first_cell_};
  for (const Instance& instance : bodies_->instances_in(0)) {
    for_each_cell(instance, [&](std::span<const int> cell) {
      for (const int corner : cell) mesh.corners.push_back(count_of(mesh.slots) + corner);
      mesh.ends.push_back(count_of(mesh.corners));
    });
    for (int v = 0; v < vertices_of(instance); ++v)
      mesh.slots.push_back(bodies_->point_rows().own(instance.slots[v]));
  }
  return mesh;
}

void FieldReport::list_cells() {
  std::vector<CellAtRest> cells;
  std::vector<int> slots;
  for (const Instance& instance : bodies_->instances()) {
    const std::size_t first = cells.size();
    const std::vector<double>& regions = instance.shape->mesh.regions;
    double total = 0;
    for_each_cell(instance, [&](std::span<const int> cell) {
      const double volume =
          cell.size() > 4
              ? quadratic_measure(instance.points.data(), cell.data(), context_->dimension() + 1)
              : (count_of(cell) == cells_of(instance).second ? simplex_measure(instance.points, cell) : 0);
      if (instance.uniform_strain && instance.shape->is_solid())
        cell = std::span(instance.proxy_tets[0]).first(context_->dimension() + 1);
      const std::size_t number = cells.size() - first;
      cells.push_back({{},
                       count_of(cell),
                       bodies_->index_of(instance) % context_->clocks().in_world(),
                       volume,
                       number < regions.size() ? regions[number] : 0});
      for (int k = 0; k < count_of(cell); ++k) cells.back().slots[k] = instance.slots[cell[k]];
      total += volume;
    });
    for (CellAtRest& cell : std::span(cells).subspan(first))
      rest_volumes_.push_back(cell.volume *= total > 0 ? instance.volume / total : 0);
    std::copy_n(instance.slots.begin(), vertices_of(instance), std::back_inserter(slots));
  }
  cells_.upload(cells);
  vertex_slots_.upload(slots);
}

void FieldReport::list_materials() {
  materials_.emplace();
  for (const BodyEnergies::Term& term : energies_->terms()) {
    if (term.elements->kind().is_load) continue;
    const Matrix value = term.solid != nullptr ? term.solid->energy_and_virial()
                                               : energy_and_virial(term, context_->dimension());
    materials_->push_back(
        {term.elements, &term.elements->primitive().add_computed("energy and virial", value)});
    context_->evaluator().prepare(*materials_->back().attribute);
  }
}

void FieldReport::list_terms(Source& source, Field::On on, bool extensive) const {
  const std::vector<int>& firsts = on == Field::On::cells ? first_cell_ : first_vertex_;
  const ElementSet& elements = *source.elements;
  const double share = has_points_in_cells(elements.kind()) ? 1.0 / elements.points_in_element() : 1;
  // Calls visit(the cell or vertex, its term).
  const auto for_each_term = [&](const auto& visit) {
    int row = 0;
    for (std::size_t i = 0; i < elements.instances().size(); ++i) {
      const Instance& instance = *elements.instances()[i];
      const Sites& sites = elements.sites()[i];
      const int first = instance.world * firsts.back() +
                        firsts[bodies_->index_of(instance) % context_->clocks().in_world()];
      if (on == Field::On::vertices) {
        for (const int vertex : sites.rows) visit(first + vertex, SpreadTerm{row++, 1});
        continue;
      }
      const std::vector<std::vector<int>> cells =
          cells_of_elements(instance, elements.kind(), sites.row_count);
      for (const int element : sites.rows) {
        double volume = 0;
        for (const int c : cells[element]) volume += rest_volumes_[first + c];
        for (const int c : cells[element])
          visit(first + c,
                SpreadTerm{row, !extensive ? share : (volume > 0 ? rest_volumes_[first + c] / volume : 0)});
        ++row;
      }
    }
  };
  std::vector<int> starts(static_cast<std::size_t>(firsts.back()) * context_->world_count() + 1);
  for_each_term([&](int place, SpreadTerm /*term*/) { ++starts[place + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  source.starts.emplace(context_->device(), starts);
  std::vector<SpreadTerm> terms(starts.back());
  for_each_term([&](int place, SpreadTerm term) { terms[starts[place]++] = term; });
  source.terms.emplace(context_->device(), terms);
}

void FieldReport::spread(Source& source, Field::On on, bool extensive, WorldSlice slice, double* field) {
  if (on == Field::On::vertices && !source.elements->kind().is_vertex) return;
  if (!source.terms) list_terms(source, on, extensive);
  const Spreading replacing = has_points_in_cells(source.elements->kind()) ? Spreading::sum : Spreading::last;
  spread_rows(context_->device(), {source.starts->data(), source.terms->data()}, slice,
              context_->evaluator().values(*source.attribute), source.attribute->shape().size(),
              extensive ? Spreading::add : replacing, field);
}

int FieldReport::place_of(const std::string& name) const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) names.push_back(entry.name);
  const auto place = static_cast<int>(std::ranges::find(names, name) - names.begin());
  if (place == count_of(names)) throw ModelError("there is no field '", name, "'; ", suggestion(name, names));
  if (entries_[place].on == Field::On::primitive)
    throw ModelError("the field '", name, "' is on a primitive, and not on bodies");
  return place;
}

WorldSlice FieldReport::slice_of(const Entry& entry, Segment instances, Segment worlds) const {
  const std::vector<int>& firsts = entry.on == Field::On::cells ? first_cell_ : first_vertex_;
  return {worlds, {firsts[instances.begin], firsts[instances.end]}, firsts.back()};
}

RowShape FieldReport::shape(const std::string& name, Segment instances) const {
  const Entry& entry = entries_[place_of(name)];
  const int count = slice_of(entry, instances, {}).each();
  return entry.width == 1 ? RowShape{count} : RowShape{count, entry.width};
}

void FieldReport::read(const std::string& name, Segment instances, Segment worlds, double* values) {
  Entry& entry = entries_[place_of(name)];
  const WorldSlice slice = slice_of(entry, instances, worlds);
  if (cells_.size() == 0) list_cells();
  if (entry.standard) return read_standard(*entry.standard, slice, values);
  context_->device().fill(values, 0, sizeof(double) * slice.count() * entry.width);
  for (Source& source : entry.sources) spread(source, entry.on, false, slice, values);
}

void FieldReport::read_standard(StandardField kind, WorldSlice slice, double* values) {
  Evaluator& evaluator = context_->evaluator();
  const Vec3* rest = evaluator.values_as<Vec3>(bodies_->rest());
  if (kind >= StandardField::displacement) {
    const bool is_velocity = kind == StandardField::velocity;
    return fill_vertex_field(context_->device(), vertex_slots_.data(), slice,
                             evaluator.values_as<Vec3>(is_velocity ? bodies_->velocity() : bodies_->world()),
                             is_velocity ? nullptr : rest, reinterpret_cast<Vec3*>(values));
  }
  if (kind >= StandardField::energy_density) {
    if (!materials_) list_materials();
    by_cell_.zero(static_cast<std::size_t>(kMaterialWidth) * slice.count());
    for (Source& source : materials_.value()) spread(source, Field::On::cells, true, slice, by_cell_.data());
  }
  fill_cell_field(context_->device(),
                  {cells_.data(), context_->dimension(), rest, bodies_->positions(), by_cell_.data()}, slice,
                  kind, values);
}

std::vector<Field> FieldReport::fields(int world) {
  const Segment instances{0, context_->clocks().in_world()};
  std::vector<Field> fields;
  for (const Entry& entry : entries_) {
    Field& field = fields.emplace_back(Field{entry.name, entry.on, entry.width, {}});
    if (entry.on == Field::On::primitive) {
      field.values = read_world(*context_, *entry.sources[0].attribute, world);
      continue;
    }
    read(entry.name, instances, {world, world + 1}, staged_.resize(size_of(shape(entry.name, instances))));
    field.values = staged_.download();
  }
  return fields;
}

}  // namespace yasps
